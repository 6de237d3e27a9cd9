// Elements, numbers, colours and the tooltip. A profile's text only ever becomes text nodes.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {(value: number) => string} Format */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @type {(className: string, ...children: Child[]) => HTMLDivElement} */
const box = (className, ...children) => element("div", { class: className }, ...children);

/** @type {(text: string, action: () => void) => HTMLButtonElement} */
function button(text, action) {
  const made = element("button", { type: "button" }, text);
  made.addEventListener("click", action);
  return made;
}

/** @type {(label: string, options: string[], chosen: number, onChange: (index: number) => void) => HTMLSelectElement} */
function choice(label, options, chosen, onChange) {
  const made = element("select", { "aria-label": label }, ...options.map((text) => element("option", {}, text)));
  made.selectedIndex = chosen;
  made.addEventListener("change", () => onChange(made.selectedIndex));
  return made;
}

/** @type {(title: string, hint: string, tools: Child[], ...children: Child[]) => HTMLElement} */
function card(title, hint, tools, ...children) {
  const heading = box("heading", element("h2", {}, title), element("span", { class: "hint" }, hint), ...tools);
  return element("section", { class: "card", "aria-label": title }, heading, ...children);
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @type {(steps: [size: number, unit: string][]) => Format} */
const inUnits = (steps) => (value) => {
  if (!Number.isFinite(value)) return "n/a";
  if (value === 0) return "0";
  const [size, unit] = steps.find((step) => Math.abs(value) / step[0] < 999.5) ?? steps[steps.length - 1];
  const scaled = value / size;
  return (Math.abs(scaled) < 0.001 ? scaled.toExponential(2) : scaled.toPrecision(3)) + unit;
};

const showTime = inUnits([[1e-3, " ns"], [1, " µs"], [1e3, " ms"], [1e6, " s"], [60e6, " min"], [3600e6, " h"]]);
const showBytes = inUnits([[1, " B"], [1e3, " kB"], [1e6, " MB"], [1e9, " GB"], [1e12, " TB"], [1e15, " PB"]]);
const showScaled = inUnits([[1, ""], [1e3, "k"], [1e6, "M"], [1e9, "G"], [1e12, "T"], [1e15, "P"]]);
const GROUPED = new Intl.NumberFormat("en-US");
/** @type {Format} */
const showWhole = (value) => GROUPED.format(value);
/** @type {Format} */
const showCount = (value) => (Number.isInteger(value) && Math.abs(value) < 1e5 ? showWhole(value) : showScaled(value));
/** @type {Format} */
const showPercent = (fraction) => `${(100 * fraction).toFixed(1)}%`;
/** @type {(part: number, whole: number) => number} */
const share = (part, whole) => (whole ? part / whole : 0);

/** @type {(packed: string) => Float32Array} */
function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Float32Array(bytes.buffer);
}

/** The hottest timers get these, in order. Dark text is legible on each. */
const PALETTE = ["#6ea8fe", "#ffa861", "#5fd0b1", "#f58aa8", "#b79cf7", "#f2d05e", "#63cdea", "#a5d36f", "#d9a48b"];
const OTHER_COLOUR = "#b6bfcc";

/** @type {(name: string) => string} */
function mutedColour(name) {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
  return `hsl(${200 + (hash % 50)} 28% ${76 + (hash % 9)}%)`;
}

/** @type {(colour: string) => HTMLElement} */
function swatch(colour) {
  const made = element("i", { class: "swatch" });
  made.style.background = colour;
  return made;
}

/** @type {(name: string) => string} */
const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** Screen readers read it out as the keyboard moves over a chart. */
const tooltip = element("div", { id: "tooltip", role: "status", hidden: "" });

/** @typedef {[label: string, value: string, colour?: string]} TooltipRow */

/** @type {(x: number, y: number, title: string, rows: TooltipRow[]) => void} */
function showTooltip(x, y, title, rows) {
  const lines = rows.map(([label, value, colour]) =>
    box("line", colour && swatch(colour), element("span", {}, label), element("b", {}, value)),
  );
  tooltip.replaceChildren(element("strong", {}, title), ...lines);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(4, x + width + 30 > innerWidth ? x - width - 14 : x + 14)}px`;
  tooltip.style.top = `${clamp(y + 14, 4, innerHeight - height - 4)}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
}

/**
 * A canvas that the keyboard can reach, and that is painted anew when its size changes.
 * @param {string} label
 * @param {(pen: CanvasRenderingContext2D, width: number, height: number) => void} paint
 * @returns {[canvas: HTMLCanvasElement, repaint: () => void]}
 */
function liveCanvas(label, paint) {
  const canvas = element("canvas", { tabindex: "0", role: "application", "aria-label": label });
  const repaint = () => {
    const { clientWidth: width, clientHeight: height } = canvas;
    const pen = canvas.getContext("2d");
    if (!pen || !width) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    paint(pen, width, height);
  };
  new ResizeObserver(repaint).observe(canvas);
  return [canvas, repaint];
}

/** @type {(target: HTMLElement, actions: Record<string, (() => void) | undefined>) => void} */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
