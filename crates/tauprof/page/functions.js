// The table of sampled functions, and for the selected one its lines, its callers and its callees.

/** @type {(view: View, sampled: Sampled, format: Format, selected: SampledFunction) => Child[]} */
function functionPanel(view, sampled, format, selected) {
  /** @type {TableColumn<SampledFunction["lines"][number]>[]} */
  const columns = [
    { ...nameColumn("Line", ([number]) => `${selected.fileName}:${number}`), className: "word" },
    numberColumn("Own", ([, own]) => own, format),
    numberColumn("Share", ([, own]) => share(own, sampled.whole), showPercent),
    numberColumn("Total", ([, , total]) => total, format, "With what the line called"),
  ];
  const lines = selected.lines.length > 0 && dataTable({ id: "lines", label: "lines", items: selected.lines, columns, sortedBy: selected.exclusive > 0 ? "Own" : "Total" });
  /** @type {[string, string][]} */
  const spread = [["min", format(selected.min)], ["mean", format(selected.mean)], ["max", format(selected.max)], ["max is on", `rank ${selected.maxRank}`]];
  return [
    element("h2", {}, swatch(view.colourOf(selected)), selected.name),
    note(selected.file),
    ...explanations(selected.caveats),
    ...(lines ? [subheading("Lines", ...lines.tools), lines.view] : [note("No sample has a line in this function.")]),
    ...(data.run.rankCount > 1 && selected.exclusive > 0 ? [subheading("Own time, over ranks"), figureList(spread)] : []),
    view.isSampled && selected.exclusive > 0 && subjectByThread(view, selected),
  ];
}

/** @type {(view: View, sampled: Sampled) => HTMLElement} */
function functionsSection(view, sampled) {
  const [aside, calls] = [panel("Selected function"), box("halves")];
  const metric = data.metrics[sampled.metric];
  const format = formatOf(metric.unit);
  /** @type {TableColumn<SampledFunction>[]} */
  const columns = [
    nameColumn("Function", functionKey, (it) => nameCell(view, it)),
    shareColumn((it) => share(it.exclusive, sampled.whole), share(functions[0].exclusive, sampled.whole), view.colourOf),
    numberColumn("±", (it) => it.margin || undefined, showPercent, "How far the share may be off by chance"),
    numberColumn("Own", (it) => it.exclusive, format, "Without what it called"),
    numberColumn("Total", (it) => it.inclusive, format, "With what it called"),
    numberColumn("Blocked", (it) => it.blocked || undefined, format, "Of its own time, that spent asleep"),
    numberColumn("Samples", (it) => it.samples, showWhole),
  ];
  const showPanel = shownIn(aside, (/** @type {SampledFunction} */ it) => functionPanel(view, sampled, format, it));
  const table = dataTable({
    id: "functions",
    label: "functions",
    items: functions.filter(({ isListed }) => isListed),
    columns,
    sortedBy: "Own",
    searchText,
    selection: { get: view.selectedFunction, changes: selecting },
    onCurrent(selected) {
      showPanel(selected);
      redraw(calls, ...callsView(view, selected));
    },
  });
  const hint = view.isSampled ? "The timers' time again, from samples, summed over threads" : `Samples are of ${metric.name}, not ${view.metric.name}`;
  return tableWithPanel(card("Functions", hint, table.tools, table.view, ...sampled.coverage.map((text) => note(text))), aside, calls);
}
