// The heap's holders, at its peak and at the end.

/** @type {(moment: HeapMoment) => HTMLElement} */
function holdersSection({ title, headline, total, holders }) {
  const panel = element("aside", { class: "card", "aria-label": `Stack, ${title}` });
  /** @type {TableColumn<Holder>[]} */
  const columns = [
    { title: "Allocated in", className: "name", key: ({ name }) => name.toLowerCase(), show: ({ name }) => box("named", element("span", { title: name }, name)) },
    numberColumn("Share", (holder) => share(holder.bytes, total), showPercent),
    numberColumn("Bytes", (holder) => holder.bytes, showBytes),
    numberColumn("±", (holder) => holder.margin || undefined, showBytes),
    numberColumn("Blocks", (holder) => holder.blocks, showWhole),
  ];
  /** @param {Holder} holder */
  function onSelect({ name, stack, timers }) {
    const frames = element("ol", { class: "frames" }, ...stack.map((frame) => element("li", {}, frame)));
    panel.replaceChildren(element("h2", {}, name), element("p", { class: "hint" }, `Under ${timers}`), frames);
  }
  const table = dataTable({ label: title, items: holders, columns, sortedBy: 2, searchText: ({ stack, timers }) => `${stack.join(" ")} ${timers}`, onSelect });
  return box("split", card(title, headline, [table.search], table.view), panel);
}
