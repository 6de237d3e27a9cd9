// A sortable, searchable table, which holds only as many rows as have been scrolled to.

/**
 * @template Item
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {(item: Item) => number | string | undefined} key What the column sorts by.
 * @property {(item: Item) => Child} show
 * @property {string} [className]
 */

/** @type {<Item>(title: string, key: (item: Item) => number | undefined, format: Format) => TableColumn<Item>} */
const numberColumn = (title, key, format) => ({
  title,
  key,
  show(item) {
    const value = key(item);
    return value !== undefined && format(value);
  },
});

const ROWS_AT_ONCE = 100;

/**
 * @template Item
 * @param {object} options
 * @param {string} options.label
 * @param {Item[]} options.items
 * @param {TableColumn<Item>[]} options.columns
 * @param {number} options.sortedBy
 * @param {(item: Item) => string} options.searchText
 * @param {(item: Item) => void} [options.onSelect]
 */
function dataTable({ label, items, columns, sortedBy, searchText, onSelect }) {
  const search = element("input", { type: "search", placeholder: "Search", "aria-label": `Search ${label}` });
  const body = element("tbody");
  const headers = columns.map((column, index) =>
    element("th", { scope: "col", class: column.className ?? "" }, button(column.title, () => sortBy(index))),
  );
  const table = element("table", { role: "grid", "aria-label": label }, element("thead", {}, element("tr", {}, ...headers)), body);
  const nothing = element("p", { class: "hint nothing" }, "Nothing matches.");
  const view = box("scroller", table, nothing);
  let order = { column: -1, sign: 1 };
  let shown = items;
  /** @type {Item | undefined} */
  let selected;

  /** @param {number} index */
  function sortBy(index) {
    const isText = typeof columns[index].key(items[0]) === "string";
    order = { column: index, sign: order.column === index ? -order.sign : isText ? 1 : -1 };
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[index].setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
    refill();
  }

  function refill() {
    const words = search.value.toLowerCase().split(/\s+/);
    const { key } = columns[order.column];
    shown = items
      .filter((item) => words.every((word) => searchText(item).toLowerCase().includes(word)))
      .sort((first, second) => {
        const [a, b] = [key(first), key(second)];
        if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
        return order.sign * (Number(a > b) - Number(a < b));
      });
    nothing.hidden = shown.length > 0;
    body.replaceChildren();
    view.scrollTop = 0;
    extendTo(0);
  }

  /** @param {number} index */
  function extendTo(index) {
    for (const item of shown.slice(body.rows.length, index + ROWS_AT_ONCE)) {
      const cells = columns.map((column) => element("td", { class: column.className ?? "" }, column.show(item)));
      body.append(element("tr", {}, ...cells));
    }
    mark();
  }

  /** Only one row is a tab stop; the arrow keys reach the others. */
  function mark() {
    const place = selected === undefined ? -1 : shown.indexOf(selected);
    const stop = place >= 0 && place < body.rows.length ? place : 0;
    [...body.rows].forEach((row, index) => {
      row.tabIndex = index === stop ? 0 : -1;
      row.ariaSelected = String(index === place);
    });
  }

  /** @param {Item} item */
  function select(item) {
    selected = item;
    mark();
    onSelect?.(item);
  }

  /** @param {number} index */
  function moveTo(index) {
    if (shown.length === 0) return;
    const place = clamp(index, 0, shown.length - 1);
    extendTo(place);
    select(shown[place]);
    body.rows[place].focus();
  }

  /** @type {(rows: number) => () => void} */
  const step = (rows) => () => moveTo([...body.rows].findIndex((row) => row === document.activeElement) + rows);
  onKeys(body, { ArrowDown: step(1), ArrowUp: step(-1), PageDown: step(10), PageUp: step(-10), Enter: step(0), Home: () => moveTo(0) });
  onKeys(search, { ArrowDown: () => moveTo(0), Enter: () => moveTo(0) });
  body.addEventListener("click", ({ target }) => {
    const row = target instanceof Element && target.closest("tr");
    if (row) select(shown[row.sectionRowIndex]);
  });
  view.addEventListener("scroll", () => {
    if (view.scrollTop + 2 * view.clientHeight > view.scrollHeight) extendTo(body.rows.length);
  });
  search.addEventListener("input", refill);
  if (items.length > 0) {
    sortBy(sortedBy);
    if (onSelect) select(shown[0]);
  }
  return { view, search, select };
}
