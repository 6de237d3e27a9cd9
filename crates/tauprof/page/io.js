// Input and output.

/** Whether a path of timers or functions has the selected one. @type {(view: View, path: string) => boolean} */
function hasSelected(view, path) {
  const name = view.selected()?.name;
  return name !== undefined && path.split(/ (?:=>|<|>) /).some((frame) => frame === name || frame.startsWith(`${name} [`));
}

/** @type {(view: View, id: string, title: string, hint: string, heading: string, flows: Flow[]) => Child} */
function flowsSection(view, id, title, hint, heading, flows) {
  if (flows.length === 0) return false;
  const aside = panel(`Sizes, ${title}`);
  /** @type {TableColumn<Flow>[]} */
  const columns = [
    nameColumn(heading, ({ name }) => name),
    wordColumn("Access", ({ access }) => access),
    numberColumn("Time", (flow) => flow.time || undefined, showTime),
    numberColumn("Calls", (flow) => flow.calls, showWhole),
    numberColumn("Bytes", (flow) => (flow.access === "other" ? undefined : flow.bytes), showBytes),
    numberColumn("Rate", (flow) => flow.rate ?? undefined, Object.assign((/** @type {number} */ rate) => `${showBytes(rate)}/s`, { unit: "bytes/s" })),
  ];
  const table = dataTable({
    id,
    label: title,
    items: flows,
    columns,
    sortedBy: "Time",
    searchText: ({ name, access }) => `${name} ${access}`,
    selection: selectionAt(id, flows, ({ name, access }) => `${access} ${name}`),
    isRelated: ({ name }) => hasSelected(view, name),
    onCurrent: shownIn(aside, ({ name, access, sizes }) => [
      element("h2", {}, name),
      ...(access === "other" ? [note("Opens, closes, seeks, flushes and failed calls move no bytes.")] : histogramView("Bytes of each call", sizes, "calls", PALETTE[0], showBytes)),
    ]),
  });
  return tableWithPanel(card(title, inWallClock(view, hint), table.tools, table.view), aside);
}

/** @type {(view: View, callers: Io["sampled"]) => HTMLElement} */
function sampledCallersCard(view, callers) {
  /** @type {TableColumn<Io["sampled"][number]>[]} */
  const columns = [nameColumn("Functions", ([path]) => path), numberColumn("Time", (caller) => caller[1], showTime), numberColumn("Samples", (caller) => caller[2], showWhole)];
  const label = "I/O by function";
  const table = dataTable({ id: "io-functions", label, items: callers, columns, sortedBy: "Time", searchText: ([path]) => path, isRelated: ([path]) => hasSelected(view, path) });
  return card(label, inWallClock(view, "The same calls, as samples found them"), table.tools, table.view);
}

/** @type {(view: View, io: Io) => HTMLElement} */
const ioSection = (view, { headline, byFile, byCaller, sampled, mpi }) =>
  box(
    "stacked",
    flowsSection(view, "file", "I/O by file", headline ?? "", "File", byFile),
    flowsSection(view, "io-caller", "I/O by caller", "The same calls, by the timers that were running", "Timers", byCaller),
    sampled.length > 0 && sampledCallersCard(view, sampled),
    flowsSection(view, "mpi-io", "MPI-IO", "As the program asked for it; no part of the other sums", "Function", mpi),
  );
