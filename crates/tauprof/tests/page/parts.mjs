// Each part shows its figures, and a profile's text stays text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FLAME_CURSOR, namesIn, part, press, rowsOf, search, table, tauprof, textOf, withPage } from "./browser.mjs";
import { repeated, ring } from "./runs.mjs";

const [SCRIPT, IMAGE] = ["</script><script>alert(1)</script><!--", "<img src=x onerror=alert(1)>"];

test("the diagnosis opens the page, and selects what it blames", () => {
  const rank = (work) => ({ timers: { main: [1, 0, 1e7], [SCRIPT]: [1, work], "MPI_Barrier()": [1, 1e7 - work] } });
  return withPage({ threads: [rank(5e6), rank(1e7), rank(5e6)] }, async (page) => {
    const text = await textOf("[aria-label=Diagnosis]");
    assert.match(text, /held back by load imbalance.*compute 67%, MPI 33%.*load balance 0\.67.*Ranks 0, 2 wait 5\.00 s for rank 1 in MPI_Barrier/);
    assert.ok(text.includes("</script>"));
    await page.getByRole("button", { name: "Select MPI_Barrier", exact: true }).click();
    assert.equal(await textOf("#timers aside h2"), "MPI_Barrier()");
  });
});

test("the table, the flame graph and the charts work by keyboard", () =>
  withPage(ring(4), async (page) => {
    assert.deepEqual(await namesIn("timers"), ["kernel", "solve", "write", "main"]);
    await press("#timers th:has-text('Calls') button", "Enter");
    assert.equal((await namesIn("timers"))[0], "write");
    await press("nav a", "/", "k", "ArrowDown");
    assert.deepEqual(await namesIn("timers"), ["kernel"]);
    assert.match(await textOf("#timers aside"), /p50 400 µs.*mean 500 µs max 800 µs max is on rank 3/);
    await search("");

    assert.equal(await press(FLAME_CURSOR, "ArrowDown", "ArrowRight"), "write inclusive 200 µs, 7.6% exclusive 200 µs calls 16");
    await press(FLAME_CURSOR, "ArrowLeft", "Enter");
    assert.equal(await page.locator(".flame g").count(), 3);
    assert.equal(await textOf("#timers aside h2"), "solve");
    await press(FLAME_CURSOR, "Escape");
    assert.equal(await page.locator(".flame g").count(), 4);

    assert.match(await press("#ranks svg", "End", "ArrowLeft"), /^rank 2 on host1 solve 100 µs kernel 600 µs .* total 760 µs$/);
    assert.equal(await press("#communication svg", "ArrowRight"), "From rank 0 to rank 1 bytes 1.00 kB messages 2");
    assert.equal(await page.locator("#snapshots").count(), 0);

    // Tab reaches every part, and a table or a chart is one stop.
    await page.locator("nav a").last().focus();
    await page.evaluate(() => {
      window.stops = [];
      addEventListener("focusin", ({ target }) => window.stops.push(`${target.closest("main > [id]")?.id} ${target.tagName}`));
    });
    while (!(await page.evaluate(() => window.stops.at(-1) === "metadata TR" || window.stops.length > 150))) await page.keyboard.press("Tab");
    const stops = await page.evaluate(() => window.stops.filter((stop) => /(TR|svg|g)$/.test(stop) && !stop.startsWith("timers")));
    assert.deepEqual(stops, ["flame-graph g", "ranks svg", "ranks TR", "ranks TR", "communication svg", "communication TR", "events TR", "metadata TR"]);
  }));

test("sampled functions have a table, callers and a place in the flame graph", () => {
  const stack = (leaf) => `run => [CONTEXT] run => [UNWIND] main [{a.c} {3}] => [SAMPLE] ${leaf}`;
  const timers = { run: [1, 1000], [stack(`${IMAGE} [{a.c} {7}]`)]: [20, 200], [stack(`${IMAGE} [{a.c} {8}]`)]: [40, 400], [stack("read (blocked) [{libc.so} {0}]")]: [30, 300] };
  return withPage({ threads: [{ timers }] }, async (page) => {
    assert.deepEqual(await namesIn("timers"), ["run"]);
    assert.match(await textOf(table("functions")), /<img.*60\.0%.*read blocked.*30\.0%.*main/);
    assert.deepEqual(await rowsOf("lines"), [["a.c:8", "400 µs", "40.0%", "400 µs"], ["a.c:7", "200 µs", "20.0%", "200 µs"]]);
    assert.deepEqual(await rowsOf("callers of this function"), [["main", "60", "600 µs", "100.0%"]]);
    assert.match(await textOf("#functions"), /No sample covers 10\.0%/);
    assert.equal(await press(FLAME_CURSOR, "ArrowDown", "ArrowDown"), `${IMAGE} inclusive 600 µs, 60.0% exclusive 600 µs samples 60`);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("timed functions come first, and a large one is split among those inlined in it", () => {
  const driver = "drive [{a.c} {3,0}]";
  const stack = (frames) => `${driver} => [CONTEXT] ${driver} => ${frames}`;
  const timers = {
    [driver]: [1, 900, 1000],
    "hot [THROTTLED]": [9, 100],
    [stack(`[UNWIND] drive [{a.c} {4}] => [SAMPLE] ${IMAGE} [{a.c} {7}]`)]: [60, 600],
    [stack("[SAMPLE] drive [{a.c} {5}]")]: [30, 300],
  };
  return withPage({ groups: { "hot [THROTTLED]": "TAU_DISABLE|TAU_UNTIMED" }, threads: [{ timers }] }, async (page) => {
    assert.deepEqual((await page.locator("nav a").allInnerTexts()).slice(1, 3), ["Timers", "Functions"]);
    assert.match(await textOf("#timers aside"), /<img.*600 µs, 60\.0% \(its own code\) 300 µs, 30\.0%/);
    assert.deepEqual(await namesIn("timers"), ["drive [a.c:3]", "hot untimed"]);
    await press(`${table("timers")} tr[tabindex='0']`, "Enter");
    assert.equal(await textOf("#functions aside h2"), "drive");
  });
});

test("a name cannot turn round the figures beside it", () =>
  withPage({ threads: [{ timers: { main: [1, 88, 100], "a\u202eb": [1, 12], "main => a\u202eb": [1, 12] } }] }, async (page) => {
    assert.deepEqual(await namesIn("timers"), ["main", "a b"]);
    assert.doesNotMatch(await page.locator("main").textContent(), /\u202e/);
  }));

test("names stay text everywhere, and snapshots show growth", () => {
  const timers = (time) => ({ [SCRIPT]: [1, 10, 10 + time], [IMAGE]: [1, time], [`${SCRIPT} => ${IMAGE}`]: [1, time] });
  const thread = {
    metadata: { Executable: IMAGE, Hostname: SCRIPT, [IMAGE]: SCRIPT, SIGNAL: IMAGE, "BACKTRACE(1) 1": SCRIPT, "Starting Timestamp": "1000" },
    snapshots: [{ label: IMAGE, time: 1040, timers: timers(30) }, { label: "final", time: 1110, timers: timers(100), events: { [IMAGE]: [1] } }],
  };
  return withPage({ groups: { [SCRIPT]: "TAU_PHASE" }, threads: [thread] }, async (page) => {
    assert.deepEqual(await namesIn("timers"), [IMAGE, SCRIPT]);
    assert.equal(await textOf("h1"), IMAGE);
    assert.equal(await textOf(".crash li"), SCRIPT);
    assert.equal(await press("#snapshots svg", "End"), `final at 110 µs ${IMAGE} 70.0 µs`);
    assert.equal(await press("#phases svg"), `${SCRIPT} ${IMAGE} 100 µs (the phase itself) 10.0 µs total 110 µs`);
    await press(`${table("timers")} tr[tabindex='0']`, "End");
    await page.reload();
    assert.equal(await textOf("#timers aside h2"), SCRIPT);
    assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);
  });
});

test("I/O, the heap and OpenMP's regions are shown", () => {
  const [file, place] = ["<file=&amp;<img src=x onerror=alert(1)>", "solve:4 [{a.c} {4,0}]"];
  const [region, task, barrier] = ["Parallel_Region", "Implicit_Task", "Sync_Region_Barrier_Implicit"].map((kind) => `OpenMP_${kind} ${place}`);
  const events = {
    "Heap Peak (bytes)": [4000],
    "Heap Peak Time (us)": [20],
    "Heap Held at Peak : setup => [UNWIND] main [{/a.c} {9}] => [UNWIND] grow<b> [{/a.c} {3}]": [1000, 1000, 1000],
  };
  for (const context of ["", " : save => write()"]) {
    Object.assign(events, { [`Bytes Written ${file}${context}`]: repeated(4, () => 500), [`Write Time (us) ${file}${context}`]: repeated(4, () => 250) });
  }
  const threads = [
    { rank: 0, timers: { ".TAU application": [1, 1000, 5000], [region]: [1, 0, 4000], [task]: [1, 1000], [barrier]: [1, 3000] }, events },
    { rank: 0, thread: 1, timers: { ".TAU application": [1, 0, 4000], [task]: [1, 4000] } },
  ];
  return withPage({ threads }, async (page) => {
    const figures = ["write", "1.00 ms", "4", "2.00 kB", "2.00 MB/s"];
    assert.deepEqual(await rowsOf("I/O by file"), [["&amp;<img src=x onerror=alert(1)", ...figures]]);
    assert.deepEqual(await rowsOf("I/O by caller"), [["save => write()", ...figures]]);
    assert.deepEqual(await page.locator("#heap td").allInnerTexts(), ["grow<b> [a.c:3]", "75.0%", "3.00 kB", "", "3"]);
    assert.deepEqual(await page.locator("#heap li").allInnerTexts(), ["grow<b> [a.c:3]", "main [a.c:9]"]);
    assert.deepEqual(await rowsOf("OpenMP regions"), [[place, "80.0%", "4.00 ms", "37.5%", "37.5%", "1", "2", "rank 0, thread 1"]]);
    await press(`${table("OpenMP regions")} tr[tabindex='0']`, "Enter");
    assert.equal(await textOf("#timers aside h2"), task);
  });
});

test("call sites are ranked as in the report and counted once, and an MPI error is shown like a crash", () => {
  const [halo, sum] = ["[CALLSITE] MPI_Send() [@] [halo] [{/s/a.c} {7}]", "[CALLSITE] MPI_Send() [@] [sum] [{/s/a.c} {9}]"];
  const thread = (rank) => ({
    timers: { main: [1, 1000 - 100 * rank, 1200], "MPI_Send()": [3, 200 + 100 * rank], [sum]: [1, 50], [halo]: [2, 150 + 100 * rank] },
    events: { [`Call site bytes : ${halo}`]: [64, 100], [`Call site time (us) <bytes=64..127> : ${halo}`]: [50, 100 + 100 * rank] },
    metadata: rank === 1 ? { "MPI Error": "message truncated", "MPI Error Place": "MPI_Recv() at a.c:12" } : {},
  });
  return withPage({ threads: repeated(2, thread) }, async (page) => {
    assert.match(await textOf(".crash"), /MPI error on rank 1: message truncated, in MPI_Recv\(\) at a\.c:12/);
    const rows = await rowsOf("call sites");
    assert.deepEqual(rows[0], ["MPI_Send", "halo [a.c:7]", "16.7%", "80.0%", "400 µs", "4", "328 B", "150 µs", "200 µs", "250 µs", "rank 1", "0.25"]);
    assert.deepEqual(rows.map(([, place]) => place), tauprof("report", "--view", "sites").match(/\w+ \[a\.c:\d\]/g));
    assert.deepEqual(await rowsOf("calls by size"), [["64 to 127", "4", "400 µs", "50.0 µs", "100 µs", "200 µs"]]);
    assert.deepEqual(await namesIn("timers"), ["main", "MPI_Send()"]);
    assert.equal(await page.locator("#events").count(), 0);
    assert.equal(await press("#ranks svg", "End"), "rank 1 main 900 µs MPI_Send() 300 µs total 1.20 ms");
    await press(`${table("call sites")} tr[tabindex='0']`, "Enter");
    assert.equal(await textOf("#timers aside h2"), "MPI_Send()");
    assert.match(await press("#ranks svg", "End"), /^rank 1 .*halo.* 250 µs other timers 950 µs total 1\.20 ms$/);
  });
});

test("each value of the metadata has its ranks, and the search finds them all", () => {
  const metadata = (rank) => ({ Hostname: rank === 2 ? "oak" : "elm", pid: `${700 + rank}`, Shell: "sh", "Command Line": `app --token=hush${rank}`, ...(rank === 3 && { Odd: "yes" }) });
  return withPage({ threads: repeated(6, (rank) => ({ timers: { main: [1, 10] }, metadata: metadata(rank) })) }, async (page) => {
    const rows = async (...names) => (await rowsOf("metadata")).filter(([name]) => names.includes(name));
    assert.deepEqual(await rows("Hostname", "Odd", "Shell"), [["Hostname", "elm", "ranks 0-1, 3-5"], ["Hostname", "oak", "rank 2"], ["Odd", "yes", "rank 3"], ["Shell", "sh", "all"]]);
    assert.doesNotMatch(await page.content(), /hush/);
    assert.equal((await rows("pid")).at(-1)[1], "703 show 2 more");
    await page.locator("mark.more").last().click();
    assert.equal((await rows("pid")).length, 6);
    await search("oak");
    assert.deepEqual(await namesIn("ranks"), ["rank 2"]);
    assert.match(await textOf(part("Metadata")), /Hostname oak rank 2 1 of \d+ rows/);
  });
});

test("a page of some ranks names them", () =>
  withPage(ring(4), async () => assert.equal(await textOf(".notice"), "This page has only rank 2, thread 0."), ["--rank", "2"]));
