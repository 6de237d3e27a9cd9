// A trace's timeline: a lane for each thread, with its waits and the critical path.

const SHORTEST_VIEW = 10;

/** The profile's row of this name, with or without TAU's blanks. @type {(view: View) => (name: string) => Timer | undefined} */
function timerFinder(view) {
  const byName = new Map(view.timers.map((timer) => [timer.name.trimEnd(), timer]));
  return (name) => byName.get(name);
}

/** @type {(view: View, trace: Timeline) => HTMLElement} */
function timelineCard(view, trace) {
  const [lanes, timerNamed] = [trace.lanes.map(laneOf), timerFinder(view)];
  const whole = Math.max(1, trace.to - trace.from);
  const hasThreads = lanes.some(({ id }) => id[2] > 0);
  const names = lanes.map(({ id: [rank, context, thread] }) => [`rank ${rank}`, context && `process ${context}`, hasThreads && `thread ${thread}`].filter(Boolean).join(", "));
  const subjects = trace.subjects.map((subject) => ({ ...subject, row: timerNamed(subject.timer), colour: "" }));
  /** @type {Scale} */
  const scale = { start: 0, end: 1, left: 0, width: 1, top: 34, pitch: clamp(Math.floor(520 / lanes.length), 8, 38) };
  /** The cursor's lane, and how far across the view it is. */
  let [lane, across] = [0, 0.5];
  /** @type {{ across: number, start: number, pans: boolean } | undefined} */
  let drag;
  const label = "Timeline. Arrow keys move, plus and minus zoom, Escape shows all, Enter selects.";
  const { frame, drawn, repaint } = drawing({ class: "lanes", tabindex: 0, role: "application", "aria-label": label }, paint);
  const highlight = shape("rect", { class: "cursor outline", width: 0, height: 0 });
  const reset = button("Show all", () => go({ time: "" }), { "aria-label": "Show all of the timeline" });
  const [legend, merging] = [box("legend"), note()];
  /** @type {LegendEntry[]} */
  let entries = [];

  const span = () => scale.end - scale.start;
  /** @type {(fraction: number) => number} */
  const timeAt = (fraction) => scale.start + fraction * span();

  /** @type {(width: number) => [number, Child[]]} */
  function paint(width) {
    scale.left = Math.min(width / 3, Math.max(...names.map(textWidth)) + 12);
    scale.width = width - scale.left - 10;
    const [bottom, every] = [scale.top + lanes.length * scale.pitch, Math.ceil(14 / scale.pitch)];
    const all = { ...scale, start: trace.from, end: trace.from + whole };
    const [first, last] = [scale.start, scale.end].map((time) => pixelOf(all, time));
    const grain = Math.max(...lanes.map((each) => each.grain));
    merging.hidden = grain === 0;
    merging.textContent = `Calls and waits shorter than ${showTime(grain)} are merged, dotted below, and drawn by their shares of the time.`;
    if (span() < whole) merging.textContent += ` For more detail here: tauprof html --from ${scale.start}us --to ${scale.end}us`;
    const shapes = [
      shape("rect", { class: "grid", x: scale.left, y: 2, width: scale.width, height: 4 }),
      shape("rect", { x: first, y: 2, width: Math.max(2, last - first), height: 4, style: "fill: var(--accent)" }),
      ...timeAxis(scale, bottom),
      ...names.map((name, index) => index % every === 0 && shape("text", { class: "end", x: scale.left - 8, y: scale.top + (index + 0.5) * scale.pitch }, fitted(name, scale.left - 8))),
      ...paintLanes(lanes, scale, subjects),
    ];
    return [bottom + 4, [...shapes, highlight]];
  }

  /** @type {(start: number, length: number, gesture?: string) => void} */
  function show(start, length, gesture) {
    const kept = clamp(Math.round(length), Math.min(SHORTEST_VIEW, whole), whole);
    const first = clamp(Math.round(start), trace.from, trace.from + whole - kept);
    go({ time: kept === whole ? "" : `${first}-${first + kept}` }, gesture);
  }

  /** The place of the block under the cursor. @type {(blocks: Columns<Block>) => number | undefined} */
  const under = (blocks) => blocksWithin(blocks, Math.floor(timeAt(across)), Math.floor(timeAt(across)) + 1).at(-1);

  /** @type {(toLane: number, toAcross: number) => void} */
  function point(toLane, toAcross) {
    [lane, across] = [clamp(toLane, 0, lanes.length - 1), clamp(toAcross, 0, 0.9999)];
    const [x, y] = [scale.left + across * scale.width, scale.top + lane * scale.pitch];
    const other = drag && !drag.pans ? scale.left + drag.across * scale.width : undefined;
    filled(highlight, other === undefined ? { x, y, width: 1, height: scale.pitch } : { x: Math.min(x, other), y: scale.top, width: Math.abs(x - other), height: lanes.length * scale.pitch }, []);
    const { blocks, waits, path } = lanes[lane];
    const [block, wait, stay] = [blocks, waits, path].map(under);
    /** @type {TooltipRow[]} */
    const rows = [];
    if (block !== undefined) {
      const { label, colour } = subjects[blocks.subject[block]];
      const [length, pieces] = [showTime(blocks.length[block]), blocks.pieces[block]];
      if (pieces === 1) rows.push([label, length, colour]);
      else rows.push([`${showWhole(pieces)} pieces merged, much of it ${label}`, length, colour], ["in MPI", showTime(blocks.marked[block]), MPI_COLOUR]);
    }
    if (wait !== undefined) {
      const what = `${trace.patterns[waits.pattern[wait]]}, for rank ${waits.rank[wait]}`;
      rows.push([waits.pieces[wait] === 1 ? `waits: ${what}` : `${counted(waits.pieces[wait], "wait")}, chiefly ${what}`, showTime(waits.marked[wait]), WAIT_COLOUR]);
    }
    if (stay !== undefined) rows.push([path.marked[stay] < path.length[stay] ? "partly on the critical path" : "on the critical path", showTime(path.marked[stay]), PATH_COLOUR]);
    showTooltip({ owner: drawn, x, y }, `${names[lane]} at ${resolving(showTime, scale.end, span() / 100)(Math.floor(timeAt(across)))}`, rows);
  }

  function leave() {
    drag = undefined;
    highlight.setAttribute("width", "0");
    hideTooltip();
  }

  /** The time under the cursor stays there. @param {number} factor */
  function zoom(factor) {
    const length = clamp((factor > 1 ? Math.ceil : Math.floor)(span() * factor), Math.min(SHORTEST_VIEW, whole), whole);
    show(timeAt(across) - across * length, length, "time");
    point(lane, across);
  }
  /** At an edge, the view moves instead. @type {(step: number) => () => void} */
  const move = (step) => () => {
    if (across + step < 0 || across + step > 1) show(scale.start + Math.sign(step) * Math.max(1, Math.abs(step) * span()), span(), "time");
    point(lane, across + step < 0 || across + step > 1 ? across : across + step);
  };
  function pick() {
    const block = under(lanes[lane].blocks);
    const row = block === undefined ? undefined : subjects[lanes[lane].blocks.subject[block]].row;
    go(selecting(row === view.selected() ? undefined : row));
  }
  /** @type {(event: MouseEvent) => [lane: number, across: number]} */
  function placeOf(event) {
    const [x, y] = pointIn(drawn, event);
    return [Math.floor((y - scale.top) / scale.pitch), clamp((x - scale.left) / scale.width, 0, 1)];
  }

  onKeys(drawn, {
    ArrowUp: () => point(lane - 1, across),
    ArrowDown: () => point(lane + 1, across),
    ArrowLeft: move(-0.05),
    ArrowRight: move(0.05),
    PageUp: move(-1),
    PageDown: move(1),
    Home: () => (show(trace.from, span()), point(lane, 0)),
    End: () => (show(trace.to, span()), point(lane, 1)),
    Enter: pick,
    "+": () => zoom(1 / 4),
    "=": () => zoom(1 / 4),
    "-": () => zoom(4),
    Escape: () => go({ time: "" }),
  });
  // The lanes may be taller than the window.
  drawn.addEventListener("keydown", (event) => event.defaultPrevented && highlight.scrollIntoView({ block: "nearest" }));
  drawn.addEventListener("mousedown", (event) => {
    const [toLane, toAcross] = placeOf(event);
    if (event.button === 0) drag = { across: toAcross, start: scale.start, pans: event.shiftKey || toLane < 0 };
  });
  drawn.addEventListener("mousemove", (event) => {
    if (drag?.pans) show(drag.start + (drag.across - placeOf(event)[1]) * span(), span(), "time");
    point(...placeOf(event));
  });
  drawn.addEventListener("mouseup", () => {
    const ended = drag;
    leave();
    if (!ended || ended.pans) return;
    const dragged = Math.abs(across - ended.across);
    if (dragged * scale.width < 4) pick();
    else show(timeAt(Math.min(across, ended.across)), dragged * span());
  });
  // The wheel alone scrolls the page. A pinch comes as a turn of it with Control.
  drawn.addEventListener("wheel", (event) => {
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX : 0;
    if (!(event.ctrlKey || event.metaKey || sideways)) return;
    event.preventDefault();
    point(...placeOf(event));
    if (sideways) show(scale.start + (sideways / scale.width) * span(), span(), "time");
    else zoom(2 ** clamp(event.deltaY / 100, -1, 1));
  });
  drawn.addEventListener("focus", () => point(lane, across));
  drawn.addEventListener("mouseleave", leave);
  drawn.addEventListener("blur", leave);

  follow(frame, () => [view.selected()], () => {
    for (const subject of subjects) {
      const isSelected = subject.row !== undefined && [subject.row.id, view.sites.find(({ row }) => row === subject.row?.id)?.timer].includes(view.selected()?.id ?? -1);
      subject.colour = isSelected ? SELECTED_COLOUR : subject.isMpi ? MPI_COLOUR : subject.row ? view.colourOf(subject.row) : "var(--itself)";
    }
    const named = subjects.filter(({ colour }) => PALETTE.includes(colour) || colour === SELECTED_COLOUR).slice(0, PALETTE.length);
    const ofMpi = [{ name: "MPI", colour: MPI_COLOUR }, { name: "waiting for another rank", colour: WAIT_COLOUR }, { name: "critical path", colour: PATH_COLOUR }];
    entries = [...named.map(({ label, colour }) => ({ name: fitted(label, 260), colour })), ...(data.waits ? ofMpi : [])];
    redraw(legend, ...entries.map(({ name, colour }) => element("span", {}, swatch(colour), name)));
    repaint();
  });
  follow(frame, () => [setting("time")], () => {
    const [start = trace.from, end = trace.from + whole] = numbersAt("time", 2);
    scale.start = clamp(start, trace.from, trace.from + whole - 1);
    scale.end = clamp(end, scale.start + 1, trace.from + whole);
    if (document.activeElement === reset) drawn.focus();
    reset.hidden = span() === whole;
    repaint();
  });
  const leftOut = trace.leftOut > 0 && note(`Left out: ${counted(trace.leftOut, "more thread")}. tauprof html --rank and --thread choose others.`);
  const hint = inWallClock(view, "Drag or Ctrl+wheel to zoom; drag the axis or Shift+drag to move");
  return card("Timeline", hint, [reset, svgButton("timeline", drawn, () => entries)], leftOut, frame, legend, merging);
}
