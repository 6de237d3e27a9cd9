// Draws a trace's lanes. Whatever is narrower than a column is added up with its neighbours, so a
// drawing's size follows its width, and not the number of calls.

const [MOST_COLUMNS, DOTTED_PIXELS, LABEL_PIXELS] = [16_000, 4, 50];
const [MPI_COLOUR, WAIT_COLOUR, PATH_COLOUR] = ["var(--other)", "var(--waiting)", "var(--text)"];

/** A table's columns, with no object for each row. @template Row @typedef {Record<keyof Row, ArrayLike<number>>} Columns */

/** @type {<Row>(table: Table<Row>) => Columns<Row>} */
const columnsOf = (table) => /** @type {any} */ (Object.fromEntries(Object.entries(table).map(([field, column]) => [field, unpack(/** @type {string} */ (column))])));

/** @typedef {ReturnType<typeof laneOf>} Lane */

/** @param {PackedLane} packed */
const laneOf = ({ id, grain, blocks, waits, path }) => ({ id, grain, blocks: columnsOf(blocks), waits: columnsOf(waits), path: columnsOf(path) });

/** The places of those that lie partly between two times. @type {(blocks: Columns<Block>, start: number, end: number) => number[]} */
function blocksWithin({ from, length }, start, end) {
  let [low, high] = [0, from.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (from[middle] < start) low = middle + 1;
    else high = middle;
  }
  const found = [];
  // On the path, a long stay may begin within the grain of short ones.
  for (let place = Math.max(0, low - 2); place < from.length && from[place] < end; place++) if (from[place] + length[place] > start) found.push(place);
  return found;
}

/** A stretch of a lane, with its longest block and the part of it that is marked. @typedef {{ from: number, to: number, place: number, marked: number, pieces: number }} Bar */

/** @type {(blocks: Columns<Block>, start: number, end: number, column: number) => Bar[]} */
function barsOf(blocks, start, end, column) {
  /** @type {Bar[]} */
  const bars = [];
  /** @type {Bar | undefined} */
  let open;
  /** @type {(place: number) => number} */
  const unmarked = (place) => blocks.length[place] - blocks.marked[place];
  for (const place of blocksWithin(blocks, start, end)) {
    const [from, length, marked, pieces] = [blocks.from[place], blocks.length[place], blocks.marked[place], blocks.pieces[place]];
    if (open && length < column && from - open.from < column) {
      if (unmarked(place) > unmarked(open.place)) open.place = place;
      [open.to, open.marked, open.pieces] = [Math.max(open.to, from + length), open.marked + marked, open.pieces + pieces];
    } else {
      bars.push({ from, to: from + length, place, marked, pieces });
      open = length < column ? bars.at(-1) : undefined;
    }
  }
  return bars;
}

/**
 * @typedef {object} Scale
 * @property {number} start
 * @property {number} end
 * @property {number} left
 * @property {number} width
 * @property {number} top
 * @property {number} pitch The pixels from one lane to the next.
 */

/** @type {(scale: Scale, time: number) => number} */
const pixelOf = ({ start, end, left, width }, time) => left + ((clamp(time, start, end) - start) / (end - start)) * width;

/**
 * A lane has its innermost timer's colour. MPI's share of a stretch rises from the bottom, and the waits' share within that.
 * @type {(lanes: Lane[], scale: Scale, subjects: (TracedSubject & { colour: string })[]) => Child[]}
 */
function paintLanes(lanes, scale, subjects) {
  const { start, end, top, pitch } = scale;
  const [pixel, pathHeight] = [(end - start) / scale.width, pitch > 12 ? 4 : 2];
  const column = Math.max(2 * pixel, ((end - start) * lanes.length) / MOST_COLUMNS);
  const height = pitch - pathHeight - (pitch > 12 ? 6 : 1);
  /** @type {Map<string, string>} */
  const fills = new Map();
  const outlines = { mpi: "", waits: "", path: "", merged: "", causes: "" };
  /** @type {Child[]} */
  const labels = [];
  /** From the bottom up. A stretch that is drawn wider than it is has a smaller share. @type {(bar: Bar, bottom: number, full: number, part?: number) => string} */
  function bar({ from, to }, bottom, full, part = to - from) {
    const tall = full * Math.min(1, part / Math.max(to - from, pixel));
    const x = pixelOf(scale, from);
    return tall > 0.05 ? rectangle(x, bottom - tall, Math.max(1, pixelOf(scale, to) - x), tall) : "";
  }
  /** @type {(bar: Bar) => number} */
  const widthOf = ({ from, to }) => pixelOf(scale, to) - pixelOf(scale, from);

  lanes.forEach(({ blocks, waits, path }, index) => {
    const bottom = top + index * pitch + pathHeight + height;
    const waitBars = barsOf(waits, start, end, column);
    for (const each of barsOf(blocks, start, end, column)) {
      const { colour, label, isMpi } = subjects[blocks.subject[each.place]];
      fills.set(colour, (fills.get(colour) ?? "") + bar(each, bottom, height));
      if (!isMpi) outlines.mpi += bar(each, bottom, height, each.marked);
      if (blocks.pieces[each.place] > 1 && widthOf(each) > DOTTED_PIXELS) outlines.merged += `M${pixelOf(scale, each.from).toFixed(1)} ${bottom + 1.5}h${widthOf(each).toFixed(1)}`;
      if (height < 14 || each.pieces > 1 || widthOf(each) < LABEL_PIXELS) continue;
      // The label is either on the call's wait or after it, whichever is wider.
      const waited = clamp(largest(waitBars, ({ from }) => (from < each.to ? from : -Infinity))?.to ?? 0, each.from, each.to);
      const [wait, rest] = [{ ...each, to: waited }, { ...each, from: waited }];
      const [room, className] = widthOf(wait) > widthOf(rest) ? [wait, "on-wait"] : [rest, colour === MPI_COLOUR ? "on-mpi" : "on-timer"];
      const text = isMpi && textWidth(label) > widthOf(room) - 8 ? label.split(" ")[0] : label;
      labels.push(shape("text", { class: className, x: pixelOf(scale, room.from) + 4, y: bottom - height / 2 }, fitted(text, widthOf(room) - 8)));
    }
    for (const each of waitBars) {
      outlines.waits += bar(each, bottom, height, each.marked);
      const cause = waits.lane[each.place];
      if (each.pieces === 1 && each.to <= end && widthOf(each) > 8 && cause >= 0) {
        outlines.causes += `M${pixelOf(scale, each.to).toFixed(1)} ${top + cause * pitch + pitch / 2}V${bottom - height / 2}`;
      }
    }
    for (const each of barsOf(path, start, end, column)) outlines.path += bar(each, bottom - height, pathHeight, each.marked);
  });
  /** @type {(d: string, colour: string, className?: string) => Child} */
  const area = (d, colour, className = "") => d && shape("path", { d, class: className, style: `fill: ${colour}` });
  return [
    ...[...fills].map(([colour, d]) => area(d, colour)),
    area(outlines.mpi, MPI_COLOUR),
    area(outlines.waits, WAIT_COLOUR, "waits"),
    area(outlines.path, PATH_COLOUR, "critical"),
    outlines.merged && shape("path", { class: "merged", d: outlines.merged }),
    outlines.causes && shape("path", { class: "causes", d: outlines.causes }),
    ...labels,
  ];
}

/** @type {(scale: Scale, bottom: number) => Child[]} */
function timeAxis(scale, bottom) {
  const least = Math.max(1, ((scale.end - scale.start) / scale.width) * 110);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const format = resolving(showTime, scale.end, step);
  /** @type {Child[]} */
  const shapes = [];
  for (let time = Math.ceil(scale.start / step) * step; time <= scale.end; time += step) {
    const x = pixelOf(scale, time);
    shapes.push(shape("rect", { class: "grid", x, y: scale.top - 4, width: 1, height: bottom - scale.top + 4 }));
    if (x + textWidth(format(time)) / 2 < scale.left + scale.width + 8) shapes.push(shape("text", { class: "middle", x, y: scale.top - 12 }, format(time)));
  }
  return shapes;
}
