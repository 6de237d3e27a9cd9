// What src/html writes into the page. A number that is not finite arrives as null.

interface Data {
  title: string;
  hasTimedFunctions: boolean;
  rankCount: number;
  threads: [label: string, host: string][];
  notices: string[];
  crashes: { heading: string; backtrace: string[] }[];
  metrics: Metric[];
  timers: Timer[];
  events: UserEvent[];
  openmp: OpenMp | null;
  io: Io | null;
  heap: HeapMoment[] | null;
  matrix: Matrix;
  metadata: Pair[];
}

interface Metric {
  name: string;
  isTime: boolean;
  total: number;
  longest: number;
  /** Little-endian 32-bit floats in base64, one for each thread. Timers go by id. */
  byThread: { totals: string; timers: Record<number, string | undefined> };
  flame: { nodes: FlameRow[]; caveat: string | null };
  sampled: Sampled | null;
  /** Of the large timers, by id. */
  parts: Record<number, Part[] | undefined>;
  phases: Stacks;
  snapshots: Stacks;
}

/** Parents come before their children. Only a sampled function has samples. */
type FlameRow = [timerOrName: number | string, depth: number, weight: number, exclusive: number, calls: number, samples: number | null];

type Caveat = [word: string, meaning: string];

/** A piece of a timer's exclusive time, known from samples. */
interface Part {
  name: string;
  isFunction: boolean;
  time: number;
  margin: number;
  caveats: Caveat[];
}

interface Sampled {
  /** What the functions' shares are shares of. */
  whole: number;
  coverage: string[];
  /** The largest own time first. */
  functions: SampledFunction[];
}

interface SampledFunction {
  name: string;
  file: string;
  own: number;
  total: number;
  blocked: number;
  samples: number;
  /** How far its share may be off by chance. */
  margin: number;
  /** Of the own time, over ranks. */
  min: number;
  max: number;
  slowest: number;
  caveats: Caveat[];
  lines: [number: number, own: number][];
}

interface Stacks {
  labels: string[];
  totals: number[];
  series: { name: string; values: number[] }[];
}

interface Timer {
  id: number;
  name: string;
  groups: string;
  isDetail: boolean;
  isCallSite: boolean;
  calls: number;
  threads: number;
  /** One for each metric. The extremes are of the exclusive value over threads. */
  values: { exclusive: number; inclusive: number; min: number; mean: number; max: number; slowest: string; caveats: Caveat[] }[];
  histogram: Histogram | null;
}

interface UserEvent {
  name: string;
  count: number;
  mean: number;
  deviation: number;
  min: number;
  max: number;
  total: number;
  histogram: Histogram | null;
}

/** The bars are evenly spaced from min to max: on a logarithmic scale if min is positive. */
interface Histogram {
  min: number;
  max: number;
  p50: number;
  p90: number;
  p99: number;
  counts: number[];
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
  sizes: Histogram | null;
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

interface Matrix {
  ranks: number;
  /** Ranks along a cell's side. */
  block: number;
  cells: [sender: number, receiver: number, messages: number, bytes: number][];
}

interface Pair {
  name: string;
  value: string;
  varies: boolean;
}
