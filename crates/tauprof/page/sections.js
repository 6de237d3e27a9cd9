// The smaller parts of the page.

/** @type {(view: View) => HTMLElement} */
function overview(view) {
  const { data, metric, format, valuesOf, hottest } = view;
  /** @type {(label: string, value: string, note: string) => HTMLElement} */
  const tile = (label, value, note) => box("card tile", element("h3", {}, label), element("b", {}, value), element("span", { title: note }, note));
  /** @param {Timer} timer */
  const excess = (timer) => valuesOf(timer).max - valuesOf(timer).mean;
  const uneven = hottest.filter((timer) => timer.threads > 1).sort((a, b) => excess(b) - excess(a))[0];
  const inMpi = hottest.filter((timer) => timer.groups.split("|").includes("MPI"));
  /** @type {(timers: Timer[], of: (timer: Timer) => number) => number} */
  const sum = (timers, of) => timers.reduce((total, timer) => total + of(timer), 0);
  /** @type {(count: number, noun: string) => string} */
  const counted = (count, noun) => `${showWhole(count)} ${noun}${count === 1 ? "" : "s"}`;
  return box(
    "tiles",
    tile(metric.name === "TIME" ? "Run time" : metric.name, format(metric.longest), `${counted(data.rankCount, "rank")}, ${counted(data.threads.length, "thread")}`),
    !data.hasTimedFunctions &&
      metric.sampled &&
      tile("Hottest function", showPercent(share(metric.sampled.functions[0].own, metric.sampled.whole)), metric.sampled.functions[0].name),
    hottest[0] && tile("Hottest timer", showPercent(share(valuesOf(hottest[0]).exclusive, metric.total)), hottest[0].name),
    uneven && tile("Costliest imbalance", showRatio(imbalance(view, uneven)), `${uneven.name} on ${valuesOf(uneven).slowest}`),
    inMpi.length > 0 &&
      tile("In MPI", showPercent(share(sum(inMpi, (timer) => valuesOf(timer).exclusive), metric.total)), counted(sum(inMpi, (timer) => timer.calls), "call")),
    tile("Calls", showCount(sum(hottest, (timer) => timer.calls)), counted(hottest.length, "timer")),
  );
}

/** @type {(data: Data) => HTMLElement[]} */
function warnings({ crashes, notices }) {
  const crashViews = crashes.map(({ heading, backtrace }, index) => {
    const frames = element("ol", {}, ...backtrace.map((frame) => element("li", {}, frame)));
    const view = element("details", { class: "notice crash" }, element("summary", {}, heading), frames);
    view.open = index === 0;
    return view;
  });
  return [...crashViews, ...notices.map((notice) => element("p", { class: "notice" }, notice))];
}

/** @type {(view: View) => HTMLElement} */
function threadsCard(view) {
  const { totals, timers } = view.metric.byThread;
  const series = view.hottest.slice(0, PALETTE.length).map((timer) => ({
    name: timer.name,
    colour: view.colourOf(timer.name),
    values: unpack(timers[timer.id] ?? ""),
  }));
  const chart = columnChart({
    label: "Time by rank and thread",
    series,
    totals: unpack(totals),
    format: view.format,
    tick: (index) => view.data.threads[index][0],
    describe: (index) => describeThread(view, index),
    // Ranks that wait for each other all end together, so their totals would hide the slow one.
    height: series.length > 0 ? (index) => series[0].values[index] : undefined,
  });
  return card("Ranks and threads", "Exclusive values by rank.thread; drag, or press + and −, to zoom", [], chart, legend(series));
}

/** @type {(view: View, title: string, hint: string, stacks: Stacks) => HTMLElement} */
function stacksCard(view, title, hint, { labels, totals, series: named }) {
  // A timer keeps the colour it has elsewhere; the others share out the colours that are left.
  const spare = PALETTE.filter((colour) => !named.some(({ name }) => view.colourOf(name) === colour));
  const series = named.map(({ name, values }) => {
    const own = view.colourOf(name);
    return { name, values, colour: PALETTE.includes(own) ? own : (spare.pop() ?? own) };
  });
  /** @param {number} index */
  const labelOf = (index) => labels[index];
  const chart = columnChart({ label: title, series, totals, format: view.format, tick: labelOf, describe: labelOf });
  return card(title, hint, [], chart, legend(series));
}

/** @type {(events: UserEvent[]) => HTMLElement} */
function eventsSection(events) {
  const panel = element("aside", { class: "card", "aria-label": "Selected event" });
  /** @type {TableColumn<UserEvent>[]} */
  const columns = [
    { title: "Event", className: "name", key: ({ name }) => name.toLowerCase(), show: ({ name }) => box("named", element("span", { title: name }, name)) },
    numberColumn("Count", (event) => event.count, showWhole),
    numberColumn("Mean", (event) => event.mean, showCount),
    numberColumn("Deviation", (event) => event.deviation, showCount),
    numberColumn("Min", (event) => event.min, showCount),
    numberColumn("Max", (event) => event.max, showCount),
    numberColumn("Total", (event) => event.total, showCount),
  ];
  /** @param {UserEvent} event */
  function onSelect({ name, histogram }) {
    const absent = element("p", { class: "hint" }, "The profile has no distribution for this event.");
    panel.replaceChildren(element("h2", {}, name), ...(histogram ? histogramView(histogram, "values", PALETTE[0], showCount) : [absent]));
  }
  const table = dataTable({ label: "events", items: events, columns, sortedBy: 1, searchText: ({ name }) => name, onSelect });
  return box("split", card("Events", "Over all threads", [table.search], table.view), panel);
}

/** @type {(pairs: Pair[]) => HTMLElement} */
function metadataCard(pairs) {
  /** @type {TableColumn<Pair>[]} */
  const columns = [
    { title: "Name", className: "text", key: ({ name }) => name.toLowerCase(), show: ({ name }) => name },
    {
      title: "Value",
      className: "text",
      key: ({ value }) => value,
      show: ({ value, varies }) => box("", value, varies && element("mark", { title: "Other threads have other values" }, "varies")),
    },
  ];
  const table = dataTable({ label: "metadata", items: pairs, columns, sortedBy: 0, searchText: ({ name, value }) => `${name} ${value}` });
  return card("Metadata", "", [table.search], table.view);
}
