// The table of timers, and the panel beside it for the selected one.

/** @type {(view: View, index: number) => string} */
function describeThread({ data }, index) {
  const [label, host] = data.threads[index];
  return `Rank.thread ${label}${host && ` on ${host}`}`;
}

/** @type {(view: View, timer: Timer) => number} */
const imbalance = (view, timer) => Math.max(1, share(view.valuesOf(timer).max, view.valuesOf(timer).mean));
/** @type {Format} */
const showRatio = (ratio) => `${ratio.toFixed(2)}×`;

/** @type {(view: View) => TableColumn<Timer>[]} */
function timerColumns(view) {
  const { data, metric, format, valuesOf } = view;
  /** @param {Timer} timer */
  const shareOf = (timer) => share(valuesOf(timer).exclusive, metric.total);
  /** @type {TableColumn<Timer>[]} */
  const columns = [
    {
      title: "Timer",
      className: "name",
      key: (timer) => timer.name.toLowerCase(),
      show(timer) {
        const marks = view.valuesOf(timer).caveats.map(([word, meaning]) => element("mark", { title: meaning }, word));
        return box("named", swatch(view.colourOf(timer.name)), element("span", { title: timer.name }, timer.name), ...marks);
      },
    },
    {
      title: "Share",
      key: shareOf,
      show(timer) {
        if (timer.isCallSite) return false;
        const bar = swatch(view.colourOf(timer.name));
        bar.style.width = `${100 * clamp(share(valuesOf(timer).exclusive, valuesOf(view.hottest[0] ?? timer).exclusive), 0, 1)}%`;
        return box("share", box("track", bar), element("span", {}, showPercent(shareOf(timer))));
      },
    },
    numberColumn("Exclusive", (timer) => valuesOf(timer).exclusive, format),
    numberColumn("Inclusive", (timer) => valuesOf(timer).inclusive, format),
    numberColumn("Calls", (timer) => timer.calls, showWhole),
  ];
  if (metric.name === "TIME" && data.timers.some((timer) => timer.histogram)) {
    columns.push(
      numberColumn("p50", (timer) => timer.histogram?.p50, showTime),
      numberColumn("p99", (timer) => timer.histogram?.p99, showTime),
    );
  }
  if (data.threads.length > 1) {
    columns.push(numberColumn("Max/mean", (timer) => (timer.threads > 1 ? imbalance(view, timer) : undefined), showRatio));
  }
  return columns;
}

/** @type {(view: View, timer: Timer) => Child[]} */
function spreadView(view, timer) {
  const { min, mean, max, slowest } = view.valuesOf(timer);
  const packed = view.metric.byThread.timers[timer.id];
  const values = packed && unpack(packed);
  return [
    element("h3", {}, `Exclusive, on ${showWhole(timer.threads)} of ${showWhole(view.data.threads.length)} threads`),
    figureList([
      ["min", view.format(min)],
      ["mean", view.format(mean)],
      ["max", view.format(max)],
      ["slowest", slowest],
    ]),
    values &&
      columnChart({
        label: "The selected timer by rank and thread",
        series: [{ name: "exclusive", colour: view.colourOf(timer.name), values }],
        totals: values,
        format: view.format,
        tick: (index) => view.data.threads[index][0],
        describe: (index) => describeThread(view, index),
      }),
  ];
}

/** @type {(view: View, timer: Timer) => Child[]} */
function partsView({ metric, format, colourOf }, timer) {
  const lines = metric.parts[timer.id]?.map(({ name, isFunction, time, margin, caveats }) =>
    box(
      "line",
      isFunction && swatch(colourOf(name)),
      element("span", { title: name }, name),
      ...caveats.map(([word, meaning]) => element("mark", { title: meaning }, word)),
      element("b", { title: margin > 0 ? `± ${showPercent(margin)}` : "" }, `${format(time)}, ${showPercent(share(time, metric.total))}`),
    ),
  );
  return lines ? [element("h3", {}, "Its exclusive time by inlined and library function, from samples"), ...lines] : [];
}

/** @type {(view: View, timer: Timer) => HTMLElement} */
function timerPanel(view, timer) {
  const colour = view.colourOf(timer.name);
  return box(
    "",
    element("h2", {}, swatch(colour), timer.name),
    ...view.valuesOf(timer).caveats.map(([word, meaning]) => element("p", { class: "hint" }, element("mark", {}, word), ` ${meaning}`)),
    timer.isDetail && element("p", { class: "hint" }, "Another timer counts this time too."),
    ...partsView(view, timer),
    element("h3", {}, "Wall-clock time of each call"),
    ...(timer.histogram
      ? histogramView(timer.histogram, "calls", colour, showTime)
      : [element("p", { class: "hint" }, "The profile has no distribution for this timer.")]),
    ...(view.data.threads.length > 1 ? spreadView(view, timer) : []),
  );
}

/** @type {(view: View) => [section: HTMLElement, select: (timer: Timer) => void]} */
function timersSection(view) {
  const panel = element("aside", { class: "card", "aria-label": "Selected timer" });
  const table = dataTable({
    label: "timers",
    items: view.data.timers,
    columns: timerColumns(view),
    sortedBy: 2,
    searchText: (timer) => `${timer.name} ${timer.groups}`,
    onSelect: (timer) => panel.replaceChildren(timerPanel(view, timer)),
  });
  if (!view.metric.sampled || view.data.hasTimedFunctions) table.search.placeholder = "Search (press /)";
  const hint = view.data.threads.length > 1 ? "Summed over threads" : "";
  return [box("split", card("Timers", hint, [table.search], table.view), panel), table.select];
}
