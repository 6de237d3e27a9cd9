// What src/html writes into the page. Timers and functions are numbered together, by `id`.

/** Numbers, as `unpack` reads them. */
type Packed = string;
/** A column for each field. A number that a row lacks is NaN there, and undefined in the row. */
type Table<Row> = { [Field in keyof Row]-?: Packed | Row[Field][] };
type Flag = 0 | 1;
type Caveat = [word: string, meaning: string];
/** As `histogramOf` reads it. */
type PackedHistogram = string | null;

interface Data {
  run: Run;
  diagnosis: Diagnosis | null;
  /** By name: its size in the steps' terms, and the sizes that it is shown in. */
  units: Record<string, [factor: number, steps: [size: number, symbol: string][]]>;
  threads: { rows: Table<ThreadRow>; hosts: string[] };
  timers: Table<TimerRow>;
  sampled: Sampled | null;
  sites: Table<SiteRow>;
  matrix: Matrix | null;
  timeline: Timeline | null;
  waits: Waits | null;
  openmp: OpenMp | null;
  io: Io | null;
  heap: HeapMoment[] | null;
  events: { rows: Table<UserEvent>; elsewhere: number };
  /** A value of null stands for those that are left out. */
  metadata: [name: string, values: [value: string | null, holders: string][]][];
  metrics: Metric[];
}

interface Diagnosis {
  verdict: string;
  shares: [name: string, fraction: number][];
  figures: [label: string, text: string][];
  findings: { heading: string; text: string; nextStep: string; links: [text: string, id: number][] }[];
  withheld: string[];
}

interface Run {
  title: string;
  facts: string[];
  /** The threads that were asked for, if not all. */
  part: string | null;
  hasTimedFunctions: boolean;
  /** Whether edges lead from a phase to its timers, and not from a caller. */
  isByPhase: boolean;
  rankCount: number;
  notices: string[];
  crashes: { heading: string; backtrace: string[] }[];
}

interface Metric {
  name: string;
  unit: string;
  isWallClock: boolean;
  total: number;
  tiles: [label: string, figure: string, note: string, subject: number | null][];
  timers: Table<TimerValues>;
  /** Of the large timers, by id. */
  parts: Record<number, Part[] | undefined>;
  flame: { nodes: Table<FlameRow>; caveat: string | null };
  edges: Table<Edge>;
  byThread: ByThread | null;
  sites: Table<SiteValues>;
  phases: Stacks | null;
  snapshots: Stacks | null;
}

interface ThreadRow {
  rank: number;
  context: number;
  thread: number;
  host: number;
}

interface ByThread {
  totals: Packed;
  timers: Table<Departure>;
  functions: Table<Departure> | null;
  /** The threads that every series has. */
  isNotable: Packed;
  hasDetails: boolean;
  series: Table<SeriesRow>;
}

/** Of a thread from the median of its peers. */
interface Departure {
  distance: number;
  above?: number;
  excess?: number;
}

/** A value for each thread; or values, a blank, and their threads. */
interface SeriesRow {
  subject: number;
  isWhole: Flag;
  exclusive: string;
  inclusive: string | null;
  calls: string | null;
}

type Measure = "exclusive" | "inclusive" | "calls";

interface Named {
  id: number;
  name: string;
  short: string | null;
  /** It mostly waits for other threads or ranks. */
  isWait: Flag;
}

interface Figures {
  exclusive: number;
  inclusive: number;
  caveats: Caveat[] | null;
}

interface TimerRow extends Named {
  isDetail: Flag;
  calls: number;
  threads: number;
  histogram: PackedHistogram;
}

/** The extremes are of the exclusive value over threads, if there are several to compare. */
interface TimerValues extends Figures {
  perCall?: number;
  min?: number;
  mean?: number;
  max?: number;
  ratio?: number;
  maxThread?: number;
}

type Timer = TimerRow & TimerValues;

interface SampledFunction extends Named, Figures {
  file: string;
  fileName: string;
  isListed: Flag;
  /** The timer of the same name. */
  timer?: number;
  blocked: number;
  samples: number;
  /** How far its share may be off by chance. */
  margin: number;
  /** Of its own time, over ranks. */
  min: number;
  mean: number;
  max: number;
  maxRank?: number;
  lines: [number: number, own: number, total: number][];
}

type Subject = Timer | SampledFunction;

interface Sampled {
  metric: number;
  /** What the functions' shares are shares of. */
  whole: number;
  coverage: string[];
  functions: Table<SampledFunction>;
}

/** A piece of a timer's exclusive time, known from samples. Only a function has a file. */
interface Part {
  name: string;
  file: string | null;
  time: number;
  margin: number;
  caveats: Caveat[] | null;
}

/** Parents come before their children. */
interface FlameRow {
  subject?: number;
  name: string | null;
  /** It stands for a caller that is called from several places. */
  isShared: Flag;
  isBlocked: Flag;
  depth: number;
  width: number;
  inclusive: number;
  exclusive: number;
  /** A timer's calls, or a function's samples. */
  count: number;
}

interface Edge {
  caller: number;
  callee: number;
  count: number;
  inclusive: number;
}

interface Stacks {
  columns: Table<{ label: string; own?: number }>;
  parts: Table<{ column: number; timer?: number; value: number }>;
}

interface SiteRow {
  /** The ids of its own row, and of the timer whose calls it has. */
  row: number;
  timer?: number;
  call: string;
  place: string;
  short: string | null;
  function: string | null;
  bytes?: number;
  sizes: PackedHistogram;
  classes: SizeClass[];
}

/** In wall-clock microseconds. */
interface SizeClass {
  bytes: [least: number, most: number] | null;
  calls: number;
  min: number;
  mean: number;
  max: number;
  total: number;
}

/** The extremes are over ranks. */
interface SiteValues {
  ofMpi?: number;
  ranks: number;
  min: number;
  mean: number;
  max: number;
  maxRank?: number;
  variation: number;
}

type Site = SiteRow & SiteValues;

interface Pair {
  sender: number;
  receiver: number;
  messages: number;
  bytes: number;
}

interface Matrix {
  ranks: number;
  pairs: Table<Pair>;
  /** The pairs that are left out, in squares of `side` ranks, with the figures of the busiest. */
  blocks: Table<Pair & { pairs: number }>;
  side: number;
}

interface UserEvent {
  name: string;
  unit: string;
  /** Those that tell its values apart. */
  digits: number;
  count: number;
  mean: number;
  deviation: number;
  min: number;
  max: number;
  total: number;
  histogram: PackedHistogram;
}

interface OpenMp {
  headline: string;
  regions: Region[];
}

/** Its time and calls are means over ranks. */
interface Region {
  name: string;
  share: number | null;
  time: number;
  calls: number;
  threads: number;
  waiting: number | null;
  imbalance: number | null;
  slowest: string | null;
}

interface Io {
  headline: string | null;
  byFile: Flow[];
  byCaller: Flow[];
  mpi: Flow[];
  sampled: [path: string, time: number, samples: number][];
}

interface Flow {
  name: string;
  access: "read" | "write" | "other";
  calls: number;
  bytes: number;
  time: number;
  /** Bytes a second. */
  rate: number | null;
  sizes: PackedHistogram;
}

interface HeapMoment {
  title: string;
  headline: string;
  total: number;
  holders: Holder[];
}

interface Holder {
  name: string;
  /** The innermost first. */
  stack: string[];
  timers: string;
  bytes: number;
  /** How far the bytes may be off by chance. */
  margin: number;
  blocks: number;
}

/** Times are microseconds since the trace's first record. */
interface Timeline {
  from: number;
  to: number;
  /** Threads that have no lane. */
  leftOut: number;
  subjects: TracedSubject[];
  patterns: string[];
  lanes: PackedLane[];
}

interface TracedSubject {
  label: string;
  /** The name of its row in the profile. */
  timer: string;
  isMpi: boolean;
}

interface PackedLane {
  id: [rank: number, context: number, thread: number];
  /** What is shorter is merged with its neighbours. */
  grain: number;
  /** MPI's time is marked. */
  blocks: Table<Block & { subject: number }>;
  /** `rank` and `lane` are the cause's. */
  waits: Table<Block & { pattern: number; rank: number; lane: number }>;
  path: Table<Block>;
}

interface Block {
  from: number;
  length: number;
  marked: number;
  pieces: number;
}

interface Waits {
  headlines: string[];
  notices: string[];
  waits: TracedWait[];
  waitCount: number;
  path: PathPart[];
  pathCount: number;
}

interface RankTimes {
  chief: string;
  first: [rank: number, time: number][];
  count: number;
}

interface TracedWait {
  place: string;
  timer: string;
  pattern: string;
  share: number;
  time: number;
  count: number;
  waiting: RankTimes;
  causing: RankTimes;
  caveats: Caveat[] | null;
}

interface PathPart {
  activity: string;
  timer: string;
  share: number;
  time: number;
  mean: number;
  imbalance: number;
  ranks: RankTimes;
}
