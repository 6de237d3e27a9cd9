// The page of `tauprof scaling`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { part, withScalingPage } from "./browser.mjs";
import { repeated } from "./runs.mjs";

const HOSTILE = `</h2><img src=x onerror=alert(1)>"'&amp;`;

/** All ranks share 1.6 s, and each spends 0.1 s in the timer with that name. */
function job(ranks) {
  const shared = 1.6e6 / ranks;
  const timers = { main: [1, 0, shared + 1e5], solve: [1, shared], [HOSTILE]: [1, 1e5] };
  return { threads: repeated(ranks, () => ({ timers, metadata: { Executable: "/bin/<b>app" } })) };
}

test("scaling is drawn in both schemes and at any width, and names stay text", () =>
  withScalingPage([1, 2, 4, 8, 16].map(job), async (page) => {
    assert.equal(await page.title(), "Strong scaling of <b>app from 1 rank to 16 ranks, 5 runs");
    assert.deepEqual(await page.locator(".charts h2").allTextContents(), ["Speed-up", "Efficiency", "Time", HOSTILE]);
    assert.equal(await page.locator("img, b, script").count(), 0);
    const points = page.locator(`${part("Speed-up")} circle`);
    assert.equal(await points.last().textContent(), "Measured at 16: 8.5");
    // The axis has 1, 2, 4, 8 and 16.
    const [first, last] = await Promise.all([points.first(), points.last()].map((it) => it.getAttribute("cy")));
    const top = (await page.locator(`${part("Speed-up")} .rule`).last().getAttribute("d")).match(/ ([\d.]+)H/)[1];
    assert.ok(Math.abs(2 ** ((4 * (first - last)) / (first - top)) - 8.5) < 0.05);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await background(), light);
    await page.setViewportSize({ width: 360, height: 800 });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }));
