// The run over time: a column for each phase, or for each stretch between snapshots.

/** @type {(view: View, title: string, noun: string, hint: string, stacks: Stacks) => HTMLElement} */
function stacksCard(view, title, noun, hint, stacks) {
  const [holder, columns, parts] = [box(""), rowsOf(stacks.columns), rowsOf(stacks.parts)];
  const [totals, own] = [new Float64Array(columns.length), new Float64Array(columns.length)];
  /** A timer's largest part of one column, so that what is costly only once has a colour too. @type {Map<Subject, number>} */
  const peaks = new Map();
  for (const { column, timer, value } of parts) {
    const subject = view.subjects.get(timer);
    totals[column] += value;
    if (subject && timer === columns[column].own) own[column] += value;
    else if (subject) peaks.set(subject, Math.max(value, peaks.get(subject) ?? 0));
  }
  const candidates = [...peaks].sort((a, b) => b[1] - a[1]).map(([subject]) => subject);

  follow(holder, () => [view.selected(), setting("search")], () => {
    const timer = view.selectedTimer();
    const selected = timer && peaks.has(timer) ? timer : undefined;
    const named = featured(view, candidates, selected).map((each) => ({ ...each, values: new Float64Array(columns.length) }));
    const byId = new Map(named.map(({ subject, values }) => [subject.id, values]));
    for (const { column, timer, value } of parts) {
      const values = timer !== columns[column].own && byId.get(timer ?? -1);
      if (values) values[column] += value;
    }
    const itself = own.some((value) => value > 0) ? [{ name: "(the phase itself)", colour: "var(--itself)", values: own }] : [];
    const chart = columnChart({
      label: title.toLowerCase(),
      noun,
      height: 240,
      series: [...named, ...itself],
      stack: { totals, rest: "other timers", oddness: (index) => (selected ? named[0].values : totals)[index] },
      format: view.format,
      tick: (index) => columns[index].label,
      describe: (index) => columns[index].label,
      zoomKey: title.toLowerCase(),
      onPick: (index) => columns[index].own !== undefined && go(selecting(view.subjects.get(columns[index].own))),
      flags: () => columns.flatMap((column, index) => (timer && column.own === timer.id ? [[index, "▼"]] : [])),
    });
    redraw(holder, card(title, hint, chart.tools, chart.view));
  });
  return holder;
}
