// The top of the page: what went wrong, and the main figures.

/** @type {(view: View) => HTMLElement} */
function overview(view) {
  const tiles = view.metric.tiles.map(([label, figure, text, id]) => {
    const [subject, parts] = [view.subjects.get(id), [element("span", { class: "hint" }, label), element("b", {}, figure), element("span", { class: "hint" }, text)]];
    return subject ? button(parts, () => go(selecting(subject)), { class: "card tile", title: subject.name }) : box("card tile", ...parts);
  });
  return box("tiles", ...tiles);
}

/** @type {(run: Run) => HTMLElement[]} */
function warnings({ crashes, notices, part }) {
  const crashViews = crashes.map(({ heading, backtrace }, index) => {
    if (backtrace.length === 0) return element("p", { class: "notice crash" }, element("b", {}, heading));
    const frames = element("ol", {}, ...backtrace.map((frame) => element("li", {}, frame)));
    const view = element("details", { class: "notice crash" }, element("summary", {}, heading), frames);
    view.open = index === 0;
    return view;
  });
  const all = part ? [`This page has only ${part}.`, ...notices] : notices;
  return [...crashViews, ...all.map((notice) => element("p", { class: "notice" }, notice))];
}
