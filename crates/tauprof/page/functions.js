// The table of sampled functions, and the panel beside it with the selected one's lines.

/** @type {(view: View, sampled: Sampled, selected: SampledFunction) => HTMLElement} */
function functionPanel({ data, format }, sampled, selected) {
  const lines = selected.lines.map(([number, own]) =>
    box("line", element("span", {}, `line ${number}`), element("b", {}, `${format(own)}, ${showPercent(share(own, sampled.whole))}`)),
  );
  const overRanks = figureList([
    ["min", format(selected.min)],
    ["mean", format(selected.own / data.rankCount)],
    ["max", format(selected.max)],
    ["slowest", String(selected.slowest)],
  ]);
  return box(
    "",
    element("h2", {}, selected.name),
    element("p", { class: "hint" }, selected.file),
    ...selected.caveats.map(([word, meaning]) => element("p", { class: "hint" }, element("mark", {}, word), ` ${meaning}`)),
    element("h3", {}, "Hottest lines"),
    ...(lines.length > 0 ? lines : [element("p", { class: "hint" }, "No sample has a line in this function.")]),
    ...(data.rankCount > 1 && selected.own > 0 ? [element("h3", {}, "Own time, over ranks"), overRanks] : []),
  );
}

/** @type {(view: View, sampled: Sampled) => HTMLElement} */
function functionsSection(view, sampled) {
  const panel = element("aside", { class: "card", "aria-label": "Selected function" });
  /** @type {TableColumn<SampledFunction>[]} */
  const columns = [
    {
      title: "Function",
      className: "name",
      key: ({ name }) => name.toLowerCase(),
      show({ name, caveats }) {
        const marks = caveats.map(([word, meaning]) => element("mark", { title: meaning }, word));
        return box("named", swatch(view.colourOf(name)), element("span", { title: name }, name), ...marks);
      },
    },
    numberColumn("Share", (it) => share(it.own, sampled.whole), showPercent),
    numberColumn("±", (it) => it.margin || undefined, showPercent),
    numberColumn("Own", (it) => it.own, view.format),
    numberColumn("Total", (it) => it.total, view.format),
    numberColumn("Blocked", (it) => it.blocked || undefined, view.format),
    numberColumn("Samples", (it) => it.samples, showWhole),
  ];
  const table = dataTable({
    label: "functions",
    items: sampled.functions,
    columns,
    sortedBy: 3,
    searchText: ({ name, file }) => `${name} ${file}`,
    onSelect: (selected) => panel.replaceChildren(functionPanel(view, sampled, selected)),
  });
  if (!view.data.hasTimedFunctions) table.search.placeholder = "Search (press /)";
  const coverage = sampled.coverage.map((text) => element("p", { class: "hint" }, text));
  return box("split", card("Functions", "The timers' time again, from samples, summed over threads", [table.search], table.view, ...coverage), panel);
}
