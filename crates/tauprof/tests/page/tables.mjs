// Whole tables and charts leave the page, and a table keeps in step with its panel.

import assert from "node:assert/strict";
import { test } from "node:test";
import { downloaded, isInSight, namesIn, part, press, rowsOf, search, settle, table, tauprof, textOf, withPage } from "./browser.mjs";
import { manyTimers, ring } from "./runs.mjs";

const CURSOR = `${table("timers")} tr[tabindex='0']`;
const clipboard = async (page) => (await page.evaluate(() => navigator.clipboard.readText())).trimEnd().split("\n");

test("a long table says what it leaves out, and prints, copies and downloads whole", () =>
  withPage(manyTimers(700), async (page) => {
    assert.match(await textOf(`${part("Timers")} .footer`), /^Rows 1 to 500 of 701/);
    const lines = (await downloaded("timers as CSV")).trimEnd().split("\n");
    assert.deepEqual([lines.length, lines[0]], [702, "Timer,Share (fraction),Exclusive (microseconds),Inclusive (microseconds),Calls,p50 (microseconds),p99 (microseconds)"]);
    assert.match(lines[700], /^t1,0\.000004\d+,1,1,700,,$/);
    await press(CURSOR, "Control+c");
    assert.deepEqual(await clipboard(page), lines.map((line) => line.replaceAll(",", "\t")));

    await page.locator(`${table("timers")} tbody`).selectText();
    await page.keyboard.press("Control+c");
    assert.equal((await clipboard(page)).length, 500);
    await search("t69");
    await page.getByLabel("Copy timers").click();
    assert.equal((await clipboard(page)).length, 12);
    await search("");

    await page.emulateMedia({ media: "print", colorScheme: "dark" });
    await settle();
    assert.equal((await namesIn("timers")).length, 701);
    const printed = await page.locator("#timers .scroller").evaluate((it) => [it.scrollHeight <= it.clientHeight, getComputedStyle(it.querySelector(".swatch")).printColorAdjust, getComputedStyle(it).color]);
    assert.deepEqual(printed, [true, "exact", "rgb(23, 32, 46)"]);
  }));

test("the selected row and the focus stay in sight", () =>
  withPage(manyTimers(700), async (page) => {
    await press("#timers th:has-text('Calls') button", "Enter");
    assert.equal(await textOf("#timers aside h2"), "t1");
    await press(CURSOR, "End");
    assert.deepEqual([await textOf("#timers aside h2"), await isInSight(":focus")], ["main", true]);
    await press(CURSOR, "PageUp");
    await press("#timers th:has-text('Timer') button", "Enter");
    assert.deepEqual((await namesIn("timers")).slice(0, 3), ["main", "t1", "t2"]);
    assert.match(await textOf("#timers tr[aria-selected=true]"), /^t691 /);
    assert.ok(await isInSight("#timers tr[aria-selected=true]"));
    await page.getByLabel("Next rows of timers").click();
    assert.equal((await namesIn("timers"))[0], "t500");
  }));

test("a chart downloads as SVG that stands alone, and its tooltip leaves with it", () =>
  withPage(ring(4), async (page) => {
    for (const [label, words] of [["flame graph", /kernel/], ["ranks and threads by timer", /kernel.*solve.*write.*main/], ["communication", /sender.*1\.00 kB/]]) {
      const file = await downloaded(`${label} as SVG`);
      assert.match(file, words);
      assert.doesNotMatch(file, /var\(/);
      // An image is decoded only if it is well-formed.
      const viewer = await page.context().newPage();
      const colours = await viewer.evaluate(async (text) => {
        const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
        await image.decode();
        const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
        pen.drawImage(image, 0, 0);
        return [...new Set(new Uint32Array(pen.getImageData(0, 0, image.width, image.height).data.buffer))];
      }, file);
      await viewer.close();
      assert.ok(colours.includes(label === "communication" ? 0xff6849de : 0xfffea86e), label);
    }
    assert.match(await downloaded("ranks and threads by timer as CSV"), /^rank,kernel \(microseconds\),.*\nrank 0 on host0,200,100,50,10\n/);
    assert.match(await press("#ranks svg"), /^rank 0/);
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await settle();
    assert.ok(await page.locator("#tooltip").isHidden());
  }));

test("a name that a spreadsheet would run stays text", () =>
  withPage({ threads: [{ timers: { '=SUM(1,"2")': [2, 4] } }] }, async () => assert.match(await downloaded("timers as CSV"), /\n"'=SUM\(1,""2""\)",1,4,4,2\n/)));

test("numbers are rounded as in the text report, with enough digits to differ", () => {
  const times = [2.125, 1005, 1015, 999.5, 12_250, 0.0125, 99_950_000, 7.2e13];
  const timers = Object.fromEntries(times.map((time, index) => [`t${index}`, [2, time]]));
  return withPage({ threads: [{ timers, events: { Cells: [1_000_000, 1_000_990], "Heap (KB)": [208_000] } }] }, async () => {
    const report = tauprof("report", "--view", "timers").split("\n");
    for (const [name, share, exclusive] of await rowsOf("timers")) assert.match(report.find((line) => line.endsWith(name)), new RegExp(`^ *${share} .* ${exclusive} `));
    assert.deepEqual((await rowsOf("events"))[0].slice(0, 5), ["Cells", "2", "1.0005M", "1.0000M", "1.0010M"]);
    assert.deepEqual((await rowsOf("events"))[1].slice(0, 3), ["Heap (KB)", "1", "203 MiB"]);
    const texts = tauprof("report", "--view", "events");
    for (const cell of (await rowsOf("events")).flatMap((row) => row.slice(0, 5))) assert.ok(texts.includes(cell), cell);
  });
});

test("any wall clock has percentiles, and the kernel's clock has a unit", () =>
  withPage({ metrics: ["GET_TIME_OF_DAY", "task-clock"], threads: [{ timers: { main: [1, 2000, 2000, 1.5e6, 1.5e6] } }] }, async (page) => {
    assert.deepEqual(await rowsOf("timers"), [["main", "100.0%", "2.00 ms", "2.00 ms", "1", "2.00 ms", "2.00 ms"]]);
    await page.getByLabel("Metric", { exact: true }).selectOption("task-clock");
    assert.deepEqual(await rowsOf("timers"), [["main", "100.0%", "1.50 ms", "1.50 ms", "1"]]);
  }));
