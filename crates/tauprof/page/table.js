// A table that sorts, follows the search, keeps its selected row in view, and says what it leaves out.

/**
 * @template Item
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {(item: Item) => number | string | undefined} value What is saved and copied.
 * @property {(item: Item) => Child | Child[]} show
 * @property {(item: Item) => number | undefined} [order] What it sorts by, if not by the value.
 * @property {Format} [format]
 * @property {string} [className]
 * @property {string} [meaning]
 */

/** @type {<Item>(title: string, value: (item: Item) => number | undefined, format: Format, meaning?: string) => TableColumn<Item>} */
const numberColumn = (title, value, format, meaning) => ({
  title,
  value,
  format,
  meaning,
  show(item) {
    const number = value(item);
    return number !== undefined && format(number);
  },
});

/** Its text wraps, and it takes the room that the others leave. @type {<Item>(title: string, value: (item: Item) => string, show?: (item: Item) => Child | Child[]) => TableColumn<Item>} */
const nameColumn = (title, value, show = value) => ({ title, value, show, className: "name" });

/** @type {<Item>(title: string, value: (item: Item) => string | undefined) => TableColumn<Item>} */
const wordColumn = (title, value) => ({ title, value, show: value, className: "word" });

/** With a bar, which is full at `most`. @type {<Item>(value: (item: Item) => number | undefined, most: number, colour: (item: Item) => string) => TableColumn<Item>} */
const shareColumn = (value, most, colour) => ({
  ...numberColumn("Share", value, showPercent),
  show(item) {
    const [fraction, bar] = [value(item), swatch(colour(item))];
    if (fraction === undefined) return false;
    bar.style.width = `${100 * clamp(share(fraction, most), 0, 1)}%`;
    return [element("span", { class: "track" }, bar), element("span", { class: "percent" }, showPercent(fraction))];
  },
});

/**
 * @template Item
 * @typedef {{ get: () => Item | undefined, changes: (item: Item) => Changes }} RowSelection
 */

/** For rows that no other part shows. @type {<Item>(key: string, items: Item[], nameOf: (item: Item) => string) => RowSelection<Item>} */
const selectionAt = (key, items, nameOf) => ({
  get: cached(() => setting(key), () => (setting(key) ? items.find((item) => nameOf(item) === setting(key)) : undefined)),
  changes: (item) => ({ [key]: nameOf(item) }),
});

const MOST_PRINTED_ROWS = 10_000;
const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });
let isPrinting = false;

/** Those without a key go last. There may be 300,000, so a comparison does little. @type {<Item>(items: Item[], keyOf: (item: Item) => number | string | undefined, sign: number) => Item[]} */
function sorted(items, keyOf, sign) {
  const keys = items.map(keyOf);
  const places = items.map((_, place) => place);
  if (keys.some((key) => typeof key === "string")) {
    places.sort((a, b) => Number(keys[a] === undefined) - Number(keys[b] === undefined) || sign * NATURAL_ORDER.compare(String(keys[a]), String(keys[b])));
  } else {
    const numbers = new Float64Array(keys.map((key) => sign * Number(key))).map((key) => (Number.isNaN(key) ? Infinity : key));
    places.sort((a, b) => Number(numbers[a] > numbers[b]) - Number(numbers[a] < numbers[b]));
  }
  return places.map((place) => items[place]);
}

/** The search starts every table at its first page. @returns {Changes} */
const firstPages = () => Object.fromEntries([...address.keys()].filter((key) => key.endsWith(".page")).map((key) => [key, ""]));

/**
 * @template Item
 * @param {object} options
 * @param {string} options.id Starts its keys in the address.
 * @param {string} options.label
 * @param {Item[]} options.items
 * @param {TableColumn<Item>[]} options.columns Where there is no room for all, the last go first.
 * @param {string} options.sortedBy
 * @param {number} [options.pageRows]
 * @param {(item: Item) => string} [options.searchText] Without it, the search passes the table by.
 * @param {boolean} [options.keepsAllIfNoMatch]
 * @param {RowSelection<Item>} [options.selection] While it has none, the first row stands in.
 * @param {(item?: Item) => void} [options.onCurrent]
 * @param {(item: Item) => void} [options.onOpen] For a click or Enter.
 * @param {(item: Item) => unknown} [options.isRelated] To what is selected in another part.
 * @param {(item: Item) => boolean} [options.isFolded] Shown only by a search. It is still printed and saved.
 * @param {() => unknown[]} [options.dependsOn]
 */
function dataTable({ id, label, items, columns, sortedBy, pageRows = 500, searchText, keepsAllIfNoMatch, selection, onCurrent, onOpen, isRelated, isFolded, dependsOn = () => [] }) {
  const [sortKey, pageKey] = [`${id}.sort`, `${id}.page`];
  const headers = columns.map((column) =>
    element("th", { scope: "col", class: column.className ?? "" }, button(column.title, () => sortBy(column), column.meaning ? { title: column.meaning } : {})),
  );
  const body = element("tbody");
  const table = element("table", { role: "grid", "aria-label": label }, element("thead", {}, element("tr", {}, ...headers)), body);
  const [scroller, paging, unfit] = [box("scroller", table), element("span", { class: "paging" }), element("span", { class: "unfit-note" })];
  const view = box(searchText && !keepsAllIfNoMatch ? "table searched" : "table", scroller, box("footer hint", paging, unfit));
  view.style.setProperty("--rows-height", `${Math.min(items.length, 12) * 28 + 32}px`);
  /** What the search finds, and what of that is not folded, in order. */
  let [found, listed] = [items, items];
  /** The items of the body's rows. @type {Item[]} */
  let drawn = [];
  /** @type {Item | undefined | null} */
  let current = null;
  /** The one row that is a tab stop. @type {Item | undefined} */
  let cursor;
  /** Whether the cells must be made anew though the rows are the same. */
  let isStale = true;

  /** @returns {[column: TableColumn<Item>, sign: number]} */
  function order() {
    const title = setting(sortKey).replace(/^-/, "");
    const column = columns.find((it) => it.title === title) ?? columns.find((it) => it.title === sortedBy) ?? columns[0];
    const isReversed = column.title === title && setting(sortKey).startsWith("-");
    return [column, (column.format ? -1 : 1) * (isReversed ? -1 : 1)];
  }

  /** @param {TableColumn<Item>} column */
  function sortBy(column) {
    const isReversed = order()[0] === column && order()[1] === (column.format ? -1 : 1);
    go({ [sortKey]: isReversed ? `-${column.title}` : column.title === sortedBy ? "" : column.title, [pageKey]: "" });
  }

  function arrange() {
    const [column, sign] = order();
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[columns.indexOf(column)].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const matching = searchText && searchWords().length > 0 ? items.filter((item) => matches(searchText(item))) : items;
    found = sorted(matching.length === 0 && keepsAllIfNoMatch ? items : matching, column.order ?? column.value, sign);
    listed = isFolded && !isPrinting && searchWords().length === 0 ? found.filter((item) => !isFolded(item)) : found;
    isStale = true;
  }

  const pageCount = () => Math.max(1, Math.ceil(listed.length / pageRows));
  const page = () => clamp(numbersAt(pageKey, 1)[0] ?? 1, 1, pageCount());
  /** @type {(number: number) => Changes} */
  const toPage = (number) => ({ [pageKey]: number > 1 ? String(number) : "" });

  function draw() {
    const first = isPrinting ? 0 : (page() - 1) * pageRows;
    const rows = listed.slice(first, first + (isPrinting ? MOST_PRINTED_ROWS : pageRows));
    const [wanted, before] = [selection?.get(), current];
    current = selection && (wanted !== undefined && (found.length === 0 || found.includes(wanted)) ? wanted : rows[0]);
    const hadFocus = body.contains(document.activeElement);
    // The selected row is on every page.
    const all = current === undefined || rows.includes(current) ? rows : listed.indexOf(current) < first ? [current, ...rows] : [...rows, current];
    if (isStale || all.length !== drawn.length || all.some((item, index) => item !== drawn[index])) {
      [drawn, isStale] = [all, false];
      body.replaceChildren();
      for (const item of drawn) body.append(element("tr", {}, ...columns.map((column) => element("td", { class: column.className ?? "" }, ...[column.show(item)].flat()))));
      fit();
    }
    cursor = current ?? (cursor !== undefined && drawn.includes(cursor) ? cursor : drawn[0]);
    mark();
    describePage(first, rows.length);
    if (hadFocus) body.rows[drawn.indexOf(cursor)]?.focus({ preventScroll: true });
    if (current !== before) onCurrent?.(current);
  }

  function mark() {
    drawn.forEach((item, index) => {
      const row = body.rows[index];
      row.tabIndex = item === cursor ? 0 : -1;
      if (selection) row.setAttribute("aria-selected", String(item === current));
      row.classList.toggle("related", Boolean(isRelated?.(item)));
    });
  }

  /** @type {(first: number, count: number) => void} */
  function describePage(first, count) {
    const search = found.length < items.length && `${found.length === 0 ? "None" : showWhole(found.length)} of ${counted(items.length, "row")} match the search. `;
    const range = count < listed.length && `Rows ${showWhole(first + 1)} to ${showWhole(first + count)} of ${showWhole(listed.length)}; Copy and CSV have all. `;
    /** @type {(text: string, step: number) => HTMLElement} */
    const turn = (text, step) => button(text, () => go(toPage(clamp(page() + step, 1, pageCount()))), { class: "quiet", "aria-label": `${text} rows of ${label}` });
    redraw(paging, search, range, range && turn("Previous", -1), range && turn("Next", 1));
  }

  /** A column that is cut would read as another number, so it goes whole. */
  function fit() {
    if (!scroller.clientWidth) return;
    const isWide = setting(`${id}.columns`) === "all";
    table.querySelectorAll(".unfit").forEach((cell) => cell.classList.remove("unfit"));
    let excess = table.offsetWidth - scroller.clientWidth;
    const places = [...columns.keys()].reverse().filter((place) => {
      const isLeftOut = excess > 0 && place > 0 && columns[place] !== order()[0] && columns[place].className !== "name";
      if (isLeftOut) excess -= headers[place].offsetWidth;
      return isLeftOut;
    });
    if (!isWide) for (const row of table.rows) for (const place of places) row.cells[place].classList.add("unfit");
    const titles = places.reverse().map((place) => columns[place].title);
    const toggle = button(isWide ? "Hide" : "Show", () => go({ [`${id}.columns`]: isWide ? "" : "all" }), { class: "quiet", "aria-label": `All columns of ${label}` });
    redraw(unfit, ...(titles.length > 0 ? [`${isWide ? "Scroll for" : "No room for"} ${titles.join(", ")}. `, toggle] : []));
  }

  /** Scrolls the table, and not the page. */
  function reveal() {
    const row = cursor === undefined ? undefined : body.rows[drawn.indexOf(cursor)];
    if (!row?.isConnected) return;
    row.style.position = "static";
    const head = table.tHead?.offsetHeight ?? 0;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, row.offsetTop + row.offsetHeight + 1 - scroller.clientHeight), row.offsetTop - head);
    row.style.position = "";
  }

  /** @type {(index: number, gesture?: string) => void} */
  function moveTo(index, gesture = id) {
    if (listed.length === 0) return;
    const place = clamp(index, 0, listed.length - 1);
    cursor = listed[place];
    go({ ...selection?.changes(cursor), ...toPage(Math.floor(place / pageRows) + 1) }, gesture);
    mark();
    reveal();
    const row = body.rows[drawn.indexOf(cursor)];
    row?.focus({ preventScroll: true });
    row?.scrollIntoView({ block: "nearest" });
  }

  /** @type {(rows: number) => () => void} */
  const step = (rows) => () => moveTo(listed.indexOf(/** @type {Item} */ (cursor)) + rows);
  /** @param {Item | undefined} item */
  function open(item) {
    if (item === undefined || !listed.includes(item)) return;
    moveTo(listed.indexOf(item), "");
    onOpen?.(item);
  }
  onKeys(body, { ArrowDown: step(1), ArrowUp: step(-1), PageDown: step(10), PageUp: step(-10), Home: step(-Infinity), End: step(Infinity), Enter: () => open(cursor) });
  body.addEventListener("click", ({ target }) => {
    const row = target instanceof Element && target.closest("tr");
    // A drag selects text.
    if (row && getSelection()?.isCollapsed) open(drawn[row.sectionRowIndex]);
  });

  /** @returns {Grid} */
  const grid = () => [columns.map(({ title, format }) => withUnit(title, format)), ...found.map((item) => columns.map(({ value }) => value(item)))];
  // With no text selected, the usual keys copy the table that has the focus.
  view.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "c" && (ctrlKey || metaKey) && getSelection()?.isCollapsed) copyGrid(grid());
  });

  follow(view, () => [setting(sortKey), setting("search"), isPrinting, ...dependsOn()], arrange);
  follow(view, () => [found, page(), selection?.get(), setting("timer"), setting("function")], draw);
  follow(view, () => [page(), setting(sortKey), setting("search")], () => view.isConnected && (scroller.scrollTop = 0));
  follow(view, () => [selection?.get()], reveal);
  follow(view, () => [setting(`${id}.columns`)], fit);
  onWidth(view, () => {
    fit();
    if (selection?.get() !== undefined) reveal();
  });
  return { view, tools: [copyButton(label, grid), csvButton(label, grid)] };
}

/** A table's card, a panel for its current row, and perhaps more below. @type {(table: HTMLElement, aside: HTMLElement, below?: HTMLElement) => HTMLElement} */
const tableWithPanel = (table, aside, below) => box("stacked", box("split", table, aside), below);

/** @type {<Item>(aside: HTMLElement, contents: (item: Item) => Child[]) => (item?: Item) => void} */
const shownIn = (aside, contents) => (item) => redraw(aside, ...(item === undefined ? [note("Nothing here matches the search.")] : contents(item)));
