// The table of timers, and for the selected one a panel, its callers and its callees.

/** Durations are of the wall clock, and would pass for another metric's unless the run has no wall clock to switch to. @type {(view: View) => boolean} */
const showsDurations = ({ metric }) => metric.isWallClock || !data.metrics.some(({ isWallClock }) => isWallClock);

/** @type {(view: View, timers: Timer[]) => TableColumn<Timer>[]} */
function timerColumns(view, timers) {
  const { metric, format } = view;
  /** @type {(name: "p50" | "p99") => TableColumn<Timer>} */
  const quantile = (name) =>
    numberColumn(metric.isWallClock ? name : `${name} wall clock`, ({ histogram }) => (histogram ? histogramOf(histogram)[name] : undefined), showTime, "Of the calls' durations");
  /** @type {(TableColumn<Timer> | false)[]} */
  const columns = [
    nameColumn("Timer", ({ name }) => name, (timer) => nameCell(view, timer)),
    shareColumn((timer) => share(timer.exclusive, metric.total), share(timers[0]?.exclusive, metric.total), view.colourOf),
    numberColumn("Exclusive", (timer) => timer.exclusive, format, "Without the timers that it called"),
    numberColumn("Inclusive", (timer) => timer.inclusive, format, "With the timers that it called"),
    numberColumn("Calls", (timer) => timer.calls, showWhole),
    threads.length > 1 && numberColumn("Max/mean", ({ ratio }) => ratio, showRatio, "Of the exclusive value, over threads. A rank that never ran it counts, with none"),
  ];
  if (showsDurations(view) && timers.some((timer) => timer.histogram)) columns.push(quantile("p50"), quantile("p99"));
  return columns.filter((column) => column !== false);
}

/** @type {(view: View, timer: Timer) => Child[]} */
function partsView(view, timer) {
  const lines = view.metric.parts[timer.id]?.map(({ name, file, time, margin, caveats }) => {
    const found = functionsByName.get(name)?.find((it) => it.file === file);
    return box(
      "line",
      element("span", {}, found ? button([swatch(view.colourOf(found)), shortName(found)], () => go(selecting(found)), { class: "link", title: name }) : name, ...marks(caveats)),
      element("b", { title: margin > 0 ? `± ${showPercent(margin)}` : "" }, `${view.format(time)}, ${showPercent(share(time, view.metric.total))}`),
    );
  });
  return lines ? [subheading("Its exclusive time by inlined and library function, from samples"), ...lines] : [];
}

/** @type {(view: View, timer: Timer) => Child[]} */
function timerPanel(view, timer) {
  const { format } = view;
  const colour = view.colourOf(timer);
  /** @type {[string, string][]} */
  const figures = [["exclusive", format(timer.exclusive)], ["inclusive", format(timer.inclusive)], ["calls", showWhole(timer.calls)]];
  if (timer.perCall !== undefined) figures.push(["a call", format(timer.perCall)]);
  const { min = 0, mean = 0, max = 0, maxThread } = timer;
  const spread = maxThread !== undefined && figureList([["min", format(min)], ["mean", format(mean)], ["max", format(max)], ["max is on", threadName(maxThread)]]);
  return [
    element("h2", {}, swatch(colour), ...withFaintPlace(timer.name)),
    ...explanations(timer.caveats),
    timer.isDetail && note("Another timer counts this too."),
    data.metrics.length > 1 && subheading(view.metric.name),
    figureList(figures),
    ...partsView(view, timer),
    ...(showsDurations(view) && timer.histogram ? histogramView("Wall-clock time of each call", timer.histogram, "calls", colour, showTime) : []),
    ...(threads.length > 1 ? [subheading(`Exclusive; it ran on ${showWhole(timer.threads)} of ${counted(threads.length, THREAD_NOUN)}`), spread, subjectByThread(view, timer)] : []),
  ];
}

/** @type {(view: View) => HTMLElement} */
function timersSection(view) {
  const [aside, calls] = [panel("Selected timer"), box("halves")];
  const siteRows = new Set(view.sites.map(({ row }) => row));
  const timers = view.timers.filter(({ id }) => !siteRows.has(id));
  const table = dataTable({
    id: "timers",
    label: "timers",
    items: timers,
    columns: timerColumns(view, timers),
    sortedBy: "Exclusive",
    searchText,
    selection: { get: view.selectedTimer, changes: selecting },
    onCurrent(timer) {
      shownIn(aside, (/** @type {Timer} */ it) => timerPanel(view, it))(timer);
      redraw(calls, ...callsView(view, timer));
    },
  });
  const hint = [threads.length > 1 && "Summed over threads", data.metrics.length > 1 && view.metric.name].filter(Boolean).join(" · ");
  return tableWithPanel(card("Timers", hint, table.tools, table.view), aside, calls);
}
