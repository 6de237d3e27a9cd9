// The flame graph, with callers on top. Frames too narrow to see are folded into one that zooms to them.

/**
 * @typedef {object} Frame
 * @property {"call" | "group" | "fold" | "elsewhere"} kind
 * @property {string} name
 * @property {string} key In the address. It follows from the path, so it holds for every metric.
 * @property {number} width
 * @property {Frame[]} children
 * @property {Frame} [parent]
 * @property {Subject} [subject]
 * @property {FlameRow} [row]
 */

const FRAME_HEIGHT = 22;
const NARROWEST_FRAME = 4;
/** Levels above and below the zoomed frame. */
const MOST_LEVELS = 200;

/** @type {(parentKey: string, text: string) => string} */
function frameKey(parentKey, text) {
  let hash = parseInt(parentKey, 36);
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193) ^ (hash >>> 15);
  return (hash >>> 0).toString(36);
}

/** The run's tree, the trees of what is called from several places, and every frame of both. @param {View} view */
function frameTrees(view) {
  /** @type {Frame[]} */
  const [run, shared] = ["all", "Called from several places"].map((name, index) => ({ kind: "group", name, key: `${index + 1}`, width: 0, children: [] }));
  const frames = [run, shared];
  /** @type {Frame[]} */
  const stack = [];
  for (const row of rowsOf(view.metric.flame.nodes)) {
    const [subject, parent] = [view.subjects.get(row.subject), stack[row.depth - 1] ?? (row.isShared ? shared : run)];
    const name = (row.name ?? (subject ? shortName(subject) : "")) + (row.isBlocked ? " (blocked)" : "");
    const key = frameKey(parent.key, `${row.name ?? row.subject} ${row.isBlocked}`);
    parent.children.push((stack[row.depth] = { kind: "call", name, key, width: row.width || 0, children: [], parent, subject, row }));
    frames.push(stack[row.depth]);
    if (row.depth === 0) parent.width += row.width || 0;
  }
  for (const { children } of frames) children.sort((a, b) => b.width - a.width);
  const root = run.children.length === 1 ? Object.assign(run.children[0], { parent: undefined }) : run;
  return { root, shared, frames: root === run ? frames : frames.slice(1) };
}

/** @type {(parent: Frame, from: number, to: number) => Frame} */
function foldOf(parent, from, to) {
  const children = parent.children.slice(from, to);
  const width = children.reduce((sum, child) => sum + child.width, 0);
  return { kind: "fold", name: `${showWhole(children.length)} more`, key: `${parent.key}-${from}-${to}`, width, children, parent };
}

/** @type {(view: View) => HTMLElement} */
function flameCard(view) {
  const { root, shared, frames } = frameTrees(view);
  const { frame: graph, drawn, repaint } = drawing({ class: "flame", role: "tree", "aria-label": "Flame graph" }, paint);
  const reset = button("Show all", () => zoomTo(root), { "aria-label": "Show all of the flame graph" });
  const finding = element("span");
  /** @type {{ frame: Frame, item: SVGElement, level: number, above?: Frame }[]} */
  let placed = [];
  let [zoomed, cursorKey] = [root, root.key];
  /** The frames that are selected or found, and those with one below them. @type {Set<Frame>[]} */
  let [holdsSelected, holdsFound] = [new Set(), new Set()];

  /** @type {(frame: Frame) => boolean} */
  const isSelected = ({ subject }) => subject !== undefined && (subject === view.selected() || subject === selectedTimer);
  /** @type {(frame: Frame) => boolean} */
  const isMatch = ({ subject, name, kind }) => kind === "call" && (subject ? isFound(subject) : matches(name));
  /** @type {Timer | undefined} */
  let selectedTimer;

  /** @type {(isWanted: (frame: Frame) => boolean) => Set<Frame>} */
  function withCallers(isWanted) {
    const all = new Set();
    for (const wanted of frames.filter(isWanted)) {
      for (let /** @type {Frame | undefined} */ frame = wanted; frame && !all.has(frame); frame = frame.parent) all.add(frame);
    }
    return all;
  }

  /** What is drawn below a frame, at `scale` pixels a unit. @type {(frame: Frame, scale: number, graphWidth: number, isLast: boolean) => Frame[]} */
  function below(frame, scale, graphWidth, isLast) {
    const owner = frame.kind === "fold" && frame.parent ? frame.parent : frame;
    if (frame.kind !== "call" && frame.kind !== "group" && frame !== zoomed) return [];
    const first = frame === owner ? 0 : owner.children.indexOf(frame.children[0]);
    const small = frame.children.findIndex((child) => isLast || (child.width * scale < NARROWEST_FRAME && frame.children.length + Number(frame !== zoomed) > 1));
    const shown = small < 0 ? [...frame.children] : frame.children.slice(0, small);
    // No fold is so wide that zooming to it would gain little.
    for (let [from, to, pixels] = [small, small, 0]; small >= 0 && to < frame.children.length; ) {
      pixels += frame.children[to++].width * scale;
      if (pixels < graphWidth / 8 && to < frame.children.length) continue;
      shown.push(foldOf(owner, first + from, first + to));
      [from, pixels] = [to, 0];
    }
    const missing = frame.children.reduce((left, child) => left - child.width, frame.width - (frame.row?.exclusive ?? frame.width));
    if (missing * scale >= 1 && shared.children.length > 0) {
      shown.push({ kind: "elsewhere", name: "its callees are further down", key: `${frame.key}-`, width: missing, children: [], parent: frame });
    }
    return shown;
  }

  /** @type {(frame: Frame, level: number, x: number, width: number, above?: Frame) => void} */
  function place(frame, level, x, width, above) {
    const isCaller = frame.kind === "call" && level < levelOfZoomed;
    const isHeld = (/** @type {Set<Frame>} */ set) => frame.kind === "fold" && frame.children.some((child) => set.has(child));
    const isPlain = frame.kind !== "call" || isCaller || !frame.subject || frame.row?.isShared || (holdsFound.size > 0 && !isMatch(frame));
    const classes = [frame.kind, isPlain && "plain", (isSelected(frame) || isHeld(holdsSelected)) && "selected", isHeld(holdsFound) && "found"];
    // Beside a width that says otherwise, the inclusive share would mislead.
    const isToScale = frame.row && Math.abs(frame.row.inclusive - frame.width) < 0.01 * frame.width;
    const figure = frame.row && isToScale && width > 130 ? showPercent(share(frame.row.inclusive, view.metric.total)) : "";
    const room = width - 10 - (figure ? textWidth(figure) + 8 : 0);
    const label = room < 14 ? "" : frame.kind === "elsewhere" && textWidth(frame.name) > room ? "↓" : fitted(frame.name, room);
    const y = level * FRAME_HEIGHT;
    const item = shape(
      "g",
      { class: classes.filter(Boolean).join(" "), role: "treeitem", tabindex: -1, "aria-label": frame.name, "aria-level": level + 1 },
      shape("rect", { x: x + 0.5, y: y + 1, width: Math.max(width - 1, 1), height: FRAME_HEIGHT - 1.5, rx: 3, style: isPlain || !frame.subject ? "" : `fill: ${view.colourOf(frame.subject)}` }),
      label && shape("text", { x: x + 5, y: y + FRAME_HEIGHT / 2 + 0.5 }, label, figure && shape("tspan", { dx: 8 }, figure)),
    );
    item.addEventListener("click", () => zoomTo(frame));
    item.addEventListener("mousemove", (event) => explain(frame, item, pointIn(item, event)[0]));
    placed.push({ frame, item, level, above });
  }

  let levelOfZoomed = 0;

  /** Returns the level after its last. @type {(top: Frame, level: number, whole: number, graphWidth: number, above?: Frame) => number} */
  function placeTree(top, level, whole, graphWidth, above) {
    const scale = share(graphWidth, whole);
    const pending = [{ frame: top, depth: 0, x: 0, width: graphWidth, above }];
    for (const { frame, depth, x, width, above } of pending) {
      place(frame, level + depth, x, width, above);
      let left = x;
      for (const child of below(frame, scale, graphWidth, depth >= MOST_LEVELS)) {
        const own = clamp(child.width * scale, NARROWEST_FRAME, width);
        pending.push({ frame: child, depth: depth + 1, x: Math.min(left, x + width - own), width: own, above: frame });
        left += own;
      }
    }
    return level + pending[pending.length - 1].depth + 1;
  }

  /** @type {(width: number) => [number, Child[]]} */
  function paint(width) {
    const hadFocus = drawn.contains(document.activeElement);
    /** @type {Frame[]} */
    const callers = [];
    for (let frame = zoomed.parent; frame && callers.length < MOST_LEVELS; frame = frame.parent) callers.unshift(frame);
    [placed, levelOfZoomed] = [[], callers.length];
    callers.forEach((frame, level) => place(frame, level, 0, width, callers[level - 1]));
    let levels = placeTree(zoomed, callers.length, zoomed.width, width, callers.at(-1));
    if (zoomed === root && shared.children.length > 0) levels = placeTree(shared, levels + 1, Math.max(root.width, shared.width), width, root);
    const cursor = placeOf(cursorKey) ?? placed[levelOfZoomed];
    cursorKey = cursor.frame.key;
    cursor.item.tabIndex = 0;
    if (hadFocus) queueMicrotask(() => placeOf(cursorKey)?.item.focus({ preventScroll: true }));
    return [levels * FRAME_HEIGHT + 1, placed.map(({ item }) => item)];
  }

  /** @param {string} key */
  const placeOf = (key) => placed.find(({ frame }) => frame.key === key);

  /** Above the frame, so that what it calls stays in sight. @type {(frame: Frame, item: Element, x: number) => void} */
  function explain({ kind, name, width, subject, row, children }, item, x) {
    const inclusive = row?.inclusive ?? width;
    /** @type {TooltipRow[]} */
    const rows = [[row ? "inclusive" : "together", `${view.format(inclusive)}, ${showPercent(share(inclusive, view.metric.total))}`]];
    if (row && !row.isShared) rows.push(["exclusive", view.format(row.exclusive)], [subject && isFunction(subject) ? "samples" : "calls", showWhole(row.count)]);
    if (kind === "fold") for (const child of children.slice(0, 3)) rows.push([child.name, view.format(child.width)]);
    const title = kind === "fold" ? `${counted(children.length, "frame")}, too small or too deep to draw here` : row?.name || !subject ? name : subject.name;
    showTooltip({ owner: item, x, y: 0, isAbove: true }, title, rows);
  }

  /** @param {Frame | undefined} frame */
  function moveTo(frame) {
    const target = frame && placeOf(frame.key);
    if (!target) return;
    placeOf(cursorKey)?.item.setAttribute("tabindex", "-1");
    cursorKey = target.frame.key;
    target.item.tabIndex = 0;
    target.item.focus();
    explain(target.frame, target.item, 0);
  }

  /** The tree that has a frame's callees: the one whose frames end its path. @type {(frame: Frame) => Frame | undefined} */
  function sharedTreeOf(frame) {
    let path = "";
    for (let /** @type {Frame | undefined} */ outer = frame; outer?.row; outer = outer.parent) path = ` => ${outer.row.name ?? outer.subject?.name}${path}`;
    return shared.children.find(({ name }) => path.endsWith(name.slice("…".length)));
  }

  /** @param {Frame} frame */
  function zoomTo(frame) {
    const target = frame.kind === "elsewhere" && frame.parent ? (sharedTreeOf(frame.parent) ?? shared) : frame;
    const isListed = target.subject && target !== root && (!isFunction(target.subject) || target.subject.isListed);
    go({ flame: target === root ? "" : target.key, ...(isListed && selecting(target.subject)) });
    moveTo(target);
  }

  /** @type {(step: number) => () => void} */
  const sideways = (step) => () => {
    const level = placed.filter((each) => each.level === placeOf(cursorKey)?.level);
    moveTo(level[level.findIndex(({ frame }) => frame.key === cursorKey) + step]?.frame);
  };
  /** From a leaf of the run's tree, it goes on to the trees below. */
  function down() {
    const isAboveShared = (placeOf(cursorKey)?.level ?? 0) < (placeOf(shared.key)?.level ?? 0);
    moveTo(placed.find(({ above }) => above?.key === cursorKey)?.frame ?? (isAboveShared ? shared : undefined));
  }
  const enter = () => zoomTo(placeOf(cursorKey)?.frame ?? root);
  onKeys(drawn, {
    ArrowUp: () => moveTo(placeOf(cursorKey)?.above),
    ArrowDown: down,
    ArrowLeft: sideways(-1),
    ArrowRight: sideways(1),
    Enter: enter,
    " ": enter,
    Escape: () => zoomTo(root),
  });
  graph.addEventListener("mouseleave", hideTooltip);
  graph.addEventListener("focusout", hideTooltip);

  follow(graph, () => [setting("flame"), view.selected(), setting("search")], () => {
    const [key, from, to] = setting("flame").split("-");
    const found = (key && frames.find((frame) => frame.key === key)) || root;
    zoomed = found.children[Number(from)] && Number(to) > Number(from) ? foldOf(found, Number(from), Number(to)) : found;
    selectedTimer = view.selectedTimer();
    holdsSelected = view.selected() ? withCallers(isSelected) : new Set();
    holdsFound = searchWords().length > 0 ? withCallers(isMatch) : new Set();
    finding.textContent = searchWords().length > 0 ? `The search finds ${counted(frames.filter(isMatch).length, "frame")}` : "Click or Enter zooms and selects; Esc shows all";
    reset.hidden = zoomed === root;
    repaint();
  });
  const isExclusive = frames.some(({ row }) => row && row.inclusive > row.width * 1.01);
  const caveat = [view.metric.flame.caveat, isExclusive && "A frame is as wide as its exclusive value and what is drawn below it."].filter(Boolean).join(" ");
  return card("Flame graph", finding, [reset, svgButton("flame graph", drawn)], box("scroller", graph), caveat && note(caveat));
}
