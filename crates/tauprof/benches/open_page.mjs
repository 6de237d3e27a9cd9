// Opens a page in a new headless Chromium, and prints the seconds until it is drawn, and then those
// that the slowest of a few clicks takes, or of a few zooms of a timeline. `make bench ONLY=page,waits` runs it.

import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [browserPath, file] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: browserPath });
const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });

async function secondsToDraw(action) {
  const start = performance.now();
  await action();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done)))));
  return (performance.now() - start) / 1000;
}

const opening = await secondsToDraw(async () => {
  await page.goto(pathToFileURL(file).href);
  await page.waitForFunction(() => document.querySelector("#ranks svg path"));
});
const clicks = [];
const timeline = page.locator("svg.lanes");
if (await timeline.count()) {
  await secondsToDraw(() => timeline.focus());
  for (const key of ["+", "+", "PageDown", "Escape"]) clicks.push(await secondsToDraw(() => page.keyboard.press(key)));
} else {
  for (const row of ["#timers tbody tr:nth-child(2)", "#ranks tbody tr:nth-child(2)", "#communication tbody tr:nth-child(2)"]) {
    clicks.push(await secondsToDraw(() => page.evaluate((selector) => document.querySelector(selector).click(), row)));
  }
}
console.log(opening, Math.max(...clicks));
await browser.close();
