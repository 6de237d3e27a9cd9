// The communication matrix as a heat map: a row for each sender, and a column for each receiver.
// Where a cell has several pairs of ranks, it has the colour of the busiest.

/** The style sheet has a colour for each. */
const HEAT_LEVELS = 9;
const MATRIX_MARGIN = { left: 62, top: 34 };
const SMALLEST_CELL = 4;
/** @type {("bytes" | "messages")[]} */
const TRAFFIC_MEASURES = ["bytes", "messages"];
const TRAFFIC_FORMATS = { bytes: showBytes, messages: showCount };

/** @type {(pair: Pair) => string} */
const pairKey = ({ sender, receiver }) => `${sender}-${receiver}`;

/** A square of ranks, as the address has it. @type {(ranks: number, sender: number, receiver: number, size: number) => Changes} */
function matrixZoom(ranks, sender, receiver, size) {
  const kept = clamp(Math.round(size), Math.min(4, ranks), ranks);
  const corner = [sender, receiver].map((rank) => clamp(Math.round(rank), 0, ranks - kept));
  return { matrix: kept === ranks ? "" : [...corner, kept].join("-") };
}

/** @type {(matrix: Matrix, pairs: Pair[], selection: RowSelection<Pair>) => HTMLElement} */
function heatMap({ ranks, side: blockSide, blocks: packedBlocks }, pairs, selection) {
  const blocks = rowsOf(packedBlocks);
  const measure = () => optionAt("traffic", TRAFFIC_MEASURES);
  /** The square of ranks that is shown, the ranks along a cell's side, its pixels, and the cells along the square's. */
  let [top, left, size, step, pitch, count] = [0, 0, ranks, 1, 1, 1];
  let [row, column] = [0, 0];
  /** @type {number[] | undefined} */
  let dragStart;
  /** @type {Map<number, { busiest: Pair, pairs: number }>} */
  let cells = new Map();
  const label = "Communication matrix. Arrow keys move, plus and minus zoom, Escape shows all, Enter selects.";
  const { frame, drawn, repaint } = drawing({ tabindex: 0, role: "application", "aria-label": label }, paint);
  const highlight = shape("rect", { class: "cursor outline", width: 0, height: 0 });
  const reset = button("Show all", () => go({ matrix: "" }), { "aria-label": "Show all of the matrix" });
  const crowding = note();

  /** @type {(rank: number, start: number) => number} */
  const cellOf = (rank, start) => Math.floor((rank - start) / step);
  /** @type {(pair: Pair) => boolean} */
  const isShown = ({ sender, receiver }) => sender >= top && sender < top + size && receiver >= left && receiver < left + size;
  /** @type {(place: number, start: number) => string} */
  const ranksOf = (place, start) => (step === 1 ? `rank ${start + place}` : `ranks ${start + place * step}-${Math.min(start + size, start + (place + 1) * step) - 1}`);

  /** @type {(width: number) => [number, Child[]]} */
  function paint(width) {
    const [room, field, { left: x0, top: y0 }] = [width - MATRIX_MARGIN.left - 10, measure(), MATRIX_MARGIN];
    step = Math.ceil(size / Math.max(1, Math.floor(room / SMALLEST_CELL)));
    count = Math.ceil(size / step);
    pitch = Math.min(room / count, 110);
    cells = new Map();
    let [least, most] = [Infinity, 0];
    for (const pair of pairs) {
      [least, most] = [Math.min(least, pair[field] || least), Math.max(most, pair[field])];
      if (!isShown(pair)) continue;
      const place = cellOf(pair.sender, top) * count + cellOf(pair.receiver, left);
      const { busiest = pair, pairs = 0 } = cells.get(place) ?? {};
      cells.set(place, { busiest: pair[field] > busiest[field] ? pair : busiest, pairs: pairs + 1 });
    }
    for (const block of blocks) least = Math.min(least, block[field] || least);
    least = Math.min(least, most);
    // The scale is logarithmic.
    const span = Math.log1p(most) - Math.log1p(least);
    /** @param {Pair} pair */
    const levelOf = (pair) => (span > 0 ? Math.round(((Math.log1p(Math.max(least, pair[field])) - Math.log1p(least)) / span) * (HEAT_LEVELS - 1)) : HEAT_LEVELS >> 1);
    const [rough, exact] = [0, 1].map(() => Array(HEAT_LEVELS).fill(""));
    for (const block of blocks) {
      const [[y, bottom], [x, right]] = [block.sender - top, block.receiver - left].map((from) => [from, from + blockSide].map((rank) => (clamp(rank, 0, size) / step) * pitch));
      if (right > x && bottom > y) rough[levelOf(block)] += rectangle(x0 + x, y0 + y, right - x, bottom - y);
    }
    const gap = pitch > 8 ? 1 : 0;
    for (const [place, { busiest }] of cells) exact[levelOf(busiest)] += rectangle(x0 + (place % count) * pitch, y0 + Math.floor(place / count) * pitch, pitch - gap, pitch - gap);

    const side = count * pitch;
    /** @type {Child[]} */
    const shapes = [
      shape("rect", { class: "empty", x: x0, y: y0, width: side, height: side }),
      ...rough.map((d, level) => d && shape("path", { d, style: `fill: var(--heat-${level}); fill-opacity: 0.6` })),
      ...exact.map((d, level) => d && shape("path", { d, style: `fill: var(--heat-${level})` })),
      shape("text", { class: "middle", x: x0 + side / 2, y: 7 }, "receiver"),
      shape("text", { class: "middle", transform: `translate(7 ${y0 + side / 2}) rotate(-90)` }, "sender"),
    ];
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(((textWidth(String(ranks)) + 14) / pitch) * step)));
    for (const [axis, first] of [left, top].entries()) {
      for (let rank = Math.ceil(first / every) * every; rank < first + size; rank += every) {
        const at = (cellOf(rank, first) + 0.5) * pitch;
        shapes.push(shape("text", axis === 0 ? { class: "middle", x: x0 + at, y: y0 - 9 } : { class: "end", x: x0 - 5, y: y0 + at }, String(rank)));
      }
    }
    const ringed = selection.get() ?? largest(pairs, (pair) => pair[field]);
    if (ringed && isShown(ringed) && (selection.get() || span > 0)) {
      shapes.push(shape("rect", { class: "ring", x: x0 + cellOf(ringed.receiver, left) * pitch - 3, y: y0 + cellOf(ringed.sender, top) * pitch - 3, width: pitch + 6 - gap, height: pitch + 6 - gap, rx: 3 }));
    }
    const [y, format] = [y0 + side + 14, resolving(TRAFFIC_FORMATS[field], most, most - least)];
    const levels = span > 0 ? [...exact.keys()] : [HEAT_LEVELS >> 1];
    shapes.push(
      shape("text", { class: "end", x: x0 + 44, y: y + 5 }, span > 0 ? format(least) : "each"),
      ...levels.map((level, place) => shape("rect", { x: x0 + 50 + place * 14, y, width: 14, height: 10, style: `fill: var(--heat-${level})` })),
      shape("text", { x: x0 + 56 + levels.length * 14, y: y + 5 }, format(most)),
    );
    crowding.textContent = step > 1 ? `A cell has ${step} × ${step} ranks, and the colour of its busiest pair. Click, drag or press + to zoom.` : "";
    return [y + 14, [...shapes, highlight]];
  }

  /** @type {(toRow: number, toColumn: number) => void} */
  function point(toRow, toColumn) {
    [row, column] = [clamp(toRow, 0, count - 1), clamp(toColumn, 0, count - 1)];
    const [firstRow, firstColumn] = dragStart ?? [row, column];
    const [x, y] = [MATRIX_MARGIN.left + Math.min(column, firstColumn) * pitch, MATRIX_MARGIN.top + Math.min(row, firstRow) * pitch];
    const [width, height] = [column - firstColumn, row - firstRow].map((cellCount) => (Math.abs(cellCount) + 1) * pitch);
    filled(highlight, { x, y, width, height }, []);
    const cell = cells.get(row * count + column);
    const block = blocks.find(({ sender, receiver }) => [top + row * step - sender, left + column * step - receiver].every((inside) => inside >= 0 && inside < blockSide));
    const title = cell ? `From rank ${cell.busiest.sender} to rank ${cell.busiest.receiver}` : `From ${ranksOf(row, top)} to ${ranksOf(column, left)}`;
    showTooltip(
      { owner: drawn, x: x + width, y },
      title + (cell && cell.pairs > 1 ? `: the busiest of ${counted(cell.pairs, "pair")}` : ""),
      TRAFFIC_MEASURES.map((field) => [field, (!cell && block ? "at most " : "") + TRAFFIC_FORMATS[field]((cell?.busiest ?? block)?.[field] ?? 0)]),
    );
  }

  function leave() {
    dragStart = undefined;
    highlight.setAttribute("width", "0");
    hideTooltip();
  }

  /** Around the busiest pair under the cursor. @type {(factor: number) => () => void} */
  const zoom = (factor) => () => {
    const { sender, receiver } = cells.get(row * count + column)?.busiest ?? { sender: top + row * step, receiver: left + column * step };
    go(matrixZoom(ranks, sender - (size * factor) / 2, receiver - (size * factor) / 2, size * factor));
    point(cellOf(sender, top), cellOf(receiver, left));
  };
  /** At an edge, the view moves instead. @type {(down: number, across: number) => () => void} */
  const move = (down, across) => () => {
    const [toRow, toColumn] = [row + down, column + across];
    const [rowsOut, columnsOut] = [toRow, toColumn].map((place) => place - clamp(place, 0, count - 1));
    go(matrixZoom(ranks, top + rowsOut * step, left + columnsOut * step, size), "matrix");
    point(toRow, toColumn);
  };
  function pick() {
    const cell = cells.get(row * count + column);
    if (step > 1) zoom(1 / 8)();
    else if (cell) go({ pair: pairKey(cell.busiest) });
  }
  /** @type {(event: MouseEvent) => [number, number]} */
  function cellAt(event) {
    const [x, y] = pointIn(drawn, event);
    return [clamp(Math.floor((y - MATRIX_MARGIN.top) / pitch), 0, count - 1), clamp(Math.floor((x - MATRIX_MARGIN.left) / pitch), 0, count - 1)];
  }
  onKeys(drawn, {
    ArrowUp: move(-1, 0),
    ArrowDown: move(1, 0),
    ArrowLeft: move(0, -1),
    ArrowRight: move(0, 1),
    PageUp: move(-10, -10),
    PageDown: move(10, 10),
    Enter: pick,
    "+": zoom(1 / 4),
    "=": zoom(1 / 4),
    "-": zoom(4),
    Escape: () => go({ matrix: "" }),
  });
  drawn.addEventListener("mousemove", (event) => point(...cellAt(event)));
  drawn.addEventListener("mousedown", (event) => (dragStart = cellAt(event)));
  drawn.addEventListener("mouseup", () => {
    if (!dragStart) return;
    const [firstRow, firstColumn] = dragStart;
    const cellCount = Math.max(Math.abs(row - firstRow), Math.abs(column - firstColumn)) + 1;
    leave();
    if (cellCount === 1) pick();
    else go(matrixZoom(ranks, top + Math.min(row, firstRow) * step, left + Math.min(column, firstColumn) * step, cellCount * step));
  });
  drawn.addEventListener("focus", () => point(row, column));
  drawn.addEventListener("mouseleave", leave);
  drawn.addEventListener("blur", leave);
  follow(frame, () => [setting("matrix"), measure(), selection.get()], () => {
    const [sender = 0, receiver = 0, wanted = ranks] = numbersAt("matrix", 3);
    size = clamp(wanted, 1, ranks);
    [top, left] = [sender, receiver].map((rank) => Math.min(rank, ranks - size));
    if (document.activeElement === reset) drawn.focus();
    reset.hidden = size === ranks;
    repaint();
  });
  const leftOut = blocks.reduce((sum, block) => sum + block.pairs, 0);
  const rough = leftOut > 0 && note(`The ${counted(leftOut, "least busy pair")} are not listed, and are drawn pale, in squares of ${blockSide} ranks.`);
  const tools = [reset, choice("Traffic", TRAFFIC_MEASURES, measure, (traffic) => ({ traffic: traffic === "bytes" ? "" : traffic })), svgButton("communication", drawn)];
  return card("Communication", "", tools, box("matrix", frame), crowding, rough);
}

/** @type {(matrix: Matrix) => HTMLElement} */
function matrixSection(matrix) {
  /** The ranks along the square that shows a selected pair, if the whole is too fine. */
  const CLOSE_UP = 64;
  const [holder, pairs] = [box("holder"), rowsOf(matrix.pairs)];
  const { get } = selectionAt("pair", pairs, pairKey);
  /** @type {RowSelection<Pair>} */
  const selection = { get, changes: (pair) => ({ pair: pairKey(pair), ...matrixZoom(matrix.ranks, pair.sender - CLOSE_UP / 2, pair.receiver - CLOSE_UP / 2, CLOSE_UP) }) };
  /** @type {TableColumn<Pair>[]} */
  const columns = [
    { title: "Sender", value: ({ sender }) => sender, show: ({ sender }) => String(sender) },
    { title: "Receiver", value: ({ receiver }) => receiver, show: ({ receiver }) => String(receiver) },
    numberColumn("Bytes", ({ bytes }) => bytes, showBytes),
    numberColumn("Messages", ({ messages }) => messages, showWhole),
    numberColumn("Mean size", ({ bytes, messages }) => bytes / messages, showBytes),
  ];
  follow(holder, () => [setting("traffic")], () => {
    const sortedBy = optionAt("traffic", TRAFFIC_MEASURES) === "bytes" ? "Bytes" : "Messages";
    const table = dataTable({ id: "pairs", label: "pairs of ranks", items: pairs, columns, sortedBy, pageRows: 100, selection });
    redraw(holder, card("Busiest pairs", "One-sided reads count from the rank that had the data", table.tools, table.view));
  });
  return box("halves even", heatMap(matrix, pairs, selection), holder);
}
