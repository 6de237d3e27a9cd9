// Call sites: a timer's calls from one line of the program.

/** @type {(view: View, site: Site) => Child[]} */
function sitePanel(view, site) {
  const [row, { format }] = [/** @type {Timer} */ (view.subjects.get(site.row)), view];
  const colour = view.colourOf(view.subjects.get(site.timer) ?? row);
  /** @type {[string, string][]} */
  const spread = [["min", format(site.min)], ["mean", format(site.mean)], ["max", format(site.max)]];
  if (site.maxRank !== undefined) spread.push(["max is on", `rank ${site.maxRank}`]);
  return [
    element("h2", {}, swatch(colour), `${site.call} in ${site.place}`),
    ...explanations(row.caveats),
    ...(data.run.rankCount > 1 ? [subheading(`Over ranks; ${showWhole(site.ranks)} of ${showWhole(data.run.rankCount)} call it`), figureList(spread)] : []),
    subjectByThread(view, row, colour),
    ...(showsDurations(view) && row.histogram ? histogramView("Wall-clock time of each call", row.histogram, "calls", colour, showTime) : []),
  ];
}

/** @type {(view: View, site?: Site) => Child[]} */
function siteSizes(view, site) {
  if (!site?.classes.some(({ bytes }) => bytes)) return [];
  /** @type {TableColumn<SizeClass>[]} */
  const columns = [
    { ...nameColumn("Bytes", ({ bytes }) => (bytes ? [...new Set(bytes)].map((it) => showWhole(it)).join(" to ") : "none")), order: ({ bytes }) => bytes?.[0] ?? -1 },
    numberColumn("Calls", ({ calls }) => calls, showWhole),
    numberColumn("Time", ({ total }) => total, showTime),
    numberColumn("Min", ({ min }) => min, showTime, "The quickest call, which waited least"),
    numberColumn("Mean", ({ mean }) => mean, showTime),
    numberColumn("Max", ({ max }) => max, showTime),
  ];
  const table = dataTable({ id: "sizes", label: "calls by size", items: site.classes, columns, sortedBy: "Bytes" });
  const sizes = site.sizes && box("card", ...histogramView("Bytes of each call", site.sizes, "calls", PALETTE[0], showBytes));
  return [card("Calls by size", inWallClock(view, `${site.call} in ${site.place}`), table.tools, table.view), sizes];
}

/** @type {(view: View) => HTMLElement} */
function sitesSection(view) {
  const { sites, format, metric } = view;
  const [aside, sizes] = [panel("Selected call site"), box("stacked")];
  /** @param {Site} site */
  const rowOf = (site) => /** @type {Timer} */ (view.subjects.get(site.row));
  /** @param {Site} site */
  const colourOf = (site) => view.colourOf(view.subjects.get(site.timer) ?? rowOf(site));
  /** @param {Site} site */
  const shareOf = (site) => share(rowOf(site).exclusive, metric.total);
  sites.sort((a, b) => shareOf(b) - shareOf(a));
  /** @type {TableColumn<Site>[]} */
  const columns = [
    { ...wordColumn("Call", ({ call }) => call), show: (site) => [swatch(colourOf(site)), site.call] },
    nameColumn("Site", ({ place }) => place, (site) => [element("span", { title: site.place }, site.short ?? site.place), ...marks(rowOf(site).caveats)]),
    numberColumn("Share", shareOf, showPercent, "Of the run"),
    numberColumn("Of MPI", ({ ofMpi }) => ofMpi, showPercent),
    numberColumn(metric.isWallClock ? "Time" : "Exclusive", (site) => rowOf(site).exclusive, format),
    numberColumn("Calls", (site) => rowOf(site).calls, showWhole),
    numberColumn("Bytes", ({ bytes }) => bytes, showBytes),
  ];
  if (data.run.rankCount > 1) {
    columns.push(
      numberColumn("Min", ({ min }) => min, format, "Over ranks"),
      numberColumn("Mean", ({ mean }) => mean, format, "Over ranks"),
      numberColumn("Max", ({ max }) => max, format, "Over ranks"),
      wordColumn("Max at", ({ maxRank }) => (maxRank === undefined ? undefined : `rank ${maxRank}`)),
      numberColumn("CV", ({ variation }) => variation, (value) => fixed(value, 2), "The standard deviation over ranks, as a part of the mean"),
    );
  }
  /** @param {Site} site */
  function isRelated({ row, timer, function: caller }) {
    const selected = view.selected();
    return selected && (isFunction(selected) ? selected.name === caller : selected.id === row || selected.id === timer);
  }
  const showPanel = shownIn(aside, (/** @type {Site} */ site) => sitePanel(view, site));
  const table = dataTable({
    id: "sites",
    label: "call sites",
    items: sites,
    columns,
    sortedBy: "Share",
    searchText: (site) => rowOf(site).name,
    selection: { get: () => sites.find(isRelated), changes: (site) => selecting(rowOf(site)) },
    isRelated,
    onCurrent(site) {
      showPanel(site);
      redraw(sizes, ...siteSizes(view, site));
    },
  });
  const hint = `The timers' calls again, by the line that made them${data.run.rankCount > 1 ? "; summed over ranks, then their spread" : ""}`;
  // The spread needs the whole width, so the panel goes below.
  return box("stacked", card("Call sites", hint, table.tools, table.view), box("halves", aside, sizes));
}
