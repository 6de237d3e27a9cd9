// Outliers among many ranks, comparisons, and the matrix.

import assert from "node:assert/strict";
import { test } from "node:test";
import { namesIn, part, press, rowsOf, settle, table, textOf, withPage } from "./browser.mjs";
import { repeated } from "./runs.mjs";

test("one slow rank and one busy pair show among thousands, and the page stays small", () => {
  const [RANKS, SLOW] = [4096, 4090];
  const thread = (rank) => ({
    timers: { main: [1, 0, 9.6e6], compute: [1, rank === SLOW ? 9.5e6 : 3e6 + rank], "MPI_Barrier()": [1, rank === SLOW ? 1e5 : 6.6e6 - rank] },
    events: { [`Message size sent to node ${(rank + 1) % RANKS}`]: [rank === 5 ? 10_000 : 1000], [`Message size sent to node ${(rank + 2) % RANKS}`]: [1000] },
  });
  return withPage({ threads: repeated(RANKS, thread) }, async (page) => {
    assert.ok((await page.locator("*").count()) < 5000);
    assert.match(await press("#ranks svg", "End"), /^rank 4090: the oddest of \d+ ranks MPI_Barrier\(\) 100 ms compute 9\.50 s/);
    assert.match(await press("#timers aside svg[aria-label^=exclusive]", "End"), /least, on rank 4090 100 ms$/);
    assert.deepEqual((await rowsOf("ranks"))[0], ["rank 4090", "13.0 s", "compute", "+6.50 s", "9.60 s"]);
    assert.deepEqual((await rowsOf("comparison"))[0], ["compute", "+6.50 s", "9.50 s", "3.00 s", "3.16×"]);
    assert.match(await press("#ranks svg", "End", "+", "+", "ArrowLeft"), /^rank 4089 .*compute 3\.00 s/);

    assert.deepEqual((await rowsOf("pairs of ranks"))[0], ["5", "6", "10.0 kB", "1", "10.0 kB"]);
    assert.match(await press("#communication svg"), /^From rank 5 to rank 6: the busiest of \d+ pairs bytes 10\.0 kB/);
    assert.equal(await press("#communication svg", "+", "+", "+", "ArrowDown", "ArrowRight"), "From rank 6 to rank 7 bytes 1.00 kB messages 1");
  });
});

test("what only one rank runs leads the differences, and any two ranks or threads can be compared", () => {
  const first = (rank) => ({ rank, timers: { main: [1, 10, 1410], solve: [5, 1000], ...(rank === 2 ? { write_checkpoint: [1, 398], "MPI_Barrier()": [1, 2] } : { "MPI_Barrier()": [1, 400] }) } });
  const worker = (rank) => ({ rank, thread: 1, timers: { main: [1, 0, 500 + rank], solve: [7, 500 + rank] } });
  return withPage({ threads: repeated(4, (rank) => [first(rank), worker(rank)]).flat() }, async (page) => {
    assert.deepEqual((await rowsOf("comparison"))[0], ["write_checkpoint", "+398 µs", "398 µs", "0", "only A"]);
    assert.match(await textOf(part("Compare")), /A is rank 2, thread 0\. B is rank 0, thread 0\./);
    assert.equal((await rowsOf("timers")).find(([name]) => name === "write_checkpoint")[5], "4.00×");
    const choose = async (side, key) => {
      await page.getByLabel(`${side}: a rank`).fill(key);
      await page.keyboard.press("Enter");
    };
    await choose("A", "3");
    await choose("B", "1.1");
    assert.deepEqual((await rowsOf("comparison"))[0], ["solve", "+1.00 ms", "1.50 ms", "501 µs", "3.00×"]);
    await page.locator(part("Compare")).getByLabel("Measure").selectOption("calls");
    assert.deepEqual((await rowsOf("comparison"))[0], ["solve", "+5", "12", "7", "1.71×"]);
    await choose("B", "9");
    assert.match(await textOf(part("Compare")), /The page has no "9"/);
  });
});

test("ranks that have only samples are compared by function", () => {
  const sample = (name) => `.TAU application => [CONTEXT] .TAU application => [SAMPLE] ${name} [{a.c} {7}]`;
  const thread = (rank) => ({ timers: { ".TAU application": [1, 1000], [sample("f")]: [50, 500], [sample(rank === 1 ? "slow" : "g")]: rank === 1 ? [45, 450] : [10, 100] } });
  return withPage({ threads: repeated(3, thread) }, async (page) => {
    assert.deepEqual((await rowsOf("comparison"))[0], ["slow", "+450 µs", "450 µs", "0", "only A"]);
    await page.locator(`${table("comparison")} tr`, { hasText: "slow" }).click();
    await settle();
    assert.equal(await press("#functions aside svg", "ArrowRight"), "rank 1 own time 450 µs");
    await page.getByLabel("Stack").selectOption("timers");
    assert.deepEqual(await namesIn("comparison"), [".TAU application"]);
  });
});

test("a one-sided read counts from the rank that had the data", () => {
  const threads = [
    { timers: { main: [1, 10] }, events: { "Message size fetched from node 2": [100, 300] } },
    { timers: { main: [1, 10] }, events: { "Message size sent to node 2": [8], "Message size sent to node 2 : a => b": [8] } },
    { timers: { main: [1, 10] }, events: { "Message size sent to node 0": [50] } },
  ];
  return withPage({ threads }, async () => assert.deepEqual(await rowsOf("pairs of ranks"), [["2", "0", "450 B", "3", "150 B"], ["1", "2", "8 B", "1", "8 B"]]));
});
