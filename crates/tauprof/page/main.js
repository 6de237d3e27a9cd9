// Puts the page together, for one metric at a time.

/** Those that the run has data for, each with its link's text. @type {(view: View) => [string, HTMLElement][]} */
function sectionsOf(view) {
  const { metric } = view;
  const [timers, sampled] = [timersSection(view), data.sampled && functionsSection(view, data.sampled)];
  const events = rowsOf(data.events.rows);
  const sections = {
    "Flame graph": flameCard(view),
    ...(data.run.hasTimedFunctions ? { Timers: timers, Functions: sampled } : { Functions: sampled, Timers: timers }),
    Ranks: metric.byThread && threadsSection(view, metric.byThread),
    Phases: metric.phases && stacksCard(view, "Phases", "phase", "In order of first entry, summed over threads; inner phases stand apart", metric.phases),
    Snapshots: metric.snapshots && stacksCard(view, "Snapshots", "snapshot", "What ran since the one before, summed over threads", metric.snapshots),
    Timeline: data.timeline && timelineCard(view, data.timeline),
    Waits: data.waits && waitsSection(view, data.waits),
    "Call sites": view.sites.length > 0 && sitesSection(view),
    Communication: data.matrix && matrixSection(data.matrix),
    OpenMP: data.openmp && openMpCard(view, data.openmp),
    "I/O": data.io && ioSection(view, data.io),
    Heap: data.heap && box("stacked", ...data.heap.map((moment, place) => holdersSection(view, moment, place))),
    Events: events.length > 0 && eventsSection(view, events),
    Metadata: data.metadata.length > 0 && metadataCard(data.metadata),
  };
  return Object.entries(sections).flatMap(([title, section]) => (section ? [[title, section]] : []));
}

/** @type {(title: string, section: HTMLElement) => HTMLElement} */
function linkTo(title, section) {
  const link = element("a", {}, title);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ at: section.id });
    section.scrollIntoView();
    amend({});
    section.focus({ preventScroll: true });
  });
  follow(link, () => [address], () => {
    link.href = `#${addressWith({ at: section.id })}`;
    link.setAttribute("aria-current", String(setting("at") === section.id));
  });
  return link;
}

/** @type {(view: View) => HTMLElement} */
function selectionChip(view) {
  const chip = box("chip");
  follow(chip, () => [view.selected()], () => {
    const subject = view.selected();
    chip.hidden = !subject;
    if (!subject) return;
    const site = view.sites.find(({ row }) => row === subject.id);
    const show = () => document.getElementById(site ? "call-sites" : isFunction(subject) ? "functions" : "timers")?.scrollIntoView();
    const name = fitted(site ? `${site.call} in ${site.place}` : shortName(subject), 230);
    redraw(chip, button([swatch(view.colourOf(subject)), name], show, { title: subject.name }), button("×", () => go(selecting()), { "aria-label": "End the selection" }));
  });
  return chip;
}

/** @type {(main: HTMLElement) => HTMLElement} */
function searchField(main) {
  const field = element("input", { type: "search", placeholder: "Search (press /)", "aria-label": "Search every part" });
  field.addEventListener("input", () => go({ search: field.value, ...firstPages() }, "search"));
  follow(field, () => [setting("search")], () => field.value !== setting("search") && (field.value = setting("search")));
  /** To the first row that is found: in the part that is in view, or else anywhere. */
  function enter() {
    const FOUND = ".searched tbody tr[tabindex='0']";
    const row = document.getElementById(setting("at"))?.querySelector(FOUND) ?? main.querySelector(FOUND);
    if (row instanceof HTMLElement) row.click();
  }
  onKeys(field, { ArrowDown: enter, Enter: enter });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    field.select();
    field.focus();
  });
  return field;
}

/** The address names the part that is in view, and the history has the very place. @type {(header: HTMLElement, main: HTMLElement) => void} */
function keepPlace(header, main) {
  const covered = () => (getComputedStyle(header).position === "sticky" ? header.offsetHeight : 0) + 10;
  function notePlace() {
    const sections = [...main.querySelectorAll(":scope > [id]")];
    const named = document.getElementById(setting("at"))?.getBoundingClientRect();
    // The last parts cannot reach the top.
    const isNamedAtEnd = named && named.top >= 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
    const section = sections.find((it) => it.getBoundingClientRect().bottom > covered() + 80);
    amend(isNamedAtEnd ? {} : { at: scrollY > 0 ? (section?.id ?? "") : "" });
  }
  function returnToPlace() {
    if (typeof history.state?.scrollY === "number") scrollTo(0, history.state.scrollY);
    else (document.getElementById(setting("at")) ?? document.body).scrollIntoView();
  }
  /** Charts have their heights once they have been drawn. */
  const whenDrawn = () => requestAnimationFrame(() => setTimeout(returnToPlace));
  let resting = 0;
  history.scrollRestoration = "manual";
  addEventListener("scroll", placeTooltip, { capture: true });
  addEventListener("scroll", () => {
    clearTimeout(resting);
    resting = setTimeout(notePlace, 150);
  });
  addEventListener("popstate", () => {
    clearTimeout(resting);
    readAddress();
    whenDrawn();
  });
  new ResizeObserver(() => (document.documentElement.style.scrollPaddingTop = `${covered()}px`)).observe(header);
  whenDrawn();
}

function start() {
  const { run } = data;
  const [links, chipHolder, main] = [element("nav", { "aria-label": "Parts" }), box("holder"), element("main")];
  const names = data.metrics.map(({ name }) => name);
  const metrics = names.length > 1 && choice("Metric", names, () => chosenMetric().name, (metric) => ({ metric: metric === usualMetric.name ? "" : metric }));
  const title = box("title", element("h1", {}, run.title), element("span", { class: "hint" }, run.facts.join(" · ")));
  const header = element("header", {}, title, box("controls", chipHolder, metrics, searchField(main)), links);
  document.title = `${run.title} · tauprof`;
  document.body.append(header, main, tooltip);

  follow(main, () => [chosenMetric()], () => {
    const view = viewOf(chosenMetric());
    const sections = sectionsOf(view);
    for (const [name, section] of sections) filled(section, { id: name.toLowerCase().replace(" ", "-").replace("/", ""), tabindex: -1 }, []);
    // Until the charts are drawn the page is shorter, and the window would jump.
    main.style.minHeight = `${main.offsetHeight}px`;
    redraw(main, ...warnings(run), data.diagnosis && diagnosisCard(view, data.diagnosis), overview(view), ...sections.map(([, section]) => section));
    requestAnimationFrame(() => setTimeout(() => (main.style.minHeight = "")));
    redraw(links, ...sections.map(([name, section]) => linkTo(name, section)));
    redraw(chipHolder, selectionChip(view));
  });
  keepPlace(header, main);

  /** @param {boolean} isOn */
  function setPrinting(isOn) {
    isPrinting = isOn;
    refresh();
  }
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  matchMedia("print").addEventListener("change", (event) => setPrinting(event.matches));
}

start();
