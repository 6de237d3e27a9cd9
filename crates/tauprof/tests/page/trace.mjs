// A trace's timeline, waits and critical path.

import assert from "node:assert/strict";
import { test } from "node:test";
import { part, press, rowsOf, settle, textOf, withPage } from "./browser.mjs";
import { repeated } from "./runs.mjs";
import { lateSender } from "./traces.mjs";

const LANES = "svg.lanes";
const timeIn = (page) => new URLSearchParams(new URL(page.url()).hash.slice(1)).get("time");
const IMAGE = "<img src=x onerror=alert(1)>";

/** The times that a kind of mark covers, as whole percentages of the view. */
const marked = (page, className) =>
  page.locator(`${LANES} path.${className}`).evaluate((path) => {
    const { x, width } = path.ownerSVGElement.querySelector("rect.grid").getBBox();
    const bars = [...path.getAttribute("d").matchAll(/M([\d.]+) [\d.]+h([\d.]+)/g)];
    return bars.map(([, left, length]) => [left - x, left - x + Number(length)].map((at) => Math.round((100 * at) / width)).join("-"));
  });

test("the timeline marks waits and the critical path, and the tables agree", () =>
  withPage({ trace: lateSender(2, IMAGE) }, async (page) => {
    assert.deepEqual(await marked(page, "waits"), ["15-45", "65-95"]);
    assert.deepEqual(await marked(page, "critical"), ["95-100", "0-95"]);
    assert.equal(await press(LANES, ...repeated(4, () => "ArrowRight")), "rank 0 at 1.40 ms MPI_Recv 700 µs waits: late sender, for rank 1 600 µs");
    assert.equal(await press(LANES, "ArrowDown"), `rank 1 at 1.40 ms ${IMAGE} 900 µs on the critical path 1.90 ms`);
    await press(LANES, "Enter");
    assert.equal(await textOf("#timers aside h2"), IMAGE);
    assert.deepEqual(await rowsOf("waits"), [["MPI_Recv", "30.0%", "1.20 ms", "0", "1", "late sender", "2"]]);
    assert.deepEqual((await rowsOf("critical path"))[0], [IMAGE, "90.0%", "1.80 ms", "600 µs", "1", "1.20 ms"]);
    assert.doesNotMatch(await textOf(part("Timeline")), /merged/);
  }));

test("keys and the mouse zoom and move, and the address keeps the view", () =>
  withPage({ trace: lateSender(8) }, async (page) => {
    const isAt = (expected) => page.waitForFunction((time) => new URLSearchParams(location.hash.slice(1)).get("time") === time, expected);
    await press(LANES, "+");
    await isAt("3000-5000");
    await press(LANES, "PageDown");
    await isAt("5000-7000");
    await page.reload();
    await settle();
    assert.deepEqual(await marked(page, "waits"), ["15-45", "65-95"]);
    await press(LANES, "Escape");
    await isAt(null);

    await page.locator(LANES).scrollIntoViewIfNeeded();
    const { x, y, width } = await page.locator(`${LANES} rect.grid`).first().boundingBox();
    const isNear = (expected) => timeIn(page)?.split("-").every((time, place) => Math.abs(time - expected[place]) < 30);
    async function drag(from, to, below) {
      await page.mouse.move(x + from * width, y + below);
      await page.mouse.down();
      await page.mouse.move(x + to * width, y + below);
      await page.mouse.up();
      await settle();
    }
    await drag(0.25, 0.5, 45);
    assert.ok(isNear([2000, 4000]), page.url());
    await drag(0.75, 0.25, 18);
    assert.ok(isNear([3000, 5000]), page.url());
    await page.goBack();
    assert.ok(isNear([2000, 4000]), page.url());
    const before = timeIn(page);
    await settle();
    await page.locator(LANES).dispatchEvent("wheel", { ctrlKey: true, deltaY: -100, clientX: x + width / 2, clientY: y + 45 });
    await page.waitForFunction((time) => !location.hash.includes(time), before);
    assert.ok(isNear([2500, 3500]), page.url());
  }));

test("a long trace is merged without losing time, and says how to see the rest", async () => {
  const idle = repeated(128, () => [["solve", 0, 10]]);
  const trace = [...lateSender(4096), ...idle];
  await withPage({ trace }, async (page) => {
    const lanes = await page.evaluate(() => JSON.parse(document.getElementById("data").textContent).timeline.lanes);
    assert.equal(lanes.length, 128);
    assert.ok(JSON.stringify(lanes[0]).length < 30_000);
    assert.match(await textOf(part("Timeline")), /Left out: 2 more threads.*shorter than 8.00 ms are merged/);
    assert.match(await press(LANES, "ArrowRight"), /16 pieces merged, much of it solve 8.00 ms in MPI 5.60 ms 8 waits, chiefly late sender, for rank 1 4.80 ms$/);
    assert.equal((await rowsOf("waits"))[0][2], "2.46 s");
    await press(LANES, "+", "+", "+");
    assert.match(await textOf(part("Timeline")), /tauprof html --from \d+us --to \d+us/);
    assert.equal(await page.locator(`${LANES} .merged`).count(), 1);
  });
  const window = ["--from", "2s", "--to", "2002ms"];
  await withPage({ trace }, async (page) => assert.deepEqual(await marked(page, "waits"), ["15-45", "65-95"]), window);
});
