// A chart of stacked columns, any number of them: threads, phases, snapshots or a histogram's bars.

/** @typedef {LegendEntry & { values: ArrayLike<number>, subject?: Subject }} Series */

const AXIS = { left: 58, right: 4, top: 16, bottom: 22 };
const THINNEST_COLUMN = 3;

/** @type {(most: number) => number} */
function gridStep(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  return power * ([1, 2, 5].find((factor) => most / (power * factor) <= 4) ?? 10);
}

/**
 * Where columns outnumber the pixels, a slot has several. Of one series it shows their least and
 * their most. Of a stack it shows the oddest, so no outlier is hidden.
 * @param {object} options
 * @param {string} options.label
 * @param {string} options.noun What a column is.
 * @param {number} options.height
 * @param {Series[]} options.series
 * @param {{ totals: ArrayLike<number>, rest: string, oddness: (index: number) => number }} [options.stack]
 * @param {Format} options.format
 * @param {(index: number) => string} options.tick
 * @param {(index: number) => string} options.describe
 * @param {(index: number) => boolean} [options.isMajor] Where not all columns have a tick, only these do.
 * @param {string} [options.axis] Says what the ticks are.
 * @param {string} [options.zoomKey] In the address.
 * @param {(index: number) => void} [options.onPick]
 * @param {() => [index: number, letter: string][]} [options.flags]
 */
function columnChart({ label, noun, height, series, stack, format, tick, describe, isMajor = () => true, axis = "", zoomKey, onPick, flags = () => [] }) {
  const totals = stack?.totals ?? series[0].values;
  const count = totals.length;
  let [from, to, pitch, cursor, dragStart] = [0, count, 1, -1, -1];
  /** For each slot, the column that is drawn. @type {number[]} */
  let picks = [];
  const keys = `Arrow keys move${zoomKey ? ", plus and minus zoom, Escape shows all" : ""}${onPick ? ", Enter picks" : ""}.`;
  const { frame, drawn, repaint } = drawing({ tabindex: 0, role: "application", "aria-label": `${label}. ${keys}` }, paint);
  const highlight = shape("rect", { class: "cursor", height, width: 0 });
  const reset = button("Show all", () => zoomTo(0, count), { "aria-label": `Show all of ${label}` });
  const crowding = note();

  /** @type {(index: number) => number} */
  const restOf = (index) => {
    const rest = series.reduce((left, { values }) => left - values[index], totals[index]);
    return rest > totals[index] * 1e-5 ? rest : 0;
  };
  const hasRest = stack && Array.prototype.some.call(totals, (_, index) => restOf(index) > 0);
  /** @type {(LegendEntry & { subject?: Subject, at: (index: number) => number })[]} */
  const layers = series.map((each) => ({ ...each, at: (index) => each.values[index] }));
  if (hasRest) layers.push({ name: stack.rest, colour: OTHER_COLOUR, at: restOf });

  /** @type {(slot: number, slots?: number) => number} */
  const firstIn = (slot, slots = picks.length) => from + Math.ceil((slot * (to - from)) / slots);
  /** @type {(index: number) => number} */
  const slotOf = (index) => Math.floor(((index - from) * picks.length) / (to - from));
  /** @type {(slot: number, key: (index: number) => number, slots?: number) => number} */
  function mostIn(slot, key, slots) {
    let best = firstIn(slot, slots);
    for (let index = best, end = firstIn(slot + 1, slots); index < end; index++) if (key(index) > key(best)) best = index;
    return best;
  }
  /** @type {(slot: number) => number} */
  const leastIn = (slot) => mostIn(slot, (index) => -totals[index]);

  /** @type {(width: number) => [number, Child[]]} */
  function paint(width) {
    const slots = clamp(Math.floor((width - AXIS.left - AXIS.right) / THINNEST_COLUMN), 1, to - from);
    picks = Array.from({ length: slots }, (_, slot) => mostIn(slot, stack?.oddness ?? ((index) => totals[index]), slots));
    pitch = Math.min((width - AXIS.left - AXIS.right) / slots, 180);
    const most = Math.max(...picks.map((index) => totals[index]).filter(Number.isFinite), 0) || 1;
    const floor = height - AXIS.bottom;
    const scale = (floor - AXIS.top) / most;
    const step = !format.unit && most >= 1 ? Math.max(1, gridStep(most)) : gridStep(most);
    const grid = [0, 1, 2, 3, 4].filter((line) => line * step <= most).flatMap((line) => {
      const y = Math.round(floor - line * step * scale);
      return [shape("rect", { class: "grid", x: AXIS.left, y, width: slots * pitch, height: 1 }), shape("text", { class: "end", x: AXIS.left - 6, y }, format(line * step))];
    });

    const gap = pitch > 6 ? Math.min(pitch * 0.1, 12) : 0;
    const tops = picks.map(() => floor);
    /** A lone value stays visible, however small. @type {(valueOf: (slot: number) => number) => string} */
    const layerPath = (valueOf) =>
      picks.map((index, slot) => {
        const size = valueOf(slot) * Math.max(scale, share(1.5, totals[index]));
        const [left, right] = [AXIS.left + slot * pitch + gap, AXIS.left + (slot + 1) * pitch - gap].map(Math.round);
        return size > 0 && size < Infinity ? rectangle(left, (tops[slot] -= size), right - left, size) : "";
      }).join("");
    const isCrowded = slots < to - from;
    const paths =
      isCrowded && !stack
        ? [
            shape("path", { d: layerPath((slot) => totals[leastIn(slot)]), style: `fill: ${series[0].colour}` }),
            shape("path", { d: layerPath((slot) => totals[picks[slot]] - totals[leastIn(slot)]), style: `fill: ${series[0].colour}; fill-opacity: 0.6` }),
          ]
        : layers.map(({ colour, at }) => shape("path", { d: layerPath((slot) => at(picks[slot])), style: `fill: ${colour}` }));
    const each = `Each column has about ${counted(Math.round((to - from) / slots), noun)}, and shows`;
    crowding.textContent = isCrowded ? `${each} ${stack ? "the oddest" : "their least and their most"}. Drag, or press +, to zoom.` : "";

    /** @type {Map<number, string>} */
    const letters = new Map();
    for (const [index, letter] of flags()) if (index >= from && index < to) letters.set(slotOf(index), (letters.get(slotOf(index)) ?? "") + letter);
    const flagged = [...letters].map(([slot, text]) => shape("text", { class: "middle flag", x: AXIS.left + (slot + 0.5) * pitch, y: 7 }, text));
    return [height, [highlight, ...grid, ...paths, ...flagged, ...ticks(width, floor + 13)]];
  }

  /** @type {(width: number, y: number) => Child[]} */
  function ticks(width, y) {
    const room = clamp(Math.max(...picks.map((index) => tick(index).length)) * 7 + 14, 30, 130);
    // In round numbers of columns.
    const least = Math.ceil(((room / pitch) * (to - from)) / picks.length);
    const every = [1, 2, 4, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((size) => size >= least) ?? least;
    const made = [axis && shape("text", { class: "end", x: AXIS.left - 10, y }, axis)];
    for (let index = Math.ceil(from / every) * every; index < to; index += every) {
      let major = index;
      while (every > 1 && major < to && !isMajor(major)) major++;
      if (major < to) index = major;
      else if (index >= from + every) break;
      const [text, x] = [fitted(tick(index), (every * pitch * picks.length) / (to - from) - 6), AXIS.left + (slotOf(index) + 0.5) * pitch];
      const half = textWidth(text) / 2;
      if (x + half <= width && x - half >= (axis ? AXIS.left - 6 : 0)) made.push(shape("text", { class: "middle", x, y }, text));
    }
    return made;
  }

  /** @param {number} slot */
  function point(slot) {
    cursor = clamp(slot, 0, picks.length - 1);
    const other = dragStart < 0 ? cursor : dragStart;
    filled(highlight, { x: AXIS.left + Math.min(cursor, other) * pitch, width: (Math.abs(cursor - other) + 1) * pitch }, []);
    const [index, among] = [picks[cursor], firstIn(cursor + 1) - firstIn(cursor)];
    /** @type {TooltipRow[]} */
    const rows = layers.filter(({ at }) => !stack || at(index) > 0).map(({ name, at, colour }) => [name, format(at(index)), colour]);
    if (stack && rows.length !== 1) rows.push(["total", format(totals[index])]);
    if (!stack && among > 1) rows.push([`least, on ${describe(leastIn(cursor))}`, format(totals[leastIn(cursor)])]);
    const title = describe(index) + (among > 1 ? `: the ${stack ? "oddest" : "most"} of ${counted(among, noun)}` : "");
    showTooltip({ owner: drawn, x: AXIS.left + (cursor + 0.5) * pitch + Math.min(pitch / 2, 60), y: 0 }, title, rows);
  }

  function leave() {
    [cursor, dragStart] = [-1, -1];
    highlight.setAttribute("width", "0");
    hideTooltip();
  }

  /** @type {(start: number, length: number, gesture?: string) => void} */
  function zoomTo(start, length, gesture) {
    const kept = clamp(Math.round(length), 1, count);
    const first = clamp(Math.round(start), 0, count - kept);
    if (zoomKey) go({ [zoomKey]: kept === count ? "" : `${first}-${first + kept - 1}` }, gesture);
  }

  /** @type {(factor: number) => () => void} */
  const zoom = (factor) => () => {
    const [centre, length] = [picks[Math.max(cursor, 0)], (to - from) * factor];
    zoomTo(centre + 0.5 - length / 2, length);
    point(slotOf(centre));
  };
  /** At an edge, the view moves instead. @type {(slots: number) => () => void} */
  const move = (slots) => () => {
    const slot = cursor + slots;
    if (slot < 0 || slot >= picks.length) zoomTo(from + (slots * (to - from)) / picks.length, to - from, zoomKey);
    point(slot);
  };
  /** @type {(event: MouseEvent) => number} */
  const slotAt = (event) => clamp(Math.floor((pointIn(drawn, event)[0] - AXIS.left) / pitch), 0, picks.length - 1);
  onKeys(drawn, {
    ArrowLeft: move(-1),
    ArrowRight: move(1),
    PageUp: move(-10),
    PageDown: move(10),
    Home: () => point(0),
    End: () => point(Infinity),
    Enter: () => onPick?.(picks[Math.max(cursor, 0)]),
    "+": zoom(1 / 4),
    "=": zoom(1 / 4),
    "-": zoom(4),
    Escape: () => zoomTo(0, count),
  });
  drawn.addEventListener("mousemove", (event) => point(slotAt(event)));
  drawn.addEventListener("mousedown", (event) => (dragStart = slotAt(event)));
  drawn.addEventListener("mouseup", (event) => {
    const [first, last] = [dragStart, slotAt(event)].sort((a, b) => a - b);
    dragStart = -1;
    if (first === last) onPick?.(picks[first]);
    else if (first >= 0) zoomTo(firstIn(first), firstIn(last + 1) - firstIn(first));
  });
  drawn.addEventListener("focus", () => cursor < 0 && picks.length > 0 && point(0));
  drawn.addEventListener("mouseleave", leave);
  drawn.addEventListener("blur", leave);
  follow(frame, () => [zoomKey && setting(zoomKey)], () => {
    const [first = 0, last = count - 1] = zoomKey ? numbersAt(zoomKey, 2) : [];
    from = clamp(first, 0, count - 1);
    to = clamp(last + 1, from + 1, count);
    if (document.activeElement === reset) drawn.focus();
    reset.hidden = to - from === count;
    if (cursor >= 0) leave();
    repaint();
  });
  follow(frame, () => [String(flags())], repaint);

  /** @returns {Grid} */
  const grid = () => [
    [noun, ...layers.map(({ name, subject }) => withUnit(subject?.name ?? name, format))],
    ...Array.from(totals, (_, index) => [describe(index), ...layers.map(({ at }) => trimmed(at(index)))]),
  ];
  const tools = [reset, csvButton(label, grid), svgButton(label, drawn, () => (stack ? layers : []))];
  return { view: box("chart", frame, stack && legend(layers), crowding), tools };
}

/** A click selects, or ends the selection. @type {(entries: (LegendEntry & { subject?: Subject })[]) => HTMLElement} */
function legend(entries) {
  const made = entries.map(({ name, colour, subject }) => {
    if (!subject) return element("span", {}, swatch(colour), name);
    const isSelected = Object.entries(selecting(subject)).every(([key, value]) => key === "by" || setting(key) === value);
    const attributes = { title: subject.name, "aria-label": `Select ${name}`, "aria-pressed": String(isSelected) };
    return button([swatch(colour), name], () => go(selecting(isSelected ? undefined : subject)), attributes);
  });
  return box("legend", ...made);
}
