// Tables and charts as files, and on the clipboard.

/** The first row has the headings. @typedef {(string | number | undefined)[][]} Grid */

/** @type {(title: string, format?: Format) => string} */
const withUnit = (title, format) => (format?.unit ? `${title} (${format.unit})` : title);

/** @type {(grid: Grid, separator: string) => string} */
function delimited(grid, separator) {
  /** @param {string | number | undefined} value */
  function field(value) {
    if (typeof value !== "string") return value ?? "";
    // A leading apostrophe keeps a spreadsheet from taking the text for a formula.
    const text = /^([\t\r\n]|\s*[=+\-@])/.test(value) ? `'${value}` : value;
    return text.includes(separator) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }
  return grid.map((row) => `${row.map(field).join(separator)}\n`).join("");
}

/** @type {(title: string, ending: string, type: string, text: string) => void} */
function download(title, ending, type, text) {
  const name = `${data.run.title.split("/").pop()} ${title}`.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  const link = element("a", { href: URL.createObjectURL(new Blob([text], { type })), download: `${name}.${ending}` });
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

/** @type {(title: string, grid: () => Grid) => HTMLElement} */
const csvButton = (title, grid) =>
  button("CSV", () => download(title, "csv", "text/csv", delimited(grid(), ",")), { class: "quiet", "aria-label": `Download ${title} as CSV` });

/** `navigator.clipboard` is missing where a cluster serves the page without TLS. @type {(grid: Grid) => boolean} */
function copyGrid(grid) {
  /** @param {ClipboardEvent} event */
  function fill(event) {
    event.clipboardData?.setData("text/plain", delimited(grid, "\t"));
    event.preventDefault();
  }
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}

/** @type {(title: string, grid: () => Grid) => HTMLElement} */
function copyButton(title, grid) {
  function copy() {
    made.textContent = copyGrid(grid()) ? "Copied" : "Not copied";
    setTimeout(() => (made.textContent = "Copy"), 1500);
  }
  const made = button("Copy", copy, { class: "quiet", "aria-label": `Copy ${title}` });
  return made;
}

/** @typedef {{ name: string, colour: string }} LegendEntry */

/** The drawing as it looks now, with its legend, needing no style sheet. @type {(title: string, drawn: SVGSVGElement, legend: LegendEntry[]) => string} */
function standalone(title, drawn, legend) {
  const [MARGIN, LINE] = [12, 18];
  const { width, height } = drawn.viewBox.baseVal;
  const entries = legend.flatMap(({ name, colour }, index) => [
    shape("rect", { x: 0, y: height + 8 + index * LINE, width: 10, height: 10, style: `fill: ${colour}` }),
    shape("text", { x: 16, y: height + 13 + index * LINE }, name),
  ]);
  const whole = { x: -MARGIN, y: -MARGIN, width: width + 2 * MARGIN, height: height + 2 * MARGIN + legend.length * LINE };
  const copy = /** @type {SVGSVGElement} */ (drawn.cloneNode(true));
  copy.prepend(shape("rect", { ...whole, style: "fill: var(--card)" }));
  copy.append(...entries);
  copy.querySelector(".cursor")?.remove();
  // Only on the page does it have computed styles.
  drawn.after(copy);
  const shapes = [...copy.querySelectorAll("rect, path, text")];
  const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray"];
  const FONT = ["font-family", "font-size", "font-weight", "text-anchor", "dominant-baseline"];
  const styles = shapes.map((each) => {
    const style = getComputedStyle(each);
    return Object.fromEntries((each.tagName === "text" ? ["fill", ...FONT] : PAINT).map((name) => [name, style.getPropertyValue(name)]));
  });
  copy.remove();
  shapes.forEach((each, index) => filled(each, styles[index], []).removeAttribute("style"));
  const file = shape("svg", { viewBox: Object.values(whole).join(" "), width: whole.width, height: whole.height }, shape("title", {}, title));
  for (const child of [...copy.children]) file.append(child);
  // XML has no way to write most control characters.
  return new XMLSerializer().serializeToString(file).replace(/[\p{Cc}\ufffe\uffff]/gu, " ");
}

/** @type {(title: string, drawn: SVGSVGElement, legend?: () => LegendEntry[]) => HTMLElement} */
const svgButton = (title, drawn, legend = () => []) =>
  button("SVG", () => download(title, "svg", "image/svg+xml", standalone(title, drawn, legend())), { class: "quiet", "aria-label": `Download ${title} as SVG` });
