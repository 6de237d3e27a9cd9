// Ranks and threads: a chart of them all, and a table with the oddest first.

/** @typedef {Departure & { index: number }} OddThread */

const THREAD_NOUN = hasWorkers ? "thread" : "rank";

/** @type {(index: number) => string} */
const describeThread = (index) => threadName(index) + (hostOf(index) && ` on ${hostOf(index)}`);

/** What the charts of threads have in common. They zoom together, and a click compares. */
const THREAD_AXIS = {
  noun: THREAD_NOUN,
  axis: data.run.rankCount === 1 ? "thread" : "rank",
  zoomKey: "ranks",
  tick: (/** @type {number} */ index) => {
    const { rank, context, thread } = threads[index];
    return data.run.rankCount === 1 && !context ? String(thread) : thread > 0 ? `t${thread}` : context ? `p${context}` : String(rank);
  },
  isMajor: (/** @type {number} */ index) => data.run.rankCount === 1 || threads[index - 1]?.rank !== threads[index].rank,
  describe: describeThread,
  onPick: (/** @type {number} */ index) => go({ a: threadKey(index) }),
};

/** @type {(view: View) => Measure[]} */
const measuresOf = ({ metric }) => (metric.byThread?.hasDetails ? ["exclusive", "inclusive", "calls"] : ["exclusive"]);

/** @type {(view: View) => Child} */
const measureChoice = (view) =>
  measuresOf(view).length > 1 && choice("Measure", measuresOf(view), () => optionAt("measure", measuresOf(view)), (measure) => ({ measure: measure === "exclusive" ? "" : measure }));

/** One timer's or function's value on each thread. @type {(view: View, subject: Subject, colour?: string) => Child} */
function subjectByThread(view, subject, colour = view.colourOf(subject)) {
  const row = view.seriesRows.get(subject.id);
  if (!row) return false;
  if (!row.isWhole) return note(`The page has no room for its value on every ${THREAD_NOUN}. Make one of fewer, with --rank.`);
  const holder = box("");
  const measure = () => (isFunction(subject) ? "exclusive" : optionAt("measure", measuresOf(view)));
  follow(holder, () => [measure()], () => {
    const series = [{ name: isFunction(subject) ? "own time" : measure(), colour, values: valuesByThread(row[measure()] ?? "") }];
    const label = `${series[0].name} by ${THREAD_NOUN}`;
    const chart = columnChart({ ...THREAD_AXIS, label, height: 120, series, format: measure() === "calls" ? showCount : view.format });
    redraw(holder, subheading(`By ${THREAD_NOUN}`, !isFunction(subject) && measureChoice(view), ...chart.tools), chart.view);
  });
  return holder;
}

/** Timers and functions each add up to the run, so one kind is shown at a time. @type {(view: View) => "timers" | "functions"} */
function shownKind(view) {
  const selected = view.selected();
  if (!view.metric.byThread?.functions) return "timers";
  const isMostlyUntimed = !data.run.hasTimedFunctions && view.flat[0]?.name === ".TAU application";
  return optionAt("by", (selected ? isFunction(selected) : isMostlyUntimed) ? ["functions", "timers"] : ["timers", "functions"]);
}

/** @type {(view: View, label: string) => Child} */
const kindChoice = (view, label) => view.metric.byThread?.functions && choice(label, ["timers", "functions"], () => shownKind(view), (by) => ({ by }));

/** @type {(view: View, byThread: ByThread, odd: () => OddThread[], sides: () => Side[]) => HTMLElement} */
function threadsChart(view, byThread, odd, sides) {
  const [holder, totals] = [box(""), unpack(byThread.totals)];
  follow(holder, () => [view.selected(), setting("search"), shownKind(view)], () => {
    const isByFunction = shownKind(view) === "functions";
    /** @type {(subject?: Subject) => boolean} */
    const isCarried = (subject) => Boolean(subject && view.seriesRows.get(subject.id)?.isWhole);
    const wanted = isByFunction ? view.selectedFunction() : [view.selected(), view.selectedTimer()].find((it) => it && !isFunction(it));
    const selected = isCarried(wanted) ? wanted : undefined;
    // A call site's time is in its timer too.
    const isAlone = selected && !isFunction(selected) && selected.isDetail;
    /** @type {Subject[]} */
    const candidates = isAlone ? [] : isByFunction ? functions : view.flat;
    const series = featured(view, candidates.filter(isCarried), selected).map((each) => ({ ...each, values: valuesByThread(view.seriesRows.get(each.subject.id)?.exclusive ?? "") }));
    const [mean, all] = [share(selected?.exclusive ?? 0, threads.length), odd()];
    const chart = columnChart({
      ...THREAD_AXIS,
      label: `ranks and threads by ${isByFunction ? "function" : "timer"}`,
      height: 240,
      series,
      // Ranks that wait for each other all end together, so their totals would hide the slow one.
      stack: { totals, rest: isByFunction ? "other functions, and unsampled" : "other timers", oddness: (index) => (selected ? Math.abs(series[0].values[index] - mean) : all[index].distance) },
      format: view.format,
      flags: () => sides().flatMap(({ places }, side) => (places.length > 0 ? [[places[0], "AB"[side]]] : [])),
    });
    const hint = `Exclusive values${data.metrics.length > 1 ? ` of ${view.metric.name}` : ""}; click a column to compare it`;
    const missing = wanted && !selected && view.seriesRows.has(wanted.id) && note(`The page has no room for ${shortName(wanted)} on every ${THREAD_NOUN}.`);
    redraw(holder, card("Ranks and threads", hint, [kindChoice(view, "Stack"), ...chart.tools], chart.view, missing));
  });
  return holder;
}

/** @type {(view: View, byThread: ByThread, odd: () => OddThread[], sides: () => Side[]) => HTMLElement} */
function threadsTable(view, byThread, odd, sides) {
  const [holder, totals] = [box("holder"), unpack(byThread.totals)];
  /** @param {OddThread} thread */
  const cause = ({ above }) => view.subjects.get(above);
  /** @type {(TableColumn<OddThread> | false)[]} */
  const columns = [
    { ...wordColumn(hasWorkers ? "Thread" : "Rank", ({ index }) => threadName(index)), order: ({ index }) => index },
    numberColumn("Off by", ({ distance }) => trimmed(distance), view.format, "The sum of its differences from its peers' medians"),
    nameColumn("Most above the median", (thread) => cause(thread)?.name ?? "", (thread) => {
      const subject = cause(thread);
      return subject && nameCell(view, subject);
    }),
    numberColumn("By", ({ excess }) => excess && trimmed(excess), signed(view.format)),
    data.threads.hosts.length > 1 && wordColumn("Host", ({ index }) => hostOf(index)),
    numberColumn("Total", ({ index }) => totals[index], view.format),
  ];
  follow(holder, () => [odd()], () => {
    const items = odd();
    const table = dataTable({
      id: "threads",
      label: `${THREAD_NOUN}s`,
      items,
      columns: columns.filter((column) => column !== false),
      sortedBy: "Off by",
      pageRows: 100,
      searchText: ({ index }) => `${threadName(index)} ${hostOf(index)}`,
      keepsAllIfNoMatch: true,
      selection: { get: () => items[sides()[0].places[0]], changes: ({ index }) => ({ a: threadKey(index) }) },
    });
    redraw(holder, card("Outliers", `How far each ${THREAD_NOUN} is from its peers`, table.tools, table.view));
  });
  return holder;
}

/** @type {(view: View, byThread: ByThread) => HTMLElement} */
function threadsSection(view, byThread) {
  const odd = cached(
    () => shownKind(view),
    () => rowsOf(byThread[shownKind(view)] ?? byThread.timers).map((departure, index) => Object.assign(departure, { index })),
  );
  const sides = cached(() => [setting("a"), setting("b"), shownKind(view)].join("\n"), () => sidesOf(view, odd()));
  return box("stacked", threadsChart(view, byThread, odd, sides), box("halves wide", threadsTable(view, byThread, odd, sides), compareCard(view, byThread, sides)));
}
