// Made-up traces.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [INIT, CLOSE, SEND, RECEIVE] = [60_000, 60_003, 60_007, 60_008];

/** A rank is a list of calls within `main`: each a name, two times, and perhaps `{ to }` or `{ from }` for a message. */
export function writeTrace(folder, ranks) {
  mkdirSync(folder);
  for (const [rank, calls] of ranks.entries()) {
    const names = [...new Set(["main", ...calls.map(([name]) => name)])];
    const records = [[INIT, 3, 0], [1, 1, 0]];
    for (const [name, enter, exit, { to, from } = {}] of calls) {
      records.push([names.indexOf(name) + 1, 1, enter]);
      if (to !== undefined) records.push([SEND, to * 2 ** 24, enter]);
      if (from !== undefined) records.push([RECEIVE, from * 2 ** 24, exit]);
      records.push([names.indexOf(name) + 1, -1, exit]);
    }
    records.push([1, -1, calls.at(-1)[2]], [CLOSE, 0, calls.at(-1)[2]]);
    const bytes = Buffer.alloc(24 * records.length);
    for (const [place, [id, parameter, time]] of records.entries()) {
      bytes.writeInt32LE(id, 24 * place);
      bytes.writeBigInt64LE(BigInt(parameter), 24 * place + 8);
      bytes.writeBigInt64LE(BigInt(1.7e15 + time), 24 * place + 16);
    }
    writeFileSync(join(folder, `tautrace.${rank}.0.0.trc`), bytes);
    const lines = names.map((name, place) => `${place + 1} ${name.startsWith("MPI_") ? "MPI" : "TAU_USER"} 0 "${name} " EntryExit\n`);
    writeFileSync(join(folder, `events.${rank}.edf`), `${names.length} dynamic_trace_events\n${lines.join("")}`);
  }
}

/** In each step of 1,000 µs, rank 0 waits 600 µs for rank 1. */
export function lateSender(steps, work = "solve") {
  const each = (calls) => Array.from({ length: steps }, (_, step) => calls.map(([name, enter, exit, message]) => [name, 1000 * step + enter, 1000 * step + exit, message])).flat();
  return [
    each([[work, 0, 300], ["MPI_Recv()", 300, 1000, { from: 1 }]]),
    each([[work, 0, 900], ["MPI_Send()", 900, 950, { to: 0 }]]),
  ];
}
