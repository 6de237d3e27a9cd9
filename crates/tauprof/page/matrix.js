// The communication matrix as a heat map: a row for each sender, and a column for each receiver.

const HEAT = [[253, 231, 160], [251, 160, 84], [222, 73, 104], [140, 41, 129], [59, 15, 112]];
const MATRIX_MARGIN = { left: 48, top: 20 };

/** @type {(fraction: number) => string} */
function heatColour(fraction) {
  const position = clamp(fraction || 0, 0, 1) * (HEAT.length - 1);
  const low = Math.min(Math.floor(position), HEAT.length - 2);
  return `rgb(${HEAT[low].map((part, channel) => part + (HEAT[low + 1][channel] - part) * (position - low)).join(" ")})`;
}

/** @type {(matrix: Matrix) => HTMLElement} */
function matrixCard({ ranks, block, cells }) {
  const size = Math.ceil(ranks / block);
  const byPlace = new Map(cells.map((cell) => [cell[0] * size + cell[1], cell]));
  const measures = [
    { name: "Bytes", field: 3, format: showBytes },
    { name: "Messages", field: 2, format: showCount },
  ];
  let measure = measures[0];
  let [row, column, isPointing] = [0, 0, false];
  const [canvas, repaint] = liveCanvas("Communication matrix. Arrow keys move.", paint);
  const [scale, busiest] = [box("scale"), box("pairs")];
  const pitch = () => (canvas.clientWidth - MATRIX_MARGIN.left) / size;
  /** @param {number} index */
  const ranksOf = (index) => (block === 1 ? `${index}` : `${index * block}–${Math.min(ranks, (index + 1) * block) - 1}`);
  let [least, most] = [0, 0];

  /** @param {number} index */
  function choose(index) {
    measure = measures[index];
    const { field, format } = measure;
    const sorted = [...cells].sort((a, b) => b[field] - a[field]);
    [least, most] = [sorted[sorted.length - 1][field], sorted[0][field]];
    const ramp = element("i");
    ramp.style.background = `linear-gradient(to right, ${HEAT.map((colour) => `rgb(${colour.join(" ")})`).join()})`;
    scale.replaceChildren(format(least), ramp, format(most));
    const lines = sorted.slice(0, 10).map((cell) =>
      box("line", swatch(colourOf(cell[field])), element("span", {}, `${ranksOf(cell[0])} → ${ranksOf(cell[1])}`), element("b", {}, format(cell[field]))),
    );
    busiest.replaceChildren(element("h3", {}, "Busiest pairs"), ...lines);
    repaint();
  }

  /** The scale is logarithmic. @param {number} value */
  function colourOf(value) {
    const span = Math.log1p(most) - Math.log1p(least);
    return heatColour(span > 0 ? (Math.log1p(value) - Math.log1p(least)) / span : 0.5);
  }

  /** @type {(pen: CanvasRenderingContext2D) => void} */
  function paint(pen) {
    const [side, { left, top }] = [pitch(), MATRIX_MARGIN];
    const gap = side > 8 ? 1 : 0;
    pen.fillStyle = themeColour("page");
    pen.fillRect(left, top, size * side, size * side);
    for (const cell of cells) {
      pen.fillStyle = colourOf(cell[measure.field]);
      pen.fillRect(left + cell[1] * side, top + cell[0] * side, side - gap, side - gap);
    }
    pen.fillStyle = themeColour("faint");
    pen.textBaseline = "middle";
    for (let index = 0; index < size; index += 2 ** Math.max(0, Math.ceil(Math.log2(36 / side)))) {
      pen.textAlign = "center";
      pen.fillText(`${index * block}`, left + (index + 0.5) * side, top / 2);
      pen.textAlign = "right";
      pen.fillText(`${index * block}`, left - 6, top + (index + 0.5) * side);
    }
    pen.strokeStyle = themeColour("text");
    if (isPointing) pen.strokeRect(left + column * side - 1, top + row * side - 1, side + 1, side + 1);
  }

  /** @type {(sender: number, receiver: number) => void} */
  function point(sender, receiver) {
    [row, column, isPointing] = [clamp(sender, 0, size - 1), clamp(receiver, 0, size - 1), true];
    repaint();
    const [cell, area] = [byPlace.get(row * size + column), canvas.getBoundingClientRect()];
    showTooltip(
      area.left + MATRIX_MARGIN.left + (column + 1) * pitch(),
      area.top + MATRIX_MARGIN.top + row * pitch(),
      `From rank ${ranksOf(row)} to rank ${ranksOf(column)}`,
      measures.map(({ name, field, format }) => [name.toLowerCase(), format(cell?.[field] ?? 0)]),
    );
  }

  function leave() {
    isPointing = false;
    hideTooltip();
    repaint();
  }

  onKeys(canvas, {
    ArrowUp: () => point(row - 1, column),
    ArrowDown: () => point(row + 1, column),
    ArrowLeft: () => point(row, column - 1),
    ArrowRight: () => point(row, column + 1),
    PageUp: () => point(row - 10, column - 10),
    PageDown: () => point(row + 10, column + 10),
  });
  canvas.addEventListener("mousemove", ({ offsetX, offsetY }) =>
    point(Math.floor((offsetY - MATRIX_MARGIN.top) / pitch()), Math.floor((offsetX - MATRIX_MARGIN.left) / pitch())),
  );
  canvas.addEventListener("focus", () => point(row, column));
  canvas.addEventListener("mouseleave", leave);
  canvas.addEventListener("blur", leave);
  choose(0);
  const hint = `Rows send, columns receive${block > 1 ? `; a cell is ${block} × ${block} ranks` : ""}`;
  const tools = [choice("Measure", measures.map(({ name }) => name), 0, choose)];
  return card("Communication", hint, tools, box("matrix", canvas, box("", scale, busiest)));
}
