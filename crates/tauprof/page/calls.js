// Every caller and callee of a timer or a sampled function.

/** @typedef {{ other?: Subject, count: number, inclusive?: number }} Neighbour */

/** @type {(view: View, subject: Subject, title: string, neighbours: Neighbour[]) => HTMLElement} */
function neighboursCard(view, subject, title, neighbours) {
  const hint = element("span", { title: subject.name }, shortName(subject));
  if (neighbours.length === 0) return card(title, hint, [], note("The profile has none."));
  const UNKNOWN = "(no timer: the top of a thread)";
  const kind = isFunction(subject) ? "function" : "timer";
  /** @type {TableColumn<Neighbour>[]} */
  const columns = [
    nameColumn(isFunction(subject) ? "Function" : "Timer", ({ other }) => other?.name ?? UNKNOWN, ({ other }) => (other ? nameCell(view, other) : UNKNOWN)),
    numberColumn(isFunction(subject) ? "Samples" : "Calls", ({ count }) => count, showWhole),
    numberColumn("Inclusive", ({ inclusive }) => inclusive, view.format, "Of the callee, in these calls"),
    numberColumn("Part", ({ inclusive }) => inclusive && share(inclusive, subject.inclusive), showPercent, `Of the selected ${kind}'s inclusive value`),
  ];
  const table = dataTable({
    id: `${kind}-${title.split(" ")[0].toLowerCase()}`,
    label: `${title} this ${kind}`.toLowerCase(),
    items: neighbours,
    columns,
    sortedBy: "Inclusive",
    onOpen: ({ other }) => other && (!isFunction(other) || other.isListed) && go(selecting(other)),
  });
  return card(title, hint, table.tools, table.view);
}

/** @type {(view: View, subject?: Subject) => Child[]} */
function callsView(view, subject) {
  if (!subject || (!isFunction(subject) && subject.isDetail)) return [];
  /** @type {(id: number) => boolean} */
  const isOfKind = (id) => isFunction(/** @type {Subject} */ (view.subjects.get(id))) === isFunction(subject);
  const edges = view.edges.filter(({ callee }) => isOfKind(callee));
  if (edges.length === 0) return [];
  /** @type {Neighbour[][]} */
  const [callers, callees] = [
    edges.filter(({ callee }) => callee === subject.id).map((edge) => ({ ...edge, other: view.subjects.get(edge.caller) })),
    edges.filter(({ caller }) => caller === subject.id).map((edge) => ({ ...edge, other: view.subjects.get(edge.callee) })),
  ];
  const unexplained = isFunction(subject) ? 0 : callers.reduce((left, { count }) => left - count, subject.calls);
  if (unexplained > 0 && callers.length > 0) callers.push({ count: unexplained });
  const titles = data.run.isByPhase && !isFunction(subject) ? ["Phases around", "Timers within"] : ["Callers of", "Callees of"];
  return [neighboursCard(view, subject, titles[0], callers), neighboursCard(view, subject, titles[1], callees)];
}
