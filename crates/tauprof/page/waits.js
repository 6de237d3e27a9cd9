// From a trace: who waited for whom, and what lies on the critical path.

/** The cell's title has each rank's time. @type {<Item>(title: string, ranksOf: (item: Item) => RankTimes) => TableColumn<Item>} */
const ranksColumn = (title, ranksOf) => ({
  ...wordColumn(title, (item) => ranksOf(item).chief),
  show(item) {
    const { chief, first, count } = ranksOf(item);
    const lines = first.map(([rank, time]) => `rank ${rank}: ${showTime(time)}`);
    if (count > first.length) lines.push(`and ${showWhole(count - first.length)} more`);
    return element("span", { title: lines.join("\n") }, chief);
  },
});

/** @type {(view: View, all: Waits) => HTMLElement} */
function waitsSection(view, all) {
  const timerNamed = timerFinder(view);
  const linked = {
    /** @param {{ timer: string }} item */
    isRelated: ({ timer }) => timer === view.selected()?.name.trimEnd(),
    /** @param {{ timer: string }} item */
    onOpen: ({ timer }) => go(selecting(timerNamed(timer))),
  };
  /** @type {TableColumn<TracedWait>[]} */
  const waitColumns = [
    nameColumn("Call", ({ place }) => place, ({ place, caveats }) => [...withFaintPlace(place), ...marks(caveats)]),
    shareColumn((wait) => wait.share, all.waits[0]?.share, () => WAIT_COLOUR),
    numberColumn("Time", ({ time }) => time, showTime),
    ranksColumn("Ranks", ({ waiting }) => waiting),
    ranksColumn("Wait for", ({ causing }) => causing),
    wordColumn("Pattern", ({ pattern }) => pattern),
    numberColumn("Count", ({ count }) => count, showWhole),
  ];
  /** @type {TableColumn<PathPart>[]} */
  const pathColumns = [
    nameColumn("Activity", ({ activity }) => activity, ({ activity }) => withFaintPlace(activity)),
    shareColumn((part) => part.share, all.path[0]?.share, () => "var(--itself)"),
    numberColumn("Time", ({ time }) => time, showTime),
    numberColumn("Imbalance", ({ imbalance }) => imbalance, showTime, "Its time on the path, less a rank's mean time in it without waits"),
    ranksColumn("Ranks", ({ ranks }) => ranks),
    numberColumn("Mean", ({ mean }) => mean, showTime),
  ];
  const waits = dataTable({ id: "waits", label: "waits", items: all.waits, columns: waitColumns, sortedBy: "Time", searchText: (it) => `${it.place} ${it.pattern}`, ...linked });
  const path = dataTable({ id: "path", label: "critical path", items: all.path, columns: pathColumns, sortedBy: "Time", searchText: (it) => it.activity, ...linked });
  /** @type {(listed: unknown[], count: number) => Child} */
  const leftOut = (listed, count) => count > listed.length && note(`The ${showWhole(count - listed.length)} shortest are left out. tauprof report --view waits has all.`);
  return box(
    "stacked",
    ...all.notices.filter((text) => !data.run.notices.includes(text)).map((text) => element("p", { class: "notice" }, text)),
    card("Waits", inWallClock(view, all.headlines.join(" ")), waits.tools, waits.view, leftOut(all.waits, all.waitCount)),
    card("Critical path", "The chain of work that sets the run's length", path.tools, path.view, leftOut(all.path, all.pathCount)),
  );
}
