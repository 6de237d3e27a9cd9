// The run as one metric shows it, and what is selected and searched for in it.

const threads = rowsOf(data.threads.rows);
const hasWorkers = threads.length > data.run.rankCount;

/** As an address or a field has it. @type {(index: number) => string} */
function threadKey(index) {
  const { rank, context, thread } = threads[index];
  return hasWorkers ? [rank, ...(context ? [context] : []), thread].join(".") : String(rank);
}

/** @type {(index: number) => string} */
function threadName(index) {
  const { rank, context, thread } = threads[index];
  return [`rank ${rank}`, context && `process ${context}`, hasWorkers && `thread ${thread}`].filter(Boolean).join(", ");
}

/** @type {(index: number) => string} */
const hostOf = (index) => data.threads.hosts[threads[index].host];

/** @type {(subject: Subject) => subject is SampledFunction} */
const isFunction = (subject) => "file" in subject;

/** @type {(subject: Subject) => string} */
const shortName = (subject) => subject.short ?? subject.name;

/** @type {(a: Subject, b: Subject) => number} */
const hottestFirst = (a, b) => b.exclusive - a.exclusive;

const functions = data.sampled ? rowsOf(data.sampled.functions).sort(hottestFirst) : [];

/** @type {Map<string, SampledFunction[]>} */
const functionsByName = new Map();
for (const found of functions) functionsByName.set(found.name, [...(functionsByName.get(found.name) ?? []), found]);

/** @type {(found: SampledFunction) => string} */
const functionKey = (found) => (functionsByName.get(found.name)?.length === 1 ? found.name : `${found.name}@${found.file}`);

/** The last result, until the key changes. @type {<Result>(key: () => unknown, compute: () => Result) => () => Result} */
function cached(key, compute) {
  /** @type {[unknown, ReturnType<typeof compute>] | undefined} */
  let last;
  return () => (last && last[0] === key() ? last : (last = [key(), compute()]))[1];
}

const searchWords = cached(
  () => setting("search"),
  () => setting("search").toLowerCase().split(/\s+/).filter(Boolean),
);

/** @type {(text: string) => boolean} */
function matches(text) {
  const words = searchWords();
  const lower = words.length > 0 ? text.toLowerCase() : "";
  return words.every((word) => lower.includes(word));
}

/** @type {(subject: Subject) => string} */
const searchText = (subject) => (isFunction(subject) ? `${subject.name} ${subject.fileName}` : subject.name);

/** @type {(subject: Subject) => boolean} */
const isFound = (subject) => matches(searchText(subject));

const usualMetric = data.metrics.find(({ name }) => name === "TIME") ?? data.metrics[0];
const chosenMetric = () => data.metrics.find(({ name }) => name === setting("metric")) ?? usualMetric;

/** @typedef {ReturnType<typeof viewOf>} View */

/** @param {Metric} metric */
function viewOf(metric) {
  const timers = rowsOf(/** @type {Table<Timer>} */ ({ ...data.timers, ...metric.timers })).sort(hottestFirst);
  /** Those that add up to the run. */
  const flat = timers.filter((timer) => !timer.isDetail);
  /** @type {Map<number | null | undefined, Subject>} */
  const subjects = new Map([...timers, ...functions].map((subject) => [subject.id, subject]));
  const sites = rowsOf(/** @type {Table<Site>} */ ({ ...data.sites, ...metric.sites }));
  const seriesRows = new Map(metric.byThread ? rowsOf(metric.byThread.series).map((row) => [row.subject, row]) : []);

  /** A search that finds others and not the selected one sets it aside until the search is over. */
  const selected = cached(
    () => ["timer", "function", "search"].map(setting).join("\n"),
    () => {
      const [timer, key] = [setting("timer"), setting("function")];
      /** @type {Subject | undefined} */
      const found = key ? functions.find((it) => functionKey(it) === key) : timer ? timers.find(({ name }) => name === timer) : undefined;
      return found && (isFound(found) || !(timers.some(isFound) || functions.some(isFound))) ? found : undefined;
    },
  );

  return {
    metric,
    format: formatOf(metric.unit),
    timers,
    flat,
    sites,
    subjects,
    seriesRows,
    selected,
    edges: rowsOf(metric.edges),
    isSampled: data.sampled !== null && data.metrics[data.sampled.metric] === metric,
    colourOf: colouring(flat, functions),
    /** The selected timer, or the one that the selected function or call site belongs to. */
    selectedTimer() {
      const subject = selected();
      const stands = subject && (isFunction(subject) ? subject : sites.find(({ row }) => row === subject.id));
      return /** @type {Timer | undefined} */ (stands ? subjects.get(stands.timer) : subject);
    },
    selectedFunction() {
      const subject = selected();
      if (!subject || isFunction(subject)) return subject;
      const site = sites.find(({ row }) => row === subject.id);
      return site ? functionsByName.get(site.function ?? "")?.[0] : functions.find(({ timer }) => timer === subject.id);
    },
  };
}

/** A search that would hide it ends. @type {(subject?: Subject) => Changes} */
function selecting(subject) {
  const none = { timer: "", function: "", by: "" };
  if (!subject) return none;
  return { ...none, ...(isFunction(subject) ? { function: functionKey(subject) } : { timer: subject.name }), ...(!isFound(subject) && { search: "" }) };
}

/** A value for each thread. Unless the row is whole, only notable threads have theirs. @type {(packed: string) => ArrayLike<number>} */
function valuesByThread(packed) {
  const [values, places] = packed.split(" ").map(unpack);
  if (!places) return values;
  const all = new Float64Array(threads.length);
  for (let index = 0; index < places.length; index++) all[places[index]] = values[index];
  return all;
}

/** Its colour, its name and its caveats. The whole name shows if only that fits the search. @type {(view: View, subject: Subject) => Child[]} */
function nameCell(view, subject) {
  const isHidden = !matches(shortName(subject)) && isFound(subject);
  const isAlike = isFunction(subject) && functionKey(subject) !== subject.name;
  const file = isFunction(subject) && (isAlike || (isHidden && !matches(subject.name))) && element("span", { class: "hint" }, ` ${subject.fileName}`);
  return [swatch(view.colourOf(subject)), element("span", { title: subject.name }, ...withFaintPlace(isHidden ? subject.name : shortName(subject))), file, ...marks(subject.caveats)];
}

/** What to say of a part that has only times. @type {(view: View, hint: string) => string} */
const inWallClock = ({ metric }, hint) => (metric.isWallClock ? hint : `${hint && `${hint.replace(/\.$/, "")}. `}Times are wall-clock, not ${metric.name}`);
