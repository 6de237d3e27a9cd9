// Opens files in speedscope, and prints the rows of each one's table of frames as a line of JSON.
// node speedscope.mjs CHROMIUM FILE...

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { chromium } from "playwright-core";

const [executablePath, ...files] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, timeout: 0 });
try {
  for (const file of files) {
    const page = await browser.newPage({ offline: true });
    page.setDefaultTimeout(120_000);
    // It tells of a file that it cannot read in a dialog.
    page.on("dialog", (dialog) => {
      throw new Error(`${file}: ${dialog.message()}`);
    });
    const app = new URL("../../node_modules/speedscope/dist/release/index.html", import.meta.url);
    await page.goto(app.href);
    await page.setInputFiles("input[type=file]", { name: basename(file), mimeType: "text/plain", buffer: readFileSync(file) });
    await page.getByText("Sandwich").click();
    await page.waitForSelector("tr td");
    const rows = await page.$$eval("tr:has(td)", (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
    console.log(JSON.stringify(rows));
  }
} finally {
  await browser.close();
}
