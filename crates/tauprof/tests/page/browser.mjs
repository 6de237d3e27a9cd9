// Opens a run's page, and does what a user does.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { merged } from "./runs.mjs";
import { writeTrace } from "./traces.mjs";

const folder = mkdtempSync(join(tmpdir(), "tauprof-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, timeout: 0 });
const context = await browser.newContext({ offline: true, permissions: ["clipboard-read"] });
context.setDefaultTimeout(Number(process.env.PAGE_TIMEOUT_MS ?? 120_000));
const page = await context.newPage();
let [mishaps, pages] = [[], 0];
for (const kind of ["pageerror", "console", "dialog"]) page.on(kind, (mishap) => mishaps.push(mishap.text?.() ?? mishap));
page.on("request", (request) => !request.isNavigationRequest() && mishaps.push(request.url()));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

let input;

/** On the run of the page that is open. */
export const tauprof = (command, ...options) => execFileSync(process.env.TAUPROF, [command, input, ...options], { stdio: "pipe", encoding: "utf8" });

/** Until what was asked for is drawn, and scrolled to. */
export const settle = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done)))));

/** Hands `check` the run's page. Any error, dialog or request fails the test. */
export async function withPage(run, check, options = []) {
  const output = join(folder, `${++pages}.html`);
  input = join(folder, run.trace ? `trace-${pages}` : "tauprofile.xml");
  if (run.trace) writeTrace(input, run.trace);
  else writeFileSync(input, merged(run));
  tauprof("html", "-o", output, ...options);
  await visit(output, check);
}

/** The same for the page of `tauprof scaling`. */
export async function withScalingPage(runs, check) {
  const output = join(folder, `${++pages}.html`);
  const files = runs.map((_, number) => join(folder, `${pages}-${number}.xml`));
  for (const [number, run] of runs.entries()) writeFileSync(files[number], merged(run));
  execFileSync(process.env.TAUPROF, ["scaling", ...files, "--html", output]);
  await visit(output, check);
}

async function visit(output, check) {
  mishaps = [];
  await page.setViewportSize({ width: 1400, height: 800 });
  await page.emulateMedia({ colorScheme: "light", media: "screen" });
  await page.goto(pathToFileURL(output).href);
  await settle();
  await check(page);
  assert.deepEqual(mishaps, []);
}

const squeezed = (text) => text.replace(/\s+/g, " ").trim();

export const textOf = async (selector) => squeezed(await page.locator(selector).first().innerText());

/** Presses keys on an element, and returns the tooltip. */
export async function press(selector, ...keys) {
  await page.locator(selector).first().focus();
  for (const key of keys) await page.keyboard.press(key);
  await settle();
  return (await page.locator("#tooltip").isVisible()) ? textOf("#tooltip") : "";
}

export const table = (label) => `table[aria-label="${label}"]`;
export const part = (title) => `section[aria-label="${title}"]`;
export const FLAME_CURSOR = ".flame [tabindex='0']";

/** The text of each cell. */
export const rowsOf = (label) => page.locator(`${table(label)} tbody tr`).evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())));
export const namesIn = async (label) => (await rowsOf(label)).map(([name]) => name);
export const frames = (selector = "") => page.locator(`.flame g${selector}`).evaluateAll((all) => all.map((frame) => frame.getAttribute("aria-label")));
export const search = (text) => page.locator("input[type=search]").fill(text);

export async function downloaded(label) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByLabel(`Download ${label}`).first().click()]);
  return readFileSync(await file.path(), "utf8");
}

/** Whether all of it can be seen: it is on the screen, and nothing covers or clips it. */
export const isInSight = (selector) =>
  page.locator(selector).first().evaluate((target) => {
    const { left, top, bottom } = target.getBoundingClientRect();
    return [top + 3, bottom - 3].every((y) => target.contains(document.elementFromPoint(left + 3, y)));
  });
