// The address holds the view, and the parts follow it together.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FLAME_CURSOR, frames, isInSight, namesIn, part, press, rowsOf, search, settle, table, textOf, withPage } from "./browser.mjs";
import { repeated, ring } from "./runs.mjs";

/** All that is written or drawn, and what the fields hold. */
async function viewOf(page) {
  await settle();
  return page.evaluate(() => [
    document.querySelector("main").innerText,
    ...[...document.querySelectorAll("input, select")].map((field) => field.value),
    ...[...document.querySelectorAll("svg path, .flame g")].map((drawn) => drawn.getAttribute("d") ?? drawn.getAttribute("class")),
  ]);
}

test("reload, back and a shared link all give the same view", () =>
  withPage(ring(16), async (page) => {
    const steps = [
      () => press(FLAME_CURSOR, "ArrowDown", "Enter"),
      () => page.getByLabel("Metric", { exact: true }).selectOption("page-faults"),
      () => search("e"),
      () => press("#timers th:has-text('Timer') button", "Enter"),
      () => press("#ranks svg", "End", "+"),
      () => press("#communication svg", "+"),
      () => page.getByLabel("Traffic").selectOption("messages"),
      () => page.getByLabel("Measure").first().selectOption("inclusive"),
      () => press(`${table("ranks")} tr[tabindex='0']`, "ArrowDown"),
    ];
    const views = [await viewOf(page)];
    for (const step of steps) {
      await step();
      views.push(await viewOf(page));
      assert.notDeepEqual(views.at(-1), views.at(-2), String(step));
    }
    await page.locator("nav a", { hasText: "Events" }).click();
    await page.reload();
    assert.deepEqual(await viewOf(page), views.at(-1));
    assert.ok(await isInSight("#events h2"));

    const other = await page.context().newPage();
    await other.setViewportSize(page.viewportSize());
    await other.goto(page.url());
    await other.waitForFunction(() => scrollY > 0);
    assert.deepEqual(await viewOf(other), views.at(-1));
    await other.close();

    for (const view of views.reverse()) {
      await page.goBack();
      assert.deepEqual(await viewOf(page), view);
    }
  }));

test("an address that fits no view opens the usual one", () =>
  withPage(ring(4), async (page) => {
    const usual = await viewOf(page);
    await page.goto(`${page.url()}#metric=x&timer=y&function=z&flame=1-9-2&ranks=a-b&matrix=7-7-900&timers.sort=-&timers.page=99&measure=%&pair=8-8&at=%22`);
    assert.deepEqual(await viewOf(page), usual);
  }));

test("selection and search last through a change of metric or colour scheme, and the figures are the metric's", () =>
  withPage(ring(4), async (page) => {
    await page.locator(`${table("timers")} tr`, { hasText: "solve" }).click();
    await search("e");
    await page.getByLabel("Metric", { exact: true }).selectOption("page-faults");
    await page.emulateMedia({ colorScheme: "dark" });
    await settle();
    assert.deepEqual(await namesIn("timers"), ["write", "kernel", "solve"]);
    const panel = await textOf("#timers aside");
    assert.match(panel, /^solve page-faults exclusive 8 inclusive 20 calls 4/);
    assert.doesNotMatch(panel, /µs/);
    assert.deepEqual(await frames(".selected"), ["solve"]);
    assert.deepEqual(await frames(".plain"), ["main"]);
    assert.equal(await textOf("#ranks .legend"), "solve write kernel other timers");
    assert.deepEqual(await rowsOf("callees of this timer"), [["kernel", "4", "12", "60.0%"]]);

    // A search for another sets the selection aside, and gives it back.
    await search("wri");
    assert.equal(await textOf("#timers aside h2"), "write");
    await search("");
    assert.equal(await textOf("#timers aside h2"), "solve");
    await search("TAU_USER");
    assert.match(await textOf(part("Timers")), /None of 4 rows/);
  }));

test("the charts follow the selection, however cold it is", () => {
  const [hot, phases] = [repeated(12, (index) => `hot${index}`), repeated(12, (index) => `time step of the outer loop[${index}]`)];
  const timers = { main: [1, 1, 20_000], cold: [1, 30], ...Object.fromEntries(hot.map((name) => [name, [12, 1200]])) };
  for (const phase of phases) Object.assign(timers, { [phase]: [1, 1, 1300] }, ...hot.map((name) => ({ [`${phase} => ${name}`]: [1, 100] })));
  timers[`${phases[11]} => cold`] = [1, 30];
  return withPage({ groups: Object.fromEntries(phases.map((name) => [name, "TAU_PHASE"])), threads: [{ timers }, { timers }] }, async (page) => {
    assert.doesNotMatch(await textOf("#phases"), /cold/);
    await page.locator(`${table("timers")} tr`, { hasText: "cold" }).click();
    assert.match(await press("#phases svg", "End"), /loop\[11\] cold 60\.0 µs/);
    assert.match(await press("#ranks svg"), /^rank 0 cold 30\.0 µs/);
    assert.deepEqual((await rowsOf("phases around this timer"))[0].slice(0, 2), [phases[11], "2"]);
    const ticks = await page.locator("#phases text.middle").allTextContents();
    assert.ok(ticks.length >= 6 && ticks.every((tick) => /\[\d+\]$/.test(tick)), String(ticks));
  });
});
