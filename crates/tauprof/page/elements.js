// Elements, keys and the tooltip. A profile's text only ever becomes text nodes.

/** @typedef {Node | string | false | 0 | null | undefined} Child */

/** In a name, these would turn round what follows, and 12 would read 21. */
const OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;

/** @type {<Made extends Element>(made: Made, attributes: Record<string, string | number>, children: Child[]) => Made} */
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  for (const child of children) if (child) made.append(typeof child === "string" ? child.replace(OVERRIDES, " ") : child);
  return made;
}

/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes?: Record<string, string | number>, ...children: Child[]) => HTMLElementTagNameMap[Tag]} */
const element = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {(className: string, ...children: Child[]) => HTMLDivElement} */
const box = (className, ...children) => element("div", { class: className }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
const note = (...children) => element("p", { class: "hint" }, ...children);

/** @type {(content: Child | Child[], action: () => void, attributes?: Record<string, string>) => HTMLButtonElement} */
function button(content, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, ...[content].flat());
  made.addEventListener("click", action);
  return made;
}

/** @type {(title: string, hint: Child, tools: Child[], ...children: Child[]) => HTMLElement} */
function card(title, hint, tools, ...children) {
  const heading = box("heading", element("h2", {}, title), element("span", { class: "hint" }, hint), box("tools", ...tools));
  return element("section", { class: "card", "aria-label": title }, heading, ...children);
}

/** @type {(label: string) => HTMLElement} */
const panel = (label) => element("aside", { class: "card", "aria-label": label });

/** @type {(title: string, ...tools: Child[]) => HTMLElement} */
const subheading = (title, ...tools) => box("heading", element("h3", {}, title), box("tools", ...tools));

/** @type {(figures: [label: string, value: string][]) => HTMLElement} */
function figureList(figures) {
  const entries = figures.map(([label, value]) => box("", element("dt", {}, label), element("dd", {}, value)));
  return element("dl", { class: "figures" }, ...entries);
}

/** A name's file and line, in either spelling. */
const PLACE = / \[(?:\{.*\}|[^\] ]*\.[^\] ]*)\]/;

/** @type {(name: string) => Child[]} */
function withFaintPlace(name) {
  const found = PLACE.exec(name);
  return found ? [name.slice(0, found.index), element("span", { class: "hint" }, found[0]), name.slice(found.index + found[0].length)] : [name];
}

/** @type {(caveats: Caveat[] | null) => Child[]} */
const marks = (caveats) => (caveats ?? []).flatMap(([word, meaning]) => [" ", element("mark", { title: meaning }, word)]);

/** @type {(caveats: Caveat[] | null) => HTMLElement[]} */
const explanations = (caveats) => (caveats ?? []).map(([word, meaning]) => note(element("mark", {}, word), ` ${meaning}`));

/**
 * Replaces the children. The focus goes to the new control of the same label, or else stays near.
 * @type {(parent: HTMLElement, ...children: Child[]) => void}
 */
function redraw(parent, ...children) {
  const label = parent.contains(document.activeElement) ? document.activeElement?.getAttribute("aria-label") : undefined;
  parent.replaceChildren();
  filled(parent, {}, children);
  if (label === undefined) return;
  const same = [...parent.querySelectorAll("button, select, svg")].find((control) => label && control.getAttribute("aria-label") === label);
  parent.tabIndex = -1;
  /** @type {HTMLElement} */ (same ?? parent).focus({ preventScroll: true });
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @type {(target: HTMLElement | SVGElement, actions: Record<string, (() => void) | undefined>) => void} */
function onKeys(target, actions) {
  /** @type {HTMLElement} */ (target).addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

/** Screen readers read it out as the keyboard moves over a chart. */
const tooltip = element("div", { id: "tooltip", role: "status", hidden: "" });

/** @typedef {[label: string, value: string, colour?: string]} TooltipRow */
/** A point of an element. @typedef {{ owner: Element, x: number, y: number, isAbove?: boolean }} Anchor */

/** @type {Anchor | undefined} */
let tooltipAnchor;

/** @type {(anchor: Anchor, title: string, rows: TooltipRow[]) => void} */
function showTooltip(anchor, title, rows) {
  const lines = rows.map(([label, value, colour]) => box("line", colour && swatch(colour), element("span", {}, label), element("b", {}, value)));
  tooltip.replaceChildren(element("strong", {}, title), ...lines);
  tooltipAnchor = anchor;
  placeTooltip();
}

function hideTooltip() {
  tooltipAnchor = undefined;
  placeTooltip();
}

/** It moves with its point, and leaves the screen with it. */
function placeTooltip() {
  tooltip.hidden = true;
  if (!tooltipAnchor?.owner.isConnected) return;
  const area = tooltipAnchor.owner.getBoundingClientRect();
  const [x, y] = [area.left + tooltipAnchor.x, area.top + tooltipAnchor.y];
  tooltip.hidden = y < 0 || y > innerHeight;
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(4, x + width + 30 > innerWidth ? x - width - 14 : x + 14)}px`;
  tooltip.style.top = `${clamp(tooltipAnchor.isAbove ? y - height - 4 : y + 14, 4, innerHeight - height - 4)}px`;
}
