// OpenMP's regions.

/** @type {(view: View, openmp: OpenMp) => HTMLElement} */
function openMpCard(view, { headline, regions }) {
  /** @type {TableColumn<Region>[]} */
  const columns = [
    nameColumn("Region", ({ name }) => name),
    numberColumn("Share", (region) => region.share ?? undefined, showPercent),
    numberColumn("Time", (region) => region.time, showTime),
    numberColumn("Waiting", (region) => region.waiting ?? undefined, showPercent),
    numberColumn("Imbalance", (region) => region.imbalance ?? undefined, showPercent),
    numberColumn("Calls", (region) => region.calls, showWhole),
    numberColumn("Threads", (region) => region.threads || undefined, showWhole),
    wordColumn("Slowest", ({ slowest }) => slowest ?? undefined),
  ];
  /** A region's timers end in its name. @type {(region: Region, timer?: Subject) => boolean | undefined} */
  const isOf = ({ name }, timer) => timer?.name.startsWith("OpenMP_") && timer.name.endsWith(` ${name}`);
  const table = dataTable({
    id: "openmp",
    label: "OpenMP regions",
    items: regions,
    columns,
    sortedBy: "Time",
    searchText: ({ name }) => name,
    isRelated: (region) => isOf(region, view.selected()),
    onOpen: (region) => go(selecting(view.flat.find((timer) => isOf(region, timer)))),
  });
  return card("OpenMP regions", inWallClock(view, headline), table.tools, table.view);
}
