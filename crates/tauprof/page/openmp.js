// OpenMP's regions.

/** @type {(openmp: OpenMp) => HTMLElement} */
function openMpCard({ headline, regions }) {
  /** @type {TableColumn<Region>[]} */
  const columns = [
    { title: "Region", className: "name", key: ({ name }) => name.toLowerCase(), show: ({ name }) => box("named", element("span", { title: name }, name)) },
    numberColumn("Share", (region) => region.share ?? undefined, showPercent),
    numberColumn("Time", (region) => region.time, showTime),
    numberColumn("Calls", (region) => region.calls, showWhole),
    numberColumn("Threads", (region) => region.threads || undefined, showWhole),
    numberColumn("Waiting", (region) => region.waiting ?? undefined, showPercent),
    numberColumn("Imbalance", (region) => region.imbalance ?? undefined, showPercent),
    { title: "Slowest thread", key: ({ slowest }) => slowest ?? "", show: ({ slowest }) => slowest ?? "" },
  ];
  const table = dataTable({ label: "OpenMP regions", items: regions, columns, sortedBy: 2, searchText: ({ name }) => name });
  return card("OpenMP regions", headline, [table.search], table.view);
}
