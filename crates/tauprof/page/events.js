// The values that the program and the library recorded.

/** @type {(view: View, events: UserEvent[]) => HTMLElement} */
function eventsSection(view, events) {
  const aside = panel("Selected event");
  /** Each row has its own unit. @type {(title: string, field: "mean" | "min" | "max" | "total" | "deviation", isPrecise?: boolean) => TableColumn<UserEvent>} */
  const valueColumn = (title, field, isPrecise) => ({
    ...numberColumn(title, (event) => event[field], showCount),
    show: (event) => formatOf(event.unit)(event[field], isPrecise ? event.digits : undefined),
  });
  /** @type {TableColumn<UserEvent>[]} */
  const columns = [
    nameColumn("Event", ({ name }) => name),
    numberColumn("Count", (event) => event.count, showWhole),
    valueColumn("Mean", "mean", true),
    valueColumn("Min", "min", true),
    valueColumn("Max", "max", true),
    valueColumn("Total", "total"),
    valueColumn("Deviation", "deviation"),
  ];
  const table = dataTable({
    id: "events",
    label: "events",
    items: events,
    columns,
    sortedBy: "Count",
    searchText: ({ name }) => name,
    selection: selectionAt("event", events, ({ name }) => name),
    isRelated: ({ name }) => hasSelected(view, name.slice(name.indexOf(" : ") + " : ".length)),
    onCurrent: shownIn(aside, ({ name, unit, histogram }) => [element("h2", {}, name), ...histogramView("Its values", histogram, "values", PALETTE[0], formatOf(unit))]),
  });
  const { elsewhere } = data.events;
  const others = elsewhere > 0 && note(`${showWhole(elsewhere)} more are shown under ${[data.matrix && "Communication", data.heap && "Heap"].filter(Boolean).join(" and ")}.`);
  return tableWithPanel(card("Events", threads.length > 1 && "Over all threads", table.tools, table.view, others), aside);
}
