// The flame graph, with callers on top. Only frames wide enough to see become elements.

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {Timer} [timer]
 * @property {number} weight
 * @property {number} exclusive
 * @property {number} calls
 * @property {number | null} [samples]
 * @property {Frame} [parent]
 * @property {Frame[]} children
 */

const FRAME_HEIGHT = 22;
const NARROWEST_FRAME = 0.001;

/** @type {(view: View) => Frame} */
function frameTree({ data, metric }) {
  const timers = new Map(data.timers.map((timer) => [timer.id, timer]));
  /** @type {Frame} */
  const all = { name: "all", weight: 0, exclusive: 0, calls: 0, children: [] };
  const stack = [all];
  for (const [key, depth, weight, exclusive, calls, samples] of metric.flame.nodes) {
    const [timer, parent] = [typeof key === "number" ? timers.get(key) : undefined, stack[depth]];
    stack[depth + 1] = { name: timer?.name ?? String(key), timer, weight, exclusive, calls, samples, parent, children: [] };
    parent.children.push(stack[depth + 1]);
    if (depth === 0) all.weight += weight;
  }
  if (all.children.length !== 1) return all;
  return Object.assign(all.children[0], { parent: undefined });
}

/** @type {(view: View, onSelect: (timer: Timer) => void) => HTMLElement} */
function flameCard(view, onSelect) {
  const root = frameTree(view);
  const graph = element("div", { class: "flame", role: "tree", "aria-label": "Flame graph" });
  const reset = button("Show all", () => zoomTo(root));
  /** @type {Map<Frame, HTMLElement>} */
  const drawn = new Map();
  let [zoomed, current] = [root, root];

  /** @type {(frame: Frame, x: number, y: number) => void} */
  function explain(frame, x, y) {
    showTooltip(x, y, frame.name, [
      ["share of the run", showPercent(share(frame.weight, root.weight))],
      ["with what is below", view.format(frame.weight)],
      ["exclusive", view.format(frame.exclusive)],
      typeof frame.samples === "number" ? ["samples", showWhole(frame.samples)] : ["calls", showWhole(frame.calls)],
    ]);
  }

  /** @type {(frame: Frame, depth: number, left: number, width: number) => HTMLElement} */
  function place(frame, depth, left, width) {
    const label = width > 0.02 && frame.name.replace(/ \[\{.*\}\]/, "");
    const figure = width > 0.1 && element("small", {}, showPercent(share(frame.weight, root.weight)));
    const made = element("div", { role: "treeitem", tabindex: "-1", "aria-label": frame.name, "aria-level": `${depth + 1}` }, label, figure);
    Object.assign(made.style, {
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      top: `${depth * FRAME_HEIGHT}px`,
      background: view.colourOf(frame.name),
    });
    made.addEventListener("click", () => zoomTo(frame));
    made.addEventListener("mousemove", (event) => explain(frame, event.clientX, event.clientY));
    drawn.set(frame, made);
    return made;
  }

  function draw() {
    drawn.clear();
    const callers = [];
    for (let frame = zoomed.parent; frame; frame = frame.parent) callers.push(frame);
    callers.reverse().forEach((frame, depth) => place(frame, depth, 0, 1).classList.add("caller"));
    const pending = [{ frame: zoomed, depth: callers.length, left: 0, width: 1 }];
    for (let { frame, depth, left, width } of pending) {
      place(frame, depth, left, width);
      for (const child of frame.children) {
        width = share(child.weight, zoomed.weight);
        if (width >= NARROWEST_FRAME) pending.push({ frame: child, depth: depth + 1, left, width });
        left += width;
      }
    }
    graph.replaceChildren();
    drawn.forEach((made) => graph.append(made));
    graph.style.height = `${(pending[pending.length - 1].depth + 1) * FRAME_HEIGHT}px`;
    reset.hidden = zoomed === root;
    drawn.get(current)?.setAttribute("tabindex", "0");
  }

  /** @param {Frame | undefined} frame */
  function moveTo(frame) {
    const made = frame && drawn.get(frame);
    if (!frame || !made) return;
    drawn.get(current)?.setAttribute("tabindex", "-1");
    current = frame;
    made.tabIndex = 0;
    made.focus();
    const area = made.getBoundingClientRect();
    explain(frame, area.left, area.bottom - 10);
  }

  /** @param {Frame} frame */
  function zoomTo(frame) {
    zoomed = current = frame;
    draw();
    moveTo(frame);
    if (frame.timer && frame !== root) onSelect(frame.timer);
  }

  /** @type {(step: number) => () => void} */
  const sideways = (step) => () => {
    const level = [...drawn].filter(([, made]) => made.ariaLevel === drawn.get(current)?.ariaLevel).map(([frame]) => frame);
    moveTo(level[level.indexOf(current) + step]);
  };
  onKeys(graph, {
    ArrowUp: () => moveTo(current.parent),
    ArrowDown: () => moveTo(current.children.find((child) => drawn.has(child))),
    ArrowLeft: sideways(-1),
    ArrowRight: sideways(1),
    Enter: () => zoomTo(current),
    " ": () => zoomTo(current),
    Escape: () => zoomTo(root),
  });
  graph.addEventListener("mouseleave", hideTooltip);
  graph.addEventListener("focusout", hideTooltip);
  draw();
  const { caveat } = view.metric.flame;
  return card("Flame graph", "Click or Enter zooms, arrows move, Esc shows all", [reset], box("scroller", graph), caveat && element("p", { class: "hint" }, caveat));
}
