// A chart of stacked columns, any number of them: threads, phases, snapshots or a histogram's bars.

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} colour
 * @property {ArrayLike<number>} values
 */

const AXIS = { left: 54, right: 6, top: 8, bottom: 20 };
const THINNEST_COLUMN = 3;

/** @type {(most: number) => number} */
function gridStep(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  return power * ([1, 2, 5].find((factor) => most / (power * factor) <= 4) ?? 10);
}

/** @type {(pen: CanvasRenderingContext2D, text: string, room: number) => string} */
function fitted(pen, text, room) {
  const width = pen.measureText(text).width;
  return width <= room ? text : `${text.slice(0, Math.max(1, Math.floor((text.length * room) / width) - 2))}…`;
}

/**
 * Where columns outnumber the pixels, the tallest stands for its neighbours, so no outlier is hidden.
 * @param {object} options
 * @param {string} options.label
 * @param {Series[]} options.series
 * @param {ArrayLike<number>} options.totals What the series leave of a total is drawn as "other".
 * @param {Format} options.format
 * @param {(index: number) => string} options.tick
 * @param {(index: number) => string} options.describe
 * @param {(index: number) => number} [options.height] What makes a column the tallest.
 */
function columnChart({ label, series, totals, format, tick, describe, height = (index) => totals[index] }) {
  const count = totals.length;
  let [from, to, cursor, dragStart] = [0, count, -1, -1];
  /** The columns that are drawn. @type {number[]} */
  let picks = [];
  const [canvas, repaint] = liveCanvas(`${label}. Arrow keys move, plus and minus zoom, Escape shows all.`, paint);
  const reset = button("Show all", () => zoomTo(0, count));
  reset.hidden = true;

  /** @type {(index: number) => [name: string, value: number, colour: string][]} */
  function parts(index) {
    const rest = series.reduce((left, { values }) => left - values[index], totals[index]);
    const other = { name: "other timers", colour: OTHER_COLOUR, value: rest > totals[index] * 1e-4 ? rest : 0 };
    return [...series.map(({ name, colour, values }) => ({ name, colour, value: values[index] })), other]
      .filter(({ value }) => value > 0)
      .map(({ name, value, colour }) => [name, value, colour]);
  }

  /** @type {(slot: number, slots?: number) => number} */
  const firstIn = (slot, slots = picks.length) => from + Math.floor((slot * (to - from)) / slots);
  const pitch = () => (canvas.clientWidth - AXIS.left - AXIS.right) / picks.length;
  /** @type {(event: MouseEvent) => number} */
  const slotAt = (event) => clamp(Math.floor((event.offsetX - AXIS.left) / pitch()), 0, picks.length - 1);

  /** @type {(pen: CanvasRenderingContext2D, width: number, canvasHeight: number) => void} */
  function paint(pen, width, canvasHeight) {
    const slots = clamp(Math.floor((width - AXIS.left) / THINNEST_COLUMN), 1, to - from);
    picks = Array.from({ length: slots }, (_, slot) => {
      let tallest = firstIn(slot, slots);
      for (let index = tallest; index < firstIn(slot + 1, slots); index++) {
        if (height(index) > height(tallest)) tallest = index;
      }
      return tallest;
    });
    const most = Math.max(...picks.map((index) => totals[index]).filter(Number.isFinite), 0) || 1;
    const floor = canvasHeight - AXIS.bottom;
    const scale = (floor - AXIS.top) / most;
    const step = format === showCount && most >= 1 ? Math.max(1, gridStep(most)) : gridStep(most);
    const [lineColour, textColour] = [themeColour("line"), themeColour("faint")];

    pen.textAlign = "right";
    pen.textBaseline = "middle";
    for (let value = 0; value <= most && step > 0; value += step) {
      const y = Math.round(floor - value * scale);
      pen.fillStyle = lineColour;
      pen.fillRect(AXIS.left, y, width, 1);
      pen.fillStyle = textColour;
      pen.fillText(format(value), AXIS.left - 6, y);
    }

    const slotWidth = pitch();
    const barWidth = Math.min(slotWidth > 6 ? slotWidth * 0.84 : slotWidth, 90);
    const [marked, dragged] = [Math.min(cursor, slots - 1), dragStart < 0 ? cursor : dragStart];
    if (cursor >= 0) {
      pen.fillStyle = themeColour("marked");
      pen.fillRect(AXIS.left + Math.min(marked, dragged) * slotWidth, 0, (Math.abs(marked - dragged) + 1) * slotWidth, canvasHeight);
    }
    picks.forEach((index, slot) => {
      const left = AXIS.left + (slot + 0.5) * slotWidth - barWidth / 2;
      // A lone value stays visible, however small.
      const own = Math.max(scale, share(2, totals[index]));
      let y = floor;
      for (const [, value, colour] of parts(index)) {
        pen.fillStyle = colour;
        y -= value * own;
        pen.fillRect(Math.round(left), y, Math.round(left + barWidth) - Math.round(left), value * own);
      }
    });

    const room = clamp(Math.max(...picks.map((index) => tick(index).length)) * 6.5 + 12, 30, 130);
    const every = Math.ceil(room / slotWidth);
    pen.textAlign = "center";
    pen.fillStyle = textColour;
    for (let slot = 0; slot < slots; slot += every) {
      const text = fitted(pen, tick(firstIn(slot)), every * slotWidth - 8);
      const x = AXIS.left + (slot + 0.5) * slotWidth;
      if (x + pen.measureText(text).width / 2 <= width) pen.fillText(text, x, floor + 12);
    }
  }

  /** @param {number} slot */
  function point(slot) {
    cursor = clamp(slot, 0, picks.length - 1);
    repaint();
    const [index, area] = [picks[cursor], canvas.getBoundingClientRect()];
    const hidden = firstIn(cursor + 1) - firstIn(cursor);
    /** @type {TooltipRow[]} */
    const rows = parts(index).map(([name, value, colour]) => [name, format(value), colour]);
    if (rows.length !== 1) rows.push(["total", format(totals[index])]);
    const title = describe(index) + (hidden > 1 ? `, the busiest of ${hidden}` : "");
    showTooltip(area.left + AXIS.left + (cursor + 0.5) * pitch(), area.top, title, rows);
  }

  function leave() {
    [cursor, dragStart] = [-1, -1];
    hideTooltip();
    repaint();
  }

  /** @type {(start: number, length: number) => void} */
  function zoomTo(start, length) {
    const kept = clamp(Math.round(length), 1, count);
    from = clamp(Math.round(start), 0, count - kept);
    to = from + kept;
    reset.hidden = kept === count;
    leave();
  }

  /** @type {(factor: number) => () => void} */
  const zoom = (factor) => () => {
    const [centre, length] = [picks[Math.max(cursor, 0)], (to - from) * factor];
    zoomTo(centre + 0.5 - length / 2, length);
    point(picks.findIndex((index) => index >= centre));
  };
  /** At an edge, the view moves instead. @type {(slots: number) => () => void} */
  const move = (slots) => () => {
    const slot = cursor + slots;
    if (slot < 0 || slot >= picks.length) zoomTo(from + (slots * (to - from)) / picks.length, to - from);
    point(slot);
  };
  onKeys(canvas, {
    ArrowLeft: move(-1),
    ArrowRight: move(1),
    PageUp: move(-10),
    PageDown: move(10),
    Home: () => point(0),
    End: () => point(Infinity),
    "+": zoom(1 / 4),
    "=": zoom(1 / 4),
    "-": zoom(4),
    Escape: () => zoomTo(0, count),
  });
  canvas.addEventListener("mousemove", (event) => point(slotAt(event)));
  canvas.addEventListener("mousedown", (event) => (dragStart = slotAt(event)));
  canvas.addEventListener("mouseup", (event) => {
    const [first, last] = [dragStart, slotAt(event)].sort((a, b) => a - b);
    dragStart = -1;
    if (first >= 0 && first < last) zoomTo(firstIn(first), firstIn(last + 1) - firstIn(first));
  });
  canvas.addEventListener("focus", () => cursor < 0 && point(0));
  canvas.addEventListener("mouseleave", leave);
  canvas.addEventListener("blur", leave);
  return box("chart", canvas, reset);
}

/** @type {(series: Series[]) => HTMLElement} */
function legend(series) {
  const entries = [...series, { name: "other timers", colour: OTHER_COLOUR }];
  return box("legend", ...entries.map(({ name, colour }) => element("span", { title: name }, swatch(colour), name)));
}

/** @type {(figures: [label: string, value: string][]) => HTMLElement} */
function figureList(figures) {
  const entries = figures.map(([label, value]) => box("", element("dt", {}, label), element("dd", {}, value)));
  return element("dl", { class: "figures" }, ...entries);
}

/** @type {(histogram: Histogram, noun: string, colour: string, format: Format) => HTMLElement[]} */
function histogramView({ min, max, p50, p90, p99, counts }, noun, colour, format) {
  /** @param {number} index */
  const edge = (index) => (min > 0 ? min * (max / min) ** (index / counts.length) : min + ((max - min) * index) / counts.length);
  const chart = columnChart({
    label: `Distribution of ${noun}`,
    series: [{ name: noun, colour, values: counts }],
    totals: counts,
    format: showCount,
    tick: (index) => format(edge(index)),
    describe: (index) => `${format(edge(index))} to ${format(edge(index + 1))}`,
  });
  return [figureList(Object.entries({ min, p50, p90, p99, max }).map(([label, value]) => [label, format(value)])), chart];
}
