// Puts the page together, for one metric at a time.

/**
 * @typedef {object} View
 * @property {Data} data
 * @property {Metric} metric
 * @property {Format} format
 * @property {Timer[]} hottest The timers that add up to the run, by exclusive value.
 * @property {(timer: Timer) => Timer["values"][number]} valuesOf
 * @property {(name: string) => string} colourOf
 */

/** @type {(data: Data, place: number) => View} */
function viewOf(data, place) {
  const metric = data.metrics[place];
  /** @param {Timer} timer */
  const valuesOf = (timer) => timer.values[place];
  const hottest = data.timers.filter((timer) => !timer.isDetail).sort((a, b) => valuesOf(b).exclusive - valuesOf(a).exclusive);
  const colours = new Map(hottest.slice(0, PALETTE.length).map((timer, rank) => [timer.name, PALETTE[rank]]));
  // Functions take the colours from the other end, so that the hottest of each kind differ.
  metric.sampled?.functions.slice(0, PALETTE.length).forEach(({ name, own }, rank) => {
    if (own > 0 && !colours.has(name)) colours.set(name, PALETTE[PALETTE.length - 1 - rank]);
  });
  const format = metric.isTime ? showTime : showCount;
  return { data, metric, format, hottest, valuesOf, colourOf: (name) => colours.get(name) ?? mutedColour(name) };
}

/** Those that the run has data for, each with its link's text. @type {(view: View) => [string, HTMLElement][]} */
function sectionsOf(view) {
  const { data, metric } = view;
  const [timers, selectTimer] = timersSection(view);
  const functions = metric.sampled && functionsSection(view, metric.sampled);
  const sections = {
    "Flame graph": flameCard(view, selectTimer),
    ...(data.hasTimedFunctions ? { Timers: timers, Functions: functions } : { Functions: functions, Timers: timers }),
    Ranks: data.threads.length > 1 && threadsCard(view),
    Phases: metric.phases.labels.length > 0 && stacksCard(view, "Phases", "In order of first entry, summed over threads; inner phases stand apart", metric.phases),
    Snapshots: metric.snapshots.labels.length > 0 && stacksCard(view, "Snapshots", "What ran since the one before, summed over threads", metric.snapshots),
    Communication: data.matrix.cells.length > 0 && matrixCard(data.matrix),
    OpenMP: data.openmp && openMpCard(data.openmp),
    "I/O": data.io && ioSection(data.io),
    Heap: data.heap && box("stacked", ...data.heap.map(holdersSection)),
    Events: data.events.length > 0 && eventsSection(data.events),
    Metadata: data.metadata.length > 0 && metadataCard(data.metadata),
  };
  return Object.entries(sections).flatMap(([title, section]) => (section ? [[title, section]] : []));
}

function start() {
  /** @type {Data} */
  const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const [links, main] = [element("nav", { "aria-label": "Sections" }), element("main")];
  const names = data.metrics.map(({ name }) => name);
  let shown = Math.max(0, names.indexOf("TIME"));

  /** @param {number} place */
  function show(place) {
    shown = place;
    const view = viewOf(data, place);
    main.replaceChildren(...warnings(data), overview(view));
    links.replaceChildren();
    for (const [title, section] of sectionsOf(view)) {
      section.id = title.toLowerCase().replace(" ", "-");
      main.append(section);
      links.append(element("a", { href: `#${section.id}` }, title));
    }
  }

  /** @param {string} key */
  const fact = (key) => data.metadata.find(({ name }) => name === key)?.value;
  const facts = element("span", { class: "hint" }, [fact("Hostname"), fact("Local Time")?.replace("T", " ")].filter(Boolean).join(" · "));
  const metrics = names.length > 1 && choice("Metric", names, shown, show);
  document.title = `${data.title} · tauprof`;
  document.body.append(element("header", {}, element("h1", {}, data.title), facts, links, metrics), main, tooltip);
  show(shown);
  // Canvases do not follow the style sheet by themselves.
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => show(shown));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    main.querySelector("input")?.focus();
  });
}

start();
