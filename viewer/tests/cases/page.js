import assert from "node:assert/strict";
import { test } from "node:test";
import {
  ask,
  assertEqualsTop,
  assertNear,
  auger,
  doubleClick,
  goTo,
  open,
  press,
  recordStages,
  rowsOf,
  sample,
  save,
  serve,
  settle,
  showTab,
  stateOf,
  textsDrawn,
  emulatesDark,
  view,
} from "../harness.js";
import { recordScript, stages, once } from "../recordings.js";

const small = save(
  "small.folded",
  "main;solve;dot 600\nmain;solve 100\nmain;read;dot 200\nmain;read;read;parse 100\n",
);
const TABS = [
  "Summary",
  "Bottom-up",
  "Caller/Callee",
  "Top-down",
  "Flame graph",
  "Treemap",
  "Timeline",
  "Source",
];

const selectedName = async (page) => (await settle(page), page.textContent("footer .name"));

const paintedShare = (page) =>
  page.$eval("canvas", (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((value, i) => i % 4 === 3 && value).length / (data.length / 4);
  });

test("every tab opens, says how to read it, and keeps the selection", async (t) => {
  const page = await view(t, stages(), "#tab=bottom-up&search=squeeze");
  await page.click("tbody tr");
  await page.fill("#search", "");
  for (const name of TABS) {
    await showTab(page, name);
    assert.match(await page.textContent(".guide"), /^[A-Z].{30,}\.$/);
    assert.equal(await selectedName(page), "squeeze");
    if (/Flame|Treemap|Timeline/.test(name)) {
      await page.waitForFunction(() => document.querySelector("canvas").width > 300);
      assert.ok((await paintedShare(page)) > 0.05, name);
    } else assert.ok((await page.locator("main tbody tr").count()) >= 3, name);
  }
  assert.match(await page.textContent("tr[aria-current=true]"), /zlib\.compress/);
  await page.reload();
  await page.waitForSelector("tr[aria-current=true]");
  assert.equal(await selectedName(page), "squeeze");
  await page.goBack();
  await page.waitForSelector("#tab-timeline[aria-selected=true]");
});

test("the page works from a web server as from a file", async (t) => {
  auger(["view", small, "--no-open", "-o", "served.html"]);
  const page = await open(t, "served.html", "#tab=bottom-up", await serve(t, "served.html"));
  await assertEqualsTop(page, small, []);
});

test("the summary has the findings, the verdict, the hotspots and the threads", async (t) => {
  const page = await view(t, stages());
  const report = ask("report", stages());
  assert.equal(
    await page.locator(".findings > li").count(),
    report.findings.length + report.hotspots.length,
  );
  assert.equal(await page.locator(`.verdict.${report.trust.verdict}`).count(), 1);
  const top = ask("top", stages()).rows.slice(0, 5);
  (await rowsOf(page, "Hotspots")).forEach((row, i) =>
    assertNear(row.self.weight, top[i].self * 1e9, 2, row.name),
  );
  assert.equal(
    await page.locator(".glance").count(),
    ask("top", stages(), "--by", "thread").rows.length,
  );
});

test("the numbers equal auger top under each filter", async (t) => {
  const page = await view(t, stages(), "#tab=bottom-up");
  await assertEqualsTop(page, stages(), []);
  await page.getByLabel("Metric").selectOption("cpu");
  await page.getByLabel("Show all frames").check();
  await assertEqualsTop(page, stages(), ["--metric", "cpu", "--all-frames"]);
  await goTo(page, "tab=bottom-up");
  await page.getByLabel("Region").selectOption("step");
  await assertEqualsTop(page, stages(), ["--region", "step"]);
  const thread = (
    await page.getByLabel("Thread", { exact: true }).locator("option").allTextContents()
  ).at(-1);
  await page.getByLabel("Thread", { exact: true }).selectOption({ label: thread });
  await assertEqualsTop(page, stages(), ["--region", "step", "--thread", thread.split(" ").at(-1)]);
  await goTo(page, "tab=callers&events=2:103&metric=cpu");
  await assertEqualsTop(
    page,
    stages(),
    ["--events", "2:103", "--metric", "cpu"],
    "Functions by total",
  );
  await goTo(page, "tab=bottom-up&metric=wait&time=0.1:");
  await assertEqualsTop(page, stages(), ["--metric", "wait", "--time", "0.1:"]);
});

test("idle pool threads are left out as in auger top, until asked for", async (t) => {
  const script = `import concurrent.futures, time
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    list(pool.map(time.sleep, [0.002] * 3))
    time.sleep(1)`;
  auger(["record", "-q", "-o", "pool", "--wall", "--", "/usr/bin/python3", "-c", script]);
  const page = await view(t, "pool", "#tab=bottom-up");
  assert.match(await page.textContent(".guide"), /Left out: \d idle pool thread/);
  await assertEqualsTop(page, "pool", []);
  await page.getByRole("button", { name: "Include them" }).click();
  await assertEqualsTop(page, "pool", ["--thread", "*"]);
  const flame = auger(["flame", "pool", "--base", "pool", "-o", "-"]);
  assert.match(flame, /time: (\S+ s) in .* against \1 in pool\. Left out: \d idle/);
});

test("ranks can be told apart, and the command line's filters hold", async (t) => {
  for (const rank of ["0", "1"]) {
    recordStages("job", [], {
      OMPI_COMM_WORLD_RANK: rank,
      OMPI_COMM_WORLD_SIZE: "2",
      PMIX_NAMESPACE: "7",
    });
  }
  const page = await view(t, "job", "", ["--ignore", "squeeze"]);
  assert.match(await page.textContent(".guide"), /only what passes --ignore squeeze/);
  await page.locator(".glance", { hasText: "rank 1" }).click();
  await showTab(page, "Bottom-up");
  await assertEqualsTop(page, "job", ["--rank", "1", "--ignore", "squeeze"]);
});

test("calls, trees and lines add up, with recursion counted once", async (t) => {
  const page = await view(t, small, "#tab=callers");
  const totals = async (label) =>
    (await rowsOf(page, label)).map((row) => `${row.name} ${row.total.weight}`);
  assert.deepEqual(await totals("Callers"), ["solve 600", "read 200"]);
  await page.locator('[aria-label="Callers"] tr', { hasText: "read" }).click();
  assert.deepEqual(await totals("Callers"), ["main 300", "read 100"]);
  assert.deepEqual(await totals("Callees"), ["dot 200", "read 100", "parse 100"]);
  await showTab(page, "Top-down");
  assert.deepEqual(await totals("Call tree"), [
    "main 1000",
    "solve 700",
    "dot 600",
    "read 300",
    "dot 200",
    "read 100",
  ]);
  await page.fill("#search", "pars");
  assert.deepEqual(await totals("Call tree"), ["main 1000", "read 300", "read 100", "parse 100"]);

  const source = await view(t, stages(), "#tab=source");
  const lines = await rowsOf(source, "stages.py");
  for (const { line, total } of ask("source", "stages.py", stages()).rows.filter(
    (row) => row.total,
  )) {
    assertNear(
      lines.find(({ name }) => name === String(line)).total.weight,
      total * 1e9,
      2,
      `line ${line}`,
    );
  }
  assert.match(lines[11].code.text, /# <b>the hot line<\/b>(on a generator)?$/);
});

test("tables sort, and everything works by keyboard", async (t) => {
  const page = await view(t, small);
  await page.keyboard.press("2");
  await page.getByRole("button", { name: /^Function/ }).press("Enter");
  const names = async () => (await rowsOf(page, "Functions by self")).map(({ name }) => name);
  assert.deepEqual(await names(), ["dot", "main", "parse", "read", "solve"]);
  await press(page, "Tab", "ArrowRight", "ArrowDown");
  assert.deepEqual((await names()).slice(0, 3), ["dot", "read", "solve"]);
  assert.equal(await selectedName(page), "read");
  assert.match(await page.textContent(".stacks summary"), /300, 30\.0%.* from main/);
  for (const tab of ["5", "6"]) {
    await press(page, tab);
    await page.focus(".picture");
    await press(page, "ArrowDown", "ArrowDown", "Enter");
    assert.match(await selectedName(page), /solve|dot/);
    assert.ok((await stateOf(page)).zoom);
    await press(page, "Escape");
    assert.equal((await stateOf(page)).zoom, undefined);
  }
  await press(page, "/", "d", "o");
  assert.match(await page.textContent(".filters"), /in 80\.0% of the stacks/);
});

test("the flame graph's boxes are where their weights put them", async (t) => {
  const page = await view(t, small, "#tab=flame");
  const { x, y, width } = await page.locator("canvas").boundingBox();
  const pointAt = (share, row) => page.mouse.move(x + share * width, y + 19 * row + 9);
  const describe = async (share, row) => (await pointAt(share, row), page.textContent(".tooltip"));
  assert.match(await describe(0.69, 2), /^solve700, 70\.0%/);
  assert.match(await describe(0.71, 2), /^read300, 30\.0%/);
  await page.click("canvas", { position: { x: 0.71 * width, y: 47 } });
  await settle(page);
  assert.match(await describe(0.7, 4), /^parse100/);
  await page.getByLabel("Inverted").check();
  await settle(page);
  assert.match(await describe(0.79, 1), /^dot800/);
  assert.match(await describe(0.79, 2), /^read200/);
});

test("a file without stacks shows its own numbers, and labels the estimate", async (t) => {
  auger(["export", "pstats", stages(), "--metric", "cpu", "-o", "stages.pstats"]);
  const page = await view(t, "stages.pstats", "#tab=bottom-up");
  await assertEqualsTop(page, "stages.pstats", []);
  await showTab(page, "Flame graph");
  assert.match(await page.textContent(".guide"), /Stacks are estimated/);
  await showTab(page, "Timeline");
  assert.match(await page.textContent("main"), /does not say when/);
});

test("imported files equal auger top, with cycles and with unknown totals", async (t) => {
  for (const file of ["cycles.callgrind", "vtune-hotspots.csv"].map(sample)) {
    await assertEqualsTop(await view(t, file, "#tab=bottom-up"), file, []);
  }
});

test("Compare equals auger diff", async (t) => {
  const old = save("old.folded", "main;solve;dot 6000\nmain;solve 100\nmain;gone 300\n");
  const page = await view(t, small, "#tab=compare&compare=all&unclear=1", ["--base", old]);
  const rows = (await rowsOf(page, "Changes")).map((row) => [
    row.name,
    row.old.weight,
    row.new.weight,
    row.verdict.text,
  ]);
  assert.deepEqual(
    rows,
    ask("diff", old, small).rows.map((row) => [row.function, row.old, row.new, row.verdict]),
  );
  await page.click("tbody tr");
  assert.equal(await selectedName(page), "dot");
});

test("findings and verdicts follow the filters, or say that they do not", async (t) => {
  const old = recordStages("earlier", []);
  const filters = ["--metric", "cpu", "--region", "save"];
  const page = await view(t, stages(), "#tab=compare&region=save&compare=all&unclear=1", [
    "--base",
    old,
    "--metric",
    "cpu",
  ]);
  const [row] = await rowsOf(page, "Changes");
  assertNear(
    row.change.weight,
    ask("diff", old, stages(), ...filters).rows[0].change * 1e9,
    2,
    row.name,
  );
  await showTab(page, "Summary");
  const { findings, hotspots } = ask("explain", stages(), ...filters);
  const largest = Math.max(...[...findings, ...hotspots].map((finding) => finding.share_pct));
  assertNear(
    parseFloat(await page.textContent(".findings .size b")),
    largest,
    0.06,
    "the first finding",
  );
  assert.equal(await page.locator("main .notice").count(), 0);
  await goTo(page, "time=0.01:");
  assert.match(await page.textContent("main .notice"), /about all of “CPU time”/);
  const headings = await page.locator(".unfiltered h2").allTextContents();
  assert.equal(headings.filter((text) => text.startsWith("Without the filters")).length, 2);
});

test("names stay text, in the page and in the SVG", async (t) => {
  const name = '</script><img src=x onerror="console.log(1)">]]><!--&amp\\';
  const profile = save("<b>.folded", `main;${name} 70\nmain;__proto__ 30\n`);
  const page = await view(
    t,
    profile,
    "#fn=constructor&color=__proto__&zoom=x.y&thread=9-&search=(",
  );
  await goTo(page, "tab=bottom-up");
  assert.equal(
    (await rowsOf(page, "Functions by self"))[0].function.text.slice(0, 12),
    name.slice(0, 12),
  );
  for (const tab of TABS) await showTab(page, tab);
  assert.equal(await page.locator("img, h1 b").count(), 0);
  auger(["flame", profile, "-o", "names.svg"]);
  const flame = await open(t, "names.svg");
  assert.ok((await flame.textContent("#boxes")).includes(name));
  assert.equal(await flame.locator("img").count(), 0);
});

test("an empty profile says why, in light and in dark", async (t) => {
  auger(["record", "-q", "-o", "paused", "--start-paused", "--", "sleep", "0.3"]);
  const page = await view(t, "paused");
  for (const tab of TABS) {
    await showTab(page, tab);
    assert.match(await page.textContent("main"), /^No samples/);
  }
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  if (emulatesDark) await page.emulateMedia({ colorScheme: "dark" });
  else await page.getByRole("button", { name: "Dark" }).click();
  const toggle = page.getByRole("button", { name: "Light" });
  await toggle.waitFor();
  assert.notEqual(await paper(), light);
  await toggle.click();
  assert.equal(await paper(), light);
});

test("a very deep stack harms no tab", async (t) => {
  const frames = Array.from({ length: 30000 }, (_, i) => `f${i % 3}`);
  const deep = save("deep.folded", `${frames.join(";")} 5\n`);
  const page = await view(t, deep);
  for (const tab of TABS) await showTab(page, tab);
  await showTab(page, "Bottom-up");
  await assertEqualsTop(page, deep, []);
});

test("the SVG zooms and searches", async (t) => {
  auger(["flame", small, "-o", "flame.svg"]);
  const page = await open(t, "flame.svg");
  const box = (name) =>
    page
      .locator("#boxes > g", { hasText: new RegExp(`^${name}`) })
      .first()
      .locator("rect");
  const widthOf = async (name) => Number(await box(name).getAttribute("width"));
  assertNear((await widthOf("read")) / (await widthOf("all")), 0.3, 0.002, "read");
  await box("read").click();
  assertNear((await widthOf("parse")) / (await widthOf("all")), 1 / 3, 0.002, "parse");
  assert.equal(await box("solve").isVisible(), false);
  await page.keyboard.press("Escape");
  assert.equal(await box("solve").isVisible(), true);
  await page.keyboard.press("/");
  await page.keyboard.type("read|dot");
  assert.match(await page.textContent("#status"), /cover 90\.0 %/);
});

const queues = once("queues", (name) =>
  recordScript(
    name,
    `import argparse, asyncio, decimal, json
def drain(größe):
    left, right = [0] * größe, [1] * größe
    while left:
        n = len("名") + left.pop(0)
        n += right.pop(0)  # ${"a long remark ".repeat(9)}
drain(55000)`,
  ),
);

test("the costly expression is underlined, with its operands and an example", async (t) => {
  const page = await view(t, queues());
  const first = page.locator(".findings > li").first();
  assert.match(await first.locator("u").textContent(), /^(left|right)\.pop\(0\)$/);
  assert.match(await first.locator(".operands").textContent(), /^on a .*list of about \d\d,000$/);
  await first.getByText("An example").click();
  const { mended } = ask("explain", "--rule", ask("explain", queues()).findings[0].remedy)
    .remedies[0];
  assert.equal((await first.locator("pre").last().innerText()).trim(), mended.trim());
  await first.locator(".places button", { hasText: "queues.py:5" }).click();
  await settle(page);
  assert.equal(await page.textContent("tr[aria-current=true] u"), "left.pop(0)");
  assert.match(await page.textContent("tr[aria-current=true] .operands"), /list of about/);
  const overflow = (listing) => listing.scrollWidth - listing.clientWidth;
  assert.equal(await page.$eval(".listing", overflow), 0, "operands are in sight");
  assert.match(await page.textContent("main .lead"), /takes \d.* in all.*queues\.py:6 \d/);
});

test("the import machinery gives way to one frame for each module", async (t) => {
  const page = await view(t, queues(), "#tab=top-down&search=import asyncio");
  const rows = await rowsOf(page, "Call tree");
  const [script, module] = [rows[0], rows.find(({ name }) => name === "import asyncio")];
  assert.equal(module.level, script.level + 1);
  assert.ok(!rows.some(({ name }) => name.startsWith("_find_and_load")));
  for (const command of [["tree"], ["flame", "-o", "-"], ["graph", "-o", "-"]]) {
    const drawn = auger([...command, queues(), "--min-pct", "0", "--focus", "^<module>$"]);
    assert.match(drawn, /import asyncio/);
    assert.doesNotMatch(drawn, /_find_and_load/);
  }
  assert.match(auger(["tree", queues(), "--all-frames", "--min-pct", "0"]), /_find_and_load/);
  const stacks = `<module> (run.py:1);_find_and_load (<frozen importlib._bootstrap>:1178) 30
<module> (run.py:2);solve (run.py:9) 70\n`;
  const flame = await view(t, save("imports.folded", stacks), "#tab=flame");
  await settle(flame);
  const drawn = await textsDrawn(flame, () => flame.getByLabel("Inverted").check());
  assert.deepEqual(
    new Set(drawn.map(({ text }) => text)),
    new Set(["all", "", "solve", "70.0%", "<module>", "30.0%"]),
  );
  await goTo(page, "tab=bottom-up&search=import asyncio");
  assert.match(await page.textContent(".stacks"), /import asyncio.*<module>/);
  assert.doesNotMatch(await page.textContent(".stacks"), /_find_and_load/);
  await goTo(page, "tab=top-down&search=_find_and_load&frames=all");
  assert.ok((await rowsOf(page, "Call tree")).some(({ name }) => name === "_find_and_load"));
});

test("a file says what it cannot tell, and its links lead somewhere", async (t) => {
  const listing = save(
    "listing.txt",
    `         9 function calls in 0.300 seconds

   Ordered by: cumulative time

   ncalls  tottime  percall  cumtime  percall filename:lineno(function)
        1    0.010    0.010    0.300    0.300 ledger.py:30(main)
        8    0.290    0.036    0.290    0.036 ledger.py:5(checksum)
`,
  );
  const page = await view(t, listing);
  await page.locator(".findings .where").first().click();
  const lines = await rowsOf(page, "ledger.py");
  assert.deepEqual(
    lines.map((line) => [line.name, Math.round(line.total.weight / 1e6)]),
    [
      ["5", 290],
      ["30", 300],
    ],
  );
  assert.match(await page.textContent("main"), /each function's time stands at its first/);
  for (const tab of ["Caller/Callee", "Top-down", "Flame graph", "Treemap"]) {
    await showTab(page, tab);
    assert.match(await page.textContent("main"), /cannot say who calls whom/);
  }
});

test("no link leads to an empty Source tab", async (t) => {
  for (const file of ["py27.pstats", "cycles.callgrind", "racket.txt"]) {
    const page = await view(t, sample(file));
    await page.locator(".findings .where").first().click();
    assert.match(await page.textContent("tr[aria-current=true] .total"), /\d%/, file);
  }
  const page = await view(t, small);
  await page.locator(".findings .where").first().click();
  assert.equal((await stateOf(page)).tab, "callers");
  await press(page, "2", "Enter");
  assert.equal((await stateOf(page)).tab, "callers");
});

test("Compare leads with what changed, in a metric that both runs have", async (t) => {
  const script = (rounds, end) => `import time, zlib
def pack():
    for _ in range(${rounds}): zlib.compress(bytes(range(256)) * 4000)
def old_way(): sum(range(${end ? 8000000 : 0}))
pack(); ${end ? "old_way();" : ""} time.sleep(0.5)
raise SystemExit(0)`;
  const before = recordScript("before", script(15, true));
  const now = recordScript("now", script(120, false), ["--wall"]);
  const page = await view(t, now, "", ["--base", before, "--ignore", "nothing_so_named"]);
  assert.match(await page.textContent("main"), /What changedCPU time: .*1 slower/);
  assert.match(await page.textContent("main"), /no function matches --ignore/);
  await showTab(page, "Compare");
  const rows = await rowsOf(page, "Changes");
  assert.deepEqual([rows[0].name, rows[0].verdict.text], ["pack", "slower"]);
  assert.ok(rows.every(({ verdict }) => verdict.text !== "unclear"));
  await goTo(page, "tab=compare&unclear=1");
  await doubleClick(page.locator("tbody tr", { hasText: "old_way" }));
  assert.equal((await stateOf(page)).tab, "compare");
});

test("the keyboard is never lost, and Back undoes a move", async (t) => {
  const page = await view(t, small);
  await press(page, "3", "ArrowDown", "ArrowDown");
  assert.equal(await selectedName(page), "solve");
  await page.focus('[aria-label="Callees"] tbody tr');
  await press(page, "Enter");
  assert.equal(await selectedName(page), "dot");
  assert.equal(await page.evaluate(() => document.activeElement.tagName), "TR");
  await press(page, "Escape");
  await page.waitForFunction(() => document.querySelector("footer .name").textContent === "solve");
  await doubleClick(page.locator('[aria-label="Callers"] tbody tr'));
  assert.equal(await selectedName(page), "main");
  await doubleClick(page.locator('[aria-label="Callees"] tr', { hasText: "solve" }));
  assert.equal(await selectedName(page), "solve");
  await press(page, "2", "/", "p", "a", "r", "Enter", "Enter");
  assert.equal(await selectedName(page), "parse");
  await press(page, "Escape");
  assert.equal((await stateOf(page)).search, undefined);
  await showTab(page, "Bottom-up");
  await page.getByRole("button", { name: /^Function/ }).dblclick();
  await page.reload();
  await page.waitForSelector("tbody tr");
  assert.equal((await rowsOf(page, "Functions by self"))[0].name, "solve");
});

test("instances of a template can be told apart, and found by their row's text", async (t) => {
  const named = (type) =>
    `lib::Solver<std::vector<${type}, std::allocator<char> >, lib::LongPolicyName>::step`;
  const both = save("both.folded", `main;${named("float")} 7\nmain;${named("double")} 3\n`);
  const page = await view(t, both, "#tab=bottom-up");
  assert.deepEqual(await page.locator("tbody .distinction").allTextContents(), ["float", "double"]);
  await page.click("tbody tr");
  await page.getByText("Whole name").click();
  assert.equal(await page.locator(".whole-name bdi").innerText(), named("float"));
  const copied = await page.locator("tbody .name").first().innerText();
  await page.fill("#search", copied.replaceAll("\n", " "));
  assert.equal((await rowsOf(page, "Functions by self")).length, 2);
});

test("only its heading leads out of a treemap's zoom", async (t) => {
  const page = await view(t, small, "#tab=treemap");
  await page.click("canvas", { position: { x: 300, y: 400 } });
  const { zoom } = await stateOf(page);
  assert.equal(await selectedName(page), "dot");
  await page.click("canvas", { position: { x: 300, y: 400 } });
  assert.equal((await stateOf(page)).zoom, zoom);
  await page.click("canvas", { position: { x: 300, y: 8 } });
  assert.equal(await selectedName(page), "solve");
});

const classes = save(
  "classes.folded",
  "a.b.AVeryLongNameForAClass.apply (frames.py:3) 12\nother (rest.py:1) 88\n",
);

test("the flame graph keeps a class in its labels, and dimmed ones are light in the dark", async (t) => {
  const page = await view(t, classes, "#tab=flame&search=other");
  await settle(page);
  const drawn = await textsDrawn(page, () => page.getByRole("button", { name: "Dark" }).click());
  const colorOf = (name) => drawn.findLast(({ text }) => name.test(text)).color;
  assert.deepEqual([colorOf(/^AVery.*…\.apply$/), colorOf(/^other$/)], ["#e6e8eb", "#111111"]);
});

test("the SVG has a dark theme, keeps a class in its labels, and finds files", async (t) => {
  auger(["flame", classes, "-o", "classes.svg"]);
  const page = await open(t, "classes.svg");
  assert.match(await page.locator("#boxes text").last().textContent(), /^AVery.*…\.apply$/);
  await page.keyboard.press("/");
  await page.keyboard.type("frames.py");
  assert.match(await page.textContent("#status"), /cover 12\.0 %/);
  if (!emulatesDark) return;
  const fills = () =>
    page.$$eval("#paper, .unmatched text", (all) => all.map((one) => getComputedStyle(one).fill));
  const [paper, ink] = await fills();
  await page.emulateMedia({ colorScheme: "dark" });
  const [darkPaper, darkInk] = await fills();
  assert.ok(paper !== darkPaper && ink !== darkInk);
});
