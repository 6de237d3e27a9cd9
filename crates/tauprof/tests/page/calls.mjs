// The flame graph, callers and callees.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FLAME_CURSOR, frames, isInSight, press, rowsOf, table, textOf, withPage } from "./browser.mjs";
import { manyTimers } from "./runs.mjs";

const widthOf = async (page, name) => (await page.locator(`.flame g[aria-label="${name}"] rect`).first().boundingBox()).width;

test("every caller is listed with its count, and a small frame is folded in sight", () => {
  const timers = {
    main: [1, 0, 100_000],
    ...{ a: [1, 100, 60_000], b: [1, 9900, 30_000], c: [1, 9990, 10_000], dot: [9005, 80_010] },
    ...{ "main => a": [1, 100, 60_000], "main => b": [1, 9900, 30_000], "main => c": [1, 9990, 10_000] },
    ...{ "main => a => dot": [2, 59_900], "main => b => dot": [3, 20_100], "main => c => dot": [9000, 10] },
  };
  return withPage({ threads: [{ timers }] }, async (page) => {
    assert.deepEqual(await rowsOf("callers of this timer"), [["a", "2", "59.9 ms", "74.9%"], ["b", "3", "20.1 ms", "25.1%"], ["c", "9,000", "10.0 µs", "0.0%"]]);
    await press(`${table("callers of this timer")} tr[tabindex='0']`, "End", "Enter");
    assert.deepEqual(await rowsOf("callees of this timer"), [["dot", "9,000", "10.0 µs", "0.1%"]]);
    assert.ok(await page.evaluate(() => document.getElementById("timers").contains(document.activeElement)));

    assert.deepEqual(await frames(".fold"), ["1 more"]);
    await page.locator(".flame .fold").click();
    assert.deepEqual(await frames(), ["main", "c", "1 more", "dot"]);
    assert.match(await press(FLAME_CURSOR, "ArrowDown"), /^dot .* calls 9,000$/);
  });
});

test("a recursive call is not added to the call that it is part of", () => {
  const timers = { main: [1, 10, 100], f: [3, 90], "main => f": [1, 30, 90], "main => f => f": [1, 30, 60], "main => f => f => f": [1, 30] };
  return withPage({ threads: [{ timers }] }, async () =>
    assert.deepEqual(await rowsOf("callers of this timer"), [["main", "1", "90.0 µs", "100.0%"], ["f", "2", "60.0 µs", "66.7%"]]),
  );
});

test("with paths of two frames, a caller is as wide as its inclusive value and leads to its callees", () => {
  const timers = {
    ...{ top: [1, 0, 10_000], main: [1, 1, 10_000], a: [1, 1, 7000], b: [1, 1, 2999], solve: [2, 2, 9997], kernel: [2, 9995] },
    ...{ "top => main": [1, 1, 10_000], "main => a": [1, 1, 7000], "main => b": [1, 1, 2999] },
    ...{ "a => solve": [1, 1, 6999], "b => solve": [1, 1, 2998], "solve => kernel": [2, 9995] },
  };
  return withPage({ threads: [{ timers }] }, async (page) => {
    assert.match(await press(FLAME_CURSOR, "ArrowDown"), /^main inclusive 10\.0 ms, 100\.0% exclusive 1\.00 µs/);
    assert.equal(((await widthOf(page, "a")) / (await widthOf(page, "top"))).toFixed(2), "0.70");
    assert.ok((await frames()).includes("kernel"));
    assert.match(await press(FLAME_CURSOR, "ArrowDown", "ArrowDown", "ArrowDown"), /^its callees are further down together 7\.00 ms/);
    await press(FLAME_CURSOR, "Enter");
    assert.deepEqual((await frames()).slice(1), ["… => solve", "kernel"]);

    // The tooltip of a frame leaves what it calls in sight.
    const [tip, child] = await Promise.all(["#tooltip", ".flame g:last-child"].map((it) => page.locator(it).boundingBox()));
    assert.ok(tip.y + tip.height <= child.y);
  });
});

test("without call paths a frame still tells its inclusive value", () =>
  withPage({ threads: [{ timers: { main: [1, 100, 1000], solve: [1, 900] } }] }, async () =>
    assert.match(await press(FLAME_CURSOR, "ArrowDown", "ArrowRight"), /^main inclusive 1\.00 ms, 100\.0% exclusive 100 µs/),
  ));

test("folds open down to every frame, and the row of a clicked one comes into view", () =>
  withPage(manyTimers(3000), async (page) => {
    const counts = (await frames(".fold")).map((name) => parseInt(name.replace(",", "")));
    assert.equal(counts.reduce((a, b) => a + b), 3001);
    while (!(await frames()).includes("t40")) await page.locator(".flame .fold:not([tabindex='0'])").last().click();
    await page.locator('.flame g[aria-label="t40"]').click();
    await page.locator("nav a", { hasText: "Timers" }).click();
    assert.match(await textOf("#timers tr[aria-selected=true]"), /^t40 /);
    assert.ok(await isInSight("#timers tr[aria-selected=true]"));
  }));
