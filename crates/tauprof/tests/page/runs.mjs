// Made-up runs, and their merged files.

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/**
 * A thread has `timers`, each a name and [calls, exclusive, inclusive, the same for further metrics];
 * `events`, each a name and its values; `metadata`; and perhaps `snapshots` of those in place of `timers`.
 */
export function merged({ metrics = ["TIME"], groups = {}, threads }) {
  const [timerIds, eventIds] = [new Map(), new Map()];
  const idIn = (ids, name) => ids.get(name) ?? ids.set(name, ids.size).get(name);
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const timerRow = ([name, [calls, exclusive, inclusive = exclusive, ...others]]) => `${[idIn(timerIds, name), calls, 0, exclusive, inclusive, ...others].join(" ")}\n`;
  const eventRow = ([name, all]) => `${[idIn(eventIds, name), all.length, Math.max(...all), Math.min(...all), sum(all) / all.length, sum(all.map((it) => it * it))].join(" ")}\n`;
  const blocks = threads.map(({ rank, thread = 0, metadata = {}, snapshots, ...only }, place) => {
    const pairs = Object.entries(metadata).map(([name, value]) => `<attribute><name>${escaped(name)}</name><value>${escaped(value)}</value></attribute>`);
    const profiles = (snapshots ?? [only]).map(
      ({ label = "", time = 0, timers, events = {} }) => `<profile thread="${place}"><name>${escaped(label)}</name><timestamp>${time}</timestamp>
<interval_data metrics="${[...metrics.keys()].join(" ")}">\n${Object.entries(timers).map(timerRow).join("")}</interval_data>
<atomic_data>\n${Object.entries(events).map(eventRow).join("")}</atomic_data></profile>`,
    );
    return `<profile_xml><thread id="${place}" node="${rank ?? place}" context="0" thread="${thread}"><metadata>${pairs.join("")}</metadata></thread>${profiles.join("")}</profile_xml>`;
  });
  const groupOf = (name) =>
    groups[name] ?? (name.includes("[SAMPLE]") ? "TAU_UNWIND|TAU_SAMPLE|TAU_CALLPATH" : name.startsWith("[CALLSITE]") ? "MPI|TAU_CALLSITE" : name.startsWith("MPI_") ? "MPI" : "TAU_USER");
  return [
    `<profile_xml><definitions thread="*">`,
    ...metrics.map((name, id) => `<metric id="${id}"><name>${name}</name></metric>`),
    ...[...timerIds].map(([name, id]) => `<event id="${id}"><name>${escaped(name)}</name><group>${groupOf(name)}</group></event>`),
    ...[...eventIds].map(([name, id]) => `<userevent id="${id}"><name>${escaped(name)}</name></userevent>`),
    "</definitions></profile_xml>",
    ...blocks,
  ].join("\n");
}

export const repeated = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** `solve` calls `kernel`, and each rank sends to the next. Only `write` has many page faults. */
export function ring(ranks) {
  const thread = (rank) => {
    const kernel = 200 * (rank + 1);
    const [solve, inner, write] = [[1, 100, 100 + kernel, 2, 5], [1, kernel, kernel, 3, 3], [4, 50, 50, 70, 70]];
    return {
      timers: { main: [1, 10, 160 + kernel, 1, 76], solve, kernel: inner, write, "main => solve": solve, "main => solve => kernel": inner, "main => write": write },
      events: { [`Message size sent to node ${(rank + 1) % ranks}`]: [500, 500], Residual: [1, 3] },
      metadata: { Hostname: `host${rank >> 1}` },
    };
  };
  return { metrics: ["TIME", "page-faults"], threads: repeated(ranks, thread) };
}

/** Timer `t7` takes 7 µs. */
export function manyTimers(count) {
  const timers = Object.fromEntries(repeated(count, (index) => [`t${index + 1}`, [count - index, index + 1]]));
  return { threads: [{ timers: { main: [1, 0.5, (count * (count + 1)) / 2 + 0.5], ...timers } }] };
}
