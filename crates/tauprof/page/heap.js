// The heap's holders, at its peak and at the end.

/** @type {(view: View, moment: HeapMoment, place: number) => HTMLElement} */
function holdersSection(view, { title, headline, total, holders }, place) {
  const [id, aside] = [`holder${place + 1}`, panel(`Stack, ${title}`)];
  /** @type {TableColumn<Holder>[]} */
  const columns = [
    nameColumn("Allocated in", ({ name }) => name),
    numberColumn("Share", (holder) => share(holder.bytes, total), showPercent),
    numberColumn("Bytes", (holder) => holder.bytes, showBytes),
    numberColumn("±", (holder) => holder.margin || undefined, showBytes, "How far the bytes may be off by chance"),
    numberColumn("Blocks", (holder) => holder.blocks, showWhole),
  ];
  const numbers = new Map(holders.map((holder, index) => [holder, String(index + 1)]));
  const table = dataTable({
    id,
    label: title,
    items: holders,
    columns,
    sortedBy: "Bytes",
    searchText: ({ stack, timers }) => `${stack.join(" ")} ${timers}`,
    selection: selectionAt(id, holders, (holder) => numbers.get(holder) ?? ""),
    isRelated: ({ stack, timers }) => [timers, ...stack].some((path) => hasSelected(view, path)),
    onCurrent: shownIn(aside, ({ name, stack, timers }) => [
      element("h2", {}, name),
      note(`Under ${timers}`),
      element("ol", { class: "frames" }, ...stack.map((frame) => element("li", {}, frame))),
    ]),
  });
  return tableWithPanel(card(title, headline, table.tools, table.view), aside);
}
