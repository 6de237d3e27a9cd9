// The HTML page in headless Chromium. TAUPROF and CHROMIUM name the programs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "tauprof-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, timeout: 0 });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** A merged file. A thread is a list of profiles, each with rows of numbers as the format has them. */
function merged({ timers, events = [], metadata = {}, threads, isOneRank = false }) {
  const pairs = Object.entries(metadata).map(([name, value]) => `<attribute><name>${escaped(name)}</name><value>${escaped(value)}</value></attribute>`);
  const lines = (rows = []) => rows.map((row) => `${row.join(" ")}\n`).join("");
  const profile = (rank) => ({ label = "", time = 0, rows, samples }) =>
    `<profile thread="${rank}"><name>${escaped(label)}</name><timestamp>${time}</timestamp>
     <interval_data metrics="0">\n${lines(rows)}</interval_data><atomic_data>\n${lines(samples)}</atomic_data></profile>`;
  return [
    `<profile_xml><definitions thread="*"><metric id="0"><name>TIME</name></metric>`,
    ...timers.map(([name, group = "TAU_USER"], id) => `<event id="${id}"><name>${escaped(name)}</name><group>${group}</group></event>`),
    ...events.map((name, id) => `<userevent id="${id}"><name>${escaped(name)}</name></userevent>`),
    "</definitions>",
    ...threads.map(
      (profiles, rank) =>
        `<thread id="${rank}" node="${isOneRank ? 0 : rank}" context="0" thread="${isOneRank ? rank : 0}"><metadata>${pairs.join("")}</metadata></thread>${profiles.map(profile(rank)).join("")}`,
    ),
    "</profile_xml>",
  ].join("\n");
}

/** Hands `check` the run's page. Any error, dialog or request fails the test. */
async function withPage(run, check) {
  const [input, output] = ["tauprofile.xml", "page.html"].map((name) => join(folder, name));
  writeFileSync(input, merged(run));
  execFileSync(process.env.TAUPROF, ["html", input, "-o", output], { stdio: "pipe" });
  const page = await browser.newPage({ offline: true });
  page.setDefaultTimeout(120_000);
  const [url, mishaps] = [pathToFileURL(output).href, []];
  for (const kind of ["pageerror", "console", "dialog"]) page.on(kind, (mishap) => mishaps.push(mishap.text?.() ?? mishap));
  page.on("request", (request) => request.url() !== url && mishaps.push(request.url()));
  await page.goto(url);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  /** Presses keys on an element, and returns the tooltip. */
  const press = async (selector, ...keys) => {
    await page.locator(selector).first().focus();
    for (const key of keys) await page.keyboard.press(key);
    return (await page.locator("#tooltip").innerText()).replace(/\s+/g, " ");
  };
  await check(page, press);
  assert.deepEqual(mishaps, []);
  await page.close();
}

const timerNames = (page) => page.locator("#timers td.name").allInnerTexts();

/** `solve` takes 100 µs a call, and calls `kernel`. Each rank sends to the next. */
function ring(ranks, kernelTime) {
  const thread = (_, rank) => {
    const kernel = kernelTime(rank);
    const own = [[1, 1, 100, 100 + kernel], [1, 0, kernel, kernel], [4, 0, 50, 50]];
    const rows = [[1, 5, 10, 160 + kernel], ...own, ...own].map((row, id) => [id, ...row]);
    return [{ rows, samples: [[(rank + 1) % ranks, 2, 500, 500, 500, 500_000]] }];
  };
  return {
    timers: ["main", "solve", "kernel", "write", "main => solve", "main => solve => kernel", "main => write"].map((name) => [name]),
    events: Array.from({ length: ranks }, (_, rank) => `Message size sent to node ${rank}`),
    threads: Array.from({ length: ranks }, thread),
  };
}

test("the table, the flame graph and the charts work by keyboard", () =>
  withPage(ring(4, (rank) => 200 * (rank + 1)), async (page, press) => {
    assert.deepEqual(await timerNames(page), ["kernel", "solve", "write", "main"]);
    await press("#timers th:has-text('Calls') button", "Enter");
    assert.equal((await timerNames(page))[0], "write");
    await press("nav a", "/", "k", "ArrowDown");
    assert.deepEqual(await timerNames(page), ["kernel"]);
    assert.match(await page.locator("#timers aside").innerText(), /p50\s+400 µs.*mean\s+500 µs.*slowest\s+3\.0/s);

    assert.match(await press(".flame [tabindex='0']", "ArrowDown", "ArrowRight"), /^write .* exclusive 200 µs calls 16$/);
    await press(".flame [tabindex='0']", "ArrowLeft", "Enter");
    assert.equal(await page.locator(".flame div").count(), 3);
    assert.equal(await page.locator("#timers aside h2").innerText(), "solve");
    await press(".flame [tabindex='0']", "Escape");
    assert.equal(await page.locator(".flame div").count(), 4);

    assert.match(await press("#ranks canvas", "End", "ArrowLeft"), /2\.0 kernel 600 µs .* total 760 µs/);
    assert.equal(await press("#communication canvas", "ArrowRight"), "From rank 0 to rank 1 bytes 1.00 kB messages 2");
  }));

test("sampled functions have a table, and stand in the flame graph below their timer", () => {
  const name = "<img src=x onerror=alert(1)>";
  const stack = (leaf) => [`run => [CONTEXT] run => [UNWIND] main [{a.c} {3}] => [SAMPLE] ${leaf}`, "TAU_UNWIND|TAU_SAMPLE|TAU_CALLPATH"];
  const run = {
    timers: [["run"], stack(`${name} [{a.c} {7}]`), stack(`${name} [{a.c} {8}]`), stack("read (blocked) [{libc.so} {0}]")],
    threads: [[{ rows: [[0, 1, 0, 1000, 1000], [1, 20, 0, 200, 200], [2, 40, 0, 400, 400], [3, 30, 0, 300, 300]] }]],
  };
  return withPage(run, async (page, press) => {
    assert.deepEqual(await timerNames(page), ["run"]);
    assert.match(await page.locator("#functions tbody").innerText(), /^<img.*60\.0%.*read\s*blocked.*30\.0%.*main/s);
    assert.match(await page.locator("#functions aside").innerText(), /line 8\s+400 µs, 40\.0%\s+line 7/);
    assert.match(await page.locator("#functions").innerText(), /No sample covers 10\.0%/);
    assert.equal(await press(".flame [tabindex='0']", "ArrowDown", "ArrowDown"), `${name} share of the run 60.0% with what is below 600 µs exclusive 600 µs samples 60`);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("timed functions come first, and a large one is split among those inlined in it", () => {
  const [driver, name] = ["drive [{a.c} {3,0}]", "<img src=x onerror=alert(1)>"];
  const stack = (frames) => [`${driver} => [CONTEXT] ${driver} => ${frames}`, "TAU_UNWIND|TAU_SAMPLE|TAU_CALLPATH"];
  const run = {
    timers: [[driver], ["hot [THROTTLED]", "TAU_DISABLE|TAU_UNTIMED"], stack(`[UNWIND] drive [{a.c} {4}] => [SAMPLE] ${name} [{a.c} {7}]`), stack("[SAMPLE] drive [{a.c} {5}]")],
    threads: [[{ rows: [[0, 1, 9, 900, 1000], [1, 9, 0, 100, 100], [2, 60, 0, 600, 600], [3, 30, 0, 300, 300]] }]],
  };
  return withPage(run, async (page) => {
    assert.deepEqual((await page.locator("nav a").allInnerTexts()).slice(1, 3), ["Timers", "Functions"]);
    assert.match(await page.locator("#timers aside").innerText(), /<img.*600 µs, 60\.0%\s+\(its own code\)\s+300 µs, 30\.0%/s);
    assert.match((await timerNames(page))[1], /hot\s*untimed/);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("one slow rank among 10,000 can be found, and the page stays small", () =>
  withPage(ring(10_000, (rank) => (rank === 9998 ? 9000 : 200)), async (page, press) => {
    assert.ok((await page.locator("*").count()) < 3000);
    assert.match(await press("#ranks canvas", "End"), /9998\.0, the busiest of \d+ kernel 9\.00 ms/);
    assert.match(await press("#ranks canvas", "+", "+", "+", "ArrowLeft"), /9997\.0 kernel 200 µs/);
    assert.match(await press("#communication canvas"), /From rank 0–63 to rank 0–63 bytes 63\.0 kB/);
  }));

test("names stay text everywhere, and snapshots show growth", async () => {
  const [script, image] = ["</script><script>alert(1)</script><!--", "<img src=x onerror=alert(1)>"];
  const rows = (time) => [[0, 1, 1, 10, 10 + time], [1, 1, 0, time, time], [2, 1, 0, time, time]];
  const run = {
    timers: [[script, "TAU_PHASE"], [image], [`${script} => ${image}`]],
    events: [image],
    metadata: { Executable: image, Hostname: script, [image]: script, SIGNAL: image, "BACKTRACE(1) 1": script, "Starting Timestamp": "1000" },
    threads: [[{ label: image, time: 1040, rows: rows(30) }, { label: "final", time: 1110, rows: rows(100), samples: [[0, 1, 1, 1, 1, 1]] }]],
  };
  await withPage(run, async (page, press) => {
    assert.deepEqual(await timerNames(page), [image, script]);
    assert.equal(await page.locator("h1").innerText(), image);
    assert.equal(await page.locator(".crash li").innerText(), script);
    assert.equal(await press("#snapshots canvas", "End"), `final at 110 µs ${image} 70.0 µs`);
    assert.equal(await press("#phases canvas"), `${script} ${image} 100 µs (the phase itself) 10.0 µs total 110 µs`);
    assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);
  });
});

test("I/O is shown by file and by caller, and a file's name stays text", async () => {
  const file = "<file=&amp;<img src=x onerror=alert(1)>";
  const events = [`Bytes Written ${file}`, `Write Time (us) ${file}`];
  const samples = [[4, 500, 500, 500, 1e6], [4, 250, 250, 250, 25e4]];
  const run = {
    timers: [[".TAU application"]],
    events: [...events, ...events.map((name) => `${name} : save => write()`)],
    threads: [[{ rows: [[0, 1, 0, 4000, 4000]], samples: [...samples, ...samples].map((row, id) => [id, ...row]) }]],
  };
  await withPage(run, async (page) => {
    const cells = (title) => page.locator(`table[aria-label="${title}"] td`).allInnerTexts();
    const figures = ["write", "1.00 ms", "4", "2.00 kB", "2.00 MB/s"];
    assert.deepEqual(await cells("I/O by file"), ["&amp;<img src=x onerror=alert(1)", ...figures]);
    assert.deepEqual(await cells("I/O by caller"), ["save => write()", ...figures]);
  });
});

test("the heap's holders are listed with their stacks", async () => {
  const held = "Heap Held at Peak : setup => [UNWIND] main [{/a.c} {9}] => [UNWIND] grow<b> [{/a.c} {3}]";
  const values = [[1, 4000], [1, 20], [3, 1000]];
  const run = {
    timers: [[".TAU application"]],
    events: ["Heap Peak (bytes)", "Heap Peak Time (us)", held],
    threads: [[{ rows: [[0, 1, 0, 40, 40]], samples: values.map(([count, each], id) => [id, count, each, each, each, count * each ** 2]) }]],
  };
  await withPage(run, async (page) => {
    assert.deepEqual(await page.locator("#heap td").allInnerTexts(), ["grow<b> [a.c:3]", "75.0%", "3.00 kB", "", "3"]);
    assert.deepEqual(await page.locator("#heap li").allInnerTexts(), ["grow<b> [a.c:3]", "main [a.c:9]"]);
  });
});

test("OpenMP's regions are shown with their imbalance and slowest thread", async () => {
  const place = "solve:4 [{a.c} {4,0}]";
  const kinds = ["Parallel_Region", "Implicit_Task", "Sync_Region_Barrier_Implicit"];
  const run = {
    isOneRank: true,
    timers: [[".TAU application"], ...kinds.map((kind) => [`OpenMP_${kind} ${place}`])],
    threads: [
      [{ rows: [[0, 1, 1, 1000, 5000], [1, 1, 2, 0, 4000], [2, 1, 0, 1000, 1000], [3, 1, 0, 3000, 3000]] }],
      [{ rows: [[0, 1, 2, 0, 4000], [2, 1, 0, 4000, 4000]] }],
    ],
  };
  await withPage(run, async (page) => {
    const cells = await page.locator('table[aria-label="OpenMP regions"] td').allInnerTexts();
    assert.deepEqual(cells, [place, "80.0%", "4.00 ms", "1", "2", "37.5%", "37.5%", "0.1"]);
  });
});
