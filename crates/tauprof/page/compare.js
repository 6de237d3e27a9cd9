// Two ranks or threads side by side.

/** Its threads are added up. @typedef {{ key: string, name: string, places: number[] }} Side */
/** @typedef {{ subject: Subject, a: number, b: number }} Difference */

/** `3` is a rank, and `3.1` one of its threads. @type {(key: string) => Side} */
function sideOf(key) {
  const numbers = /^-?\d+(\.\d+){0,2}$/.test(key.trim()) ? key.split(".").map(Number) : [];
  const [rank, context, thread] = numbers.length === 2 ? [numbers[0], 0, numbers[1]] : numbers;
  /** @type {number[]} */
  const places = [];
  threads.forEach((it, index) => it.rank === rank && (thread === undefined || (it.context === context && it.thread === thread)) && places.push(index));
  return { key, places, name: places.length === 1 ? threadName(places[0]) : `rank ${rank}, ${counted(places.length, "thread")}` };
}

/** A wait mirrors the work that caused it, so where the two about tie, the work leads. @type {(subject?: Subject) => number} */
const weightOf = (subject) => (subject?.isWait ? 0.95 : 1);

/** Unless the address says otherwise, the oddest thread against the most ordinary of its peers. @type {(view: View, odd: OddThread[]) => Side[]} */
function sidesOf(view, odd) {
  const oddest = largest(odd, ({ distance, above }) => distance * weightOf(view.subjects.get(above)));
  const a = sideOf(setting("a") || threadKey(oddest?.index ?? 0));
  const own = new Set(a.places);
  const others = odd.filter(({ index }) => !own.has(index));
  const peers = others.filter(({ index }) => (threads[index].thread === 0) === (threads[a.places[0]]?.thread === 0));
  const usual = largest(peers.length > 0 ? peers : others, ({ distance }) => -distance)?.index ?? 0;
  return [a, sideOf(setting("b") || (own.size > 1 ? String(threads[usual].rank) : threadKey(usual)))];
}

/** @type {(view: View, byThread: ByThread, sides: Side[]) => { tools: Child[], body: Child[] }} */
function comparison(view, byThread, sides) {
  const absent = sides.find(({ places }) => places.length === 0);
  if (absent) return { tools: [], body: [note(`The page has no "${absent.key}". Write a rank, such as ${threads[0].rank}, or a thread, such as ${threads[0].rank}.${threads[0].thread}.`)] };
  const isByFunction = shownKind(view) === "functions";
  const measure = isByFunction ? "exclusive" : optionAt("measure", measuresOf(view));
  const format = measure === "calls" ? showCount : view.format;
  const isNotable = unpack(byThread.isNotable);
  const hasAll = sides.every(({ places }) => places.every((place) => isNotable[place]));
  let leftOut = 0;
  /** @type {Subject[]} */
  const subjects = isByFunction ? functions : view.flat;
  const items = subjects.flatMap((subject) => {
    const row = view.seriesRows.get(subject.id);
    leftOut += Number(row !== undefined && !row.isWhole && !hasAll);
    if (!row || !(row.isWhole || hasAll)) return [];
    const [a, b] = sides.map(({ places }) => sumOver(row[measure] ?? "", places));
    return a || b ? [{ subject, a, b }] : [];
  });
  /** @type {(item: Difference) => number} */
  const gap = ({ a, b }) => trimmed(a - b);
  const widest = items.reduce((most, item) => Math.max(most, Math.abs(gap(item))), 0);
  /** @type {TableColumn<Difference>[]} */
  const columns = [
    nameColumn(isByFunction ? "Function" : "Timer", ({ subject }) => subject.name, ({ subject }) => nameCell(view, subject)),
    {
      ...numberColumn("A − B", gap, format, "The largest either way comes first; a wait yields to work of about its size"),
      order: (item) => Math.abs(gap(item)) * weightOf(item.subject),
      show(item) {
        const [bar, size] = [swatch(`var(--${gap(item) > 0 ? "more" : "less"})`), 50 * share(Math.abs(gap(item)), widest)];
        Object.assign(bar.style, { width: `${size}%`, marginLeft: `${gap(item) > 0 ? 50 : 50 - size}%` });
        return [element("span", { class: "track" }, bar), element("span", { class: "amount" }, signed(format)(gap(item)))];
      },
    },
    numberColumn("A", ({ a }) => trimmed(a), format),
    numberColumn("B", ({ b }) => trimmed(b), format),
    { ...numberColumn("A/B", ({ a, b }) => (b ? trimmed(a / b) : undefined), showRatio), show: ({ a, b }) => (!b ? "only A" : !a ? "only B" : showRatio(a / b)) },
  ];
  const table = dataTable({
    id: "compare",
    label: "comparison",
    items,
    columns,
    sortedBy: "A − B",
    searchText: ({ subject }) => searchText(subject),
    onOpen: ({ subject }) => go(selecting(subject)),
    isRelated: ({ subject }) => subject === view.selected(),
  });
  return {
    tools: [!isByFunction && measureChoice(view), ...table.tools],
    body: [
      table.view,
      note(`A is ${sides[0].name}. B is ${sides[1].name}.`),
      isByFunction && note("Own times are from samples, so small differences are chance."),
      leftOut > 0 && note(`Left out: ${showWhole(leftOut)} that the page has only for the oddest and the most ordinary ${THREAD_NOUN}s. A page made with --rank has all.`),
    ],
  };
}

/** Reads only the values that it needs, since there may be millions. @type {(packed: string, places: number[]) => number} */
function sumOver(packed, places) {
  if (packed.includes(" ")) {
    const [values, own] = packed.split(" ").map(unpack);
    return places.reduce((sum, place) => sum + (values[Array.prototype.indexOf.call(own, place)] ?? 0), 0);
  }
  // Base64 has three values in a whole number of letters.
  const letters = 4 * PACKED_TYPES[/** @type {keyof PACKED_TYPES} */ (packed[0])].BYTES_PER_ELEMENT;
  return places.reduce((sum, place) => {
    const start = 1 + Math.floor(place / 3) * letters;
    return sum + unpack(packed[0] + packed.slice(start, start + letters))[place % 3];
  }, 0);
}

/** @type {(view: View, byThread: ByThread, sides: () => Side[]) => HTMLElement} */
function compareCard(view, byThread, sides) {
  const fields = ["a", "b"].map((key, side) => {
    const field = element("input", { size: 7, "aria-label": `${key.toUpperCase()}: a rank, or rank.thread`, title: "A rank, or rank.thread" });
    field.addEventListener("change", () => go({ [key]: field.value.trim() }));
    follow(field, () => [sides()], () => (field.value = sides()[side].key));
    return element("label", {}, `${key.toUpperCase()} `, field);
  });
  const [tools, body] = [box("tools"), box("holder")];
  follow(body, () => [sides(), setting("measure")], () => {
    const compared = comparison(view, byThread, sides());
    redraw(tools, ...compared.tools);
    redraw(body, ...compared.body);
  });
  return card("Compare", "", [...fields, tools], body);
}
