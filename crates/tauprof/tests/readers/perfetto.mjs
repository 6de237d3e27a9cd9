// Loads a trace into Perfetto's trace processor, and prints each query's rows as a line of JSON.
// node perfetto.mjs FOLDER_OF_PERFETTOS_UI TRACE QUERY...   A query's one column is a json_array().

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createContext, runInContext } from "node:vm";

const [folder, trace, ...queries] = process.argv.slice(2);

// The numbers of trace_processor.proto.
const METHOD = { append: 1, finalize: 2, query: 3 };
const RPC = { sequence: 1, request: 2, traceData: 101, queryArguments: 103, appendResult: 201, queryResult: 203 };

/** @type {(number: number) => number[]} */
const varint = (number) => (number < 128 ? [number] : [(number & 127) | 128, ...varint(number >>> 7)]);

/** @type {(id: number, value: number | Buffer) => Buffer} */
const field = (id, value) =>
  typeof value === "number"
    ? Buffer.from([...varint(id << 3), ...varint(value)])
    : Buffer.concat([Buffer.from([...varint((id << 3) | 2), ...varint(value.length)]), value]);

/** The values of a nested field that has a length. @type {(message: Buffer, path: number[]) => Buffer[]} */
function valuesAt(message, [id, ...deeper]) {
  let at = 0;
  const next = () => (message[at] < 128 ? message[at++] : message[at++] - 128 + 128 * next());
  const found = [];
  while (at < message.length) {
    const [tag, number] = [next(), next()];
    if ((tag & 7) !== 2) continue;
    const value = message.subarray(at, (at += number));
    if (tag >> 3 === id) found.push(...(deeper.length ? valuesAt(value, deeper) : [value]));
  }
  return found;
}

// The engine is built to be a web worker, and asks its site for the WebAssembly.
const worker = createContext({
  console: { log() {}, warn() {}, error: console.error },
  location: { href: "" },
  WorkerGlobalScope: class {},
  XMLHttpRequest: class {
    open(_method, name) {
      this.response = readFileSync(join(folder, name));
    }
    send() {}
  },
  TextDecoder,
  Uint8Array,
  crypto,
  performance,
  setTimeout,
});
worker.self = worker;
runInContext(readFileSync(join(folder, "engine_bundle.js"), "utf8"), worker);
await new Promise(setImmediate);
const replies = [];
const port = { postMessage: (bytes) => replies.push(bytes) };
worker.onmessage({ data: port });

let sequence = 0;
/** @type {(method: number, ...fields: Buffer[]) => Buffer} */
function call(method, ...fields) {
  port.onmessage({ data: field(1, Buffer.concat([field(RPC.sequence, sequence++), field(RPC.request, method), ...fields])) });
  const reply = Buffer.concat(replies.splice(0));
  const error = [...valuesAt(reply, [1, RPC.appendResult, 2]), ...valuesAt(reply, [1, RPC.queryResult, 2])].join("");
  if (error) throw new Error(error);
  return reply;
}

call(METHOD.append, field(RPC.traceData, readFileSync(trace)));
call(METHOD.finalize);
for (const query of queries) {
  const reply = call(METHOD.query, field(RPC.queryArguments, field(1, Buffer.from(query))));
  const cells = valuesAt(reply, [1, RPC.queryResult, 3, 5]).join("");
  console.log(`[${cells.split("\0").slice(0, -1)}]`);
}
