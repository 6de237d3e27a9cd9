// Input and output.

/** @type {(title: string, hint: string, heading: string, flows: Flow[]) => HTMLElement | false} */
function flowsSection(title, hint, heading, flows) {
  if (flows.length === 0) return false;
  const panel = element("aside", { class: "card", "aria-label": `Sizes, ${title}` });
  /** @type {TableColumn<Flow>[]} */
  const columns = [
    { title: heading, className: "name", key: ({ name }) => name.toLowerCase(), show: ({ name }) => box("named", element("span", { title: name }, name)) },
    { title: "Access", key: ({ access }) => access, show: ({ access }) => access },
    numberColumn("Time", (flow) => flow.time || undefined, showTime),
    numberColumn("Calls", (flow) => flow.calls, showWhole),
    numberColumn("Bytes", (flow) => (flow.access === "other" ? undefined : flow.bytes), showBytes),
    numberColumn("Rate", (flow) => flow.rate ?? undefined, (rate) => `${showBytes(rate)}/s`),
  ];
  /** @param {Flow} flow */
  function onSelect({ name, access, sizes }) {
    const why = access === "other" ? "Opens, closes, seeks, flushes and failed calls move no bytes." : "The profile has no distribution of sizes.";
    const shown = sizes ? histogramView(sizes, "calls", PALETTE[0], showBytes) : [element("p", { class: "hint" }, why)];
    panel.replaceChildren(element("h2", {}, name), ...shown);
  }
  const table = dataTable({ label: title, items: flows, columns, sortedBy: 2, searchText: ({ name, access }) => `${name} ${access}`, onSelect });
  return box("split", card(title, hint, [table.search], table.view), panel);
}

/** @type {(callers: Io["sampled"]) => HTMLElement} */
function sampledCallersCard(callers) {
  /** @type {TableColumn<Io["sampled"][number]>[]} */
  const columns = [
    { title: "Functions", className: "text", key: ([path]) => path.toLowerCase(), show: ([path]) => path },
    numberColumn("Time", (caller) => caller[1], showTime),
    numberColumn("Samples", (caller) => caller[2], showWhole),
  ];
  const table = dataTable({ label: "I/O by function", items: callers, columns, sortedBy: 1, searchText: ([path]) => path });
  return card("I/O by function", "The same calls, as samples found them", [table.search], table.view);
}

/** @type {(io: Io) => HTMLElement} */
const ioSection = ({ headline, byFile, byCaller, sampled, mpi }) =>
  box(
    "stacked",
    flowsSection("I/O by file", headline ?? "", "File", byFile),
    flowsSection("I/O by caller", "The same calls, by the timers that were running", "Timers", byCaller),
    sampled.length > 0 && sampledCallersCard(sampled),
    flowsSection("MPI-IO", "As the program asked for it; no part of the other sums", "Function", mpi),
  );
