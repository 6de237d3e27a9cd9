// The page at several widths, and in both colour schemes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FLAME_CURSOR, press, settle, textOf, withPage } from "./browser.mjs";
import { ring } from "./runs.mjs";

const SOLVER = "physics::hydro::finite_volume::RiemannSolver<double>::";

function longNames() {
  const run = ring(4);
  for (const [rank, { timers, events }] of run.threads.entries()) {
    for (const name of ["flux_x", "flux_y"].map((own) => `${SOLVER}${own}(Grid const&, double*, int) [{/src/physics/riemann.cpp} {41,0}]`)) {
      timers[name] = timers[`main => ${name}`] = [123_456_789, 150, 150, 1, 1];
      timers.main[2] += 150;
    }
    events[`Message size sent to node ${(rank + 2) % 4}`] = [8];
  }
  return run;
}

test("at any width nothing is cut, and a column that has no room is named", () =>
  withPage(longNames(), async (page) => {
    for (const width of [1920, 1100, 900, 700, 360]) {
      await page.setViewportSize({ width, height: 800 });
      await settle();
      const cut = await page.evaluate(() =>
        [...document.querySelectorAll("html, header, .card, .scroller, td, dd")].filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.textContent.slice(0, 40)),
      );
      assert.deepEqual(cut, [], `${width} px`);
      if (width >= 700) assert.match((await page.locator(".flame text").allTextContents()).join(), /flux_x.*flux_y/, `${width} px`);
    }
    assert.match(await textOf("#timers .footer"), /^No room for .*Calls/);
    await page.getByLabel("All columns of timers").click();
    assert.match(await textOf("#timers tbody"), /493,827,156/);
  }));

/** Runs in the page. Each text's contrast with what is behind it, and the heat map's colours' with its ground. */
function contrasts() {
  const luminance = (colour) => {
    const [red, green, blue] = colour.match(/[\d.]+/g).map((part) => (part / 255 <= 0.04045 ? part / 255 / 12.92 : ((part / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const contrast = (...colours) => Math.max(...colours.map(luminance).map((it) => it + 0.05)) / Math.min(...colours.map(luminance).map((it) => it + 0.05));
  function ground(target) {
    const colour = target.matches(".flame g") ? getComputedStyle(target.firstChild).fill : getComputedStyle(target).backgroundColor;
    return colour.startsWith("rgba") ? ground(target.parentElement) : colour;
  }
  const texts = [...document.querySelectorAll("body :not(script, style, noscript, option)")].filter((it) => it.firstChild?.nodeType === Node.TEXT_NODE);
  const empty = getComputedStyle(document.querySelector("#communication .empty")).fill;
  return {
    texts: texts.map((it) => [it.textContent, contrast(getComputedStyle(it)[it instanceof SVGElement ? "fill" : "color"], ground(it))]),
    heat: [...document.querySelectorAll("#communication path")].map((it) => contrast(getComputedStyle(it).fill, empty)),
  };
}

test("in both colour schemes all text is legible, and the busiest pair stands out most", () =>
  withPage(longNames(), async (page) => {
    await press(FLAME_CURSOR, "ArrowDown", "Enter");
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const { texts, heat } = await page.evaluate(contrasts);
      assert.ok(texts.length > 100);
      assert.deepEqual(texts.filter(([, contrast]) => !(contrast >= 4.5)), [], colorScheme);
      assert.ok(heat.length === 2 && heat[1] > 4 * heat[0], `${colorScheme}: ${heat}`);
    }
  }));
