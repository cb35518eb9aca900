import assert from "node:assert/strict";
import { test } from "node:test";
import {
  ask,
  assertEqualsTop,
  assertNear,
  goTo,
  press,
  secondsIn,
  settle,
  showTab,
  stateOf,
  textsDrawn,
  view,
} from "../harness.js";
import { job, locked, saveTrace, span, stages, training } from "../recordings.js";

const laneNamed = (page, title) => page.locator(".lane", { hasText: title }).first();

/** A point of a lane of spans: in its fill, or in a row of its calls. */
async function pointOf(page, title, share, row) {
  const { x, width } = await page.locator("canvas").boundingBox();
  const { y } = await laneNamed(page, title).boundingBox();
  return [Math.round(x + share * width), Math.round(y + (row === undefined ? 14 : 41 + 17 * row))];
}

async function tooltipAt(page, point) {
  await page.mouse.move(...point);
  await settle(page);
  return page.locator(".tooltip:not([hidden]) > div").allTextContents();
}

/** The canvas's colour at a point of the window, as red, green, blue and opacity. */
const pixelAt = (page, point) =>
  page.$eval(
    "canvas",
    (canvas, [x, y]) => {
      const { left, top } = canvas.getBoundingClientRect();
      // Chromium warns of a canvas that is read twice.
      const copy = document.createElement("canvas").getContext("2d");
      copy.drawImage(canvas, Math.round(left - x), Math.round(top - y));
      return [...copy.getImageData(0, 0, 1, 1).data];
    },
    point,
  );

async function namesDrawn(page) {
  const drawn = await textsDrawn(page, () => page.dispatchEvent(".lanes", "scroll"));
  return drawn.map(({ text }) => text);
}

/** Does something that moves the picture, and gives the milliseconds in sight when it has rested. */
async function rangeAfter(page, action) {
  const before = await page.evaluate(() => location.hash);
  await action();
  await page.waitForFunction((hash) => location.hash !== hash, before);
  const { window = "0:0.01409" } = await stateOf(page);
  return window.split(":").map((seconds) => 1000 * seconds);
}

async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to);
  await page.mouse.up();
}

test("a lane of spans opens into its calls, each with its name, edge and whole length", async (t) => {
  const page = await view(t, training(), "#tab=timeline");
  const host = (ms, row) => pointOf(page, "thread 1", ms / 14.09, row);
  const names = await namesDrawn(page);
  assert.deepEqual(names.slice(0, 4), ["step", "forward", "forward", "cudaDeviceSynchronize"]);
  assert.deepEqual(names.slice(-2), ["multiply", "normalize"]);
  assert.deepEqual((await tooltipAt(page, await host(5.5, 0))).slice(0, 2), [
    "step",
    "14.09 ms from 0 s, self 3.090 ms",
  ]);
  assert.match((await tooltipAt(page, await host(5.5)))[1], /^14\.09 ms/);
  assert.deepEqual((await tooltipAt(page, await host(4.5, 1))).slice(0, 3), [
    "forward",
    "2.000 ms from 3.00 ms, self 1.500 ms",
    "← step",
  ]);
  const [x, y] = await host(3, 1);
  const opacities = await Promise.all(
    [-2, -1, 0, 1].map(async (dx) => (await pixelAt(page, [x + dx, y + 6]))[3]),
  );
  assert.equal(
    opacities.filter((opacity) => opacity === 0).length,
    1,
    "the edge between two calls",
  );
  await laneNamed(page, "thread 1").locator(".title").click();
  await settle(page);
  assert.deepEqual(await namesDrawn(page), ["multiply", "normalize"]);
});

test("the wheel zooms, dragging and keys pan, and zooming out goes a step at a time", async (t) => {
  const page = await view(t, training(), "#tab=timeline");
  const near = (range, wanted) =>
    range.forEach((ms, i) => assertNear(ms, wanted[i], 0.03, `end ${i} of ${range}`));
  const point = (share) => pointOf(page, "thread 1", share);
  await page.mouse.move(...(await point(0.25)));
  const zoomed = await rangeAfter(page, () => page.mouse.wheel(0, -400));
  const length = zoomed[1] - zoomed[0];
  assert.ok(length < 7);
  assertNear(zoomed[0] + length / 4, 14.09 / 4, 0.03, "the time under the pointer");
  await goTo(page, "tab=timeline&window=0.004:0.006");
  near(
    await rangeAfter(page, async () => drag(page, await point(0.75), await point(0.25))),
    [5, 7],
  );
  assert.equal((await stateOf(page)).time, undefined);
  await page.focus(".lanes");
  near(await rangeAfter(page, () => press(page, "ArrowRight")), [5.25, 7.25]);
  near(await rangeAfter(page, () => press(page, "a")), [5, 7]);
  near(await rangeAfter(page, () => press(page, "w")), [5.5, 6.5]);
  near(await rangeAfter(page, () => press(page, "Escape")), [5, 7]);
  near(
    await rangeAfter(page, () => page.getByRole("button", { name: "Zoom out" }).click()),
    [4, 8],
  );
  near(await rangeAfter(page, () => page.evaluate(() => window.history.back())), [5, 7]);
  near(
    await rangeAfter(page, () => page.getByRole("button", { name: "Whole run" }).click()),
    [0, 14.09],
  );
});

test("times have the digits that the zoom needs", async (t) => {
  const trace = saveTrace("late.json", [span("early", 0, 10), span("late", 2500000.25, 1.5)]);
  const page = await view(t, trace, "#tab=timeline&window=2.5:2.500002");
  const ticks = await page.locator(".axis span").allTextContents();
  assert.deepEqual(ticks.slice(0, 2), ["2.5000000 s", "2.5000002 s"]);
  assert.match(
    (await tooltipAt(page, await pointOf(page, "thread 1", 0.5, 0)))[1],
    /^1\.500 µs from 2\.500000250 s/,
  );
});

test("a device's task shows the call that launched it, also by keyboard", async (t) => {
  const page = await view(t, training(), "#tab=timeline");
  await page.mouse.click(...(await pointOf(page, "GPU 0", 10 / 14.09, 0)));
  const details = async () => (await settle(page), page.textContent(".call"));
  assert.match(
    await details(),
    /^normalize4\.000 ms.*Launched 4\.500 ms earlier by cudaLaunchKernel← forward ← step/,
  );
  const [x, y] = await pointOf(page, "GPU 0", 8 / 14.09, 0);
  assert.deepEqual(await pixelAt(page, [x - 6, y]), [0x1b, 0x1f, 0x24, 255], "the arrow's head");
  assert.ok(
    await page.$eval(".lanes", (lanes) => lanes.scrollHeight <= lanes.clientHeight + 1),
    "no lane is pushed out of sight",
  );
  await page.locator(".launch button").click();
  assert.match(await details(), /^cudaLaunchKernel500\.0 µs from 3\.50.*Launched 1 task:normalize/);
  await page.focus(".lanes");
  await press(page, "Shift+ArrowLeft", "Shift+ArrowDown");
  assert.match(await details(), /^multiply/);
  await press(page, "Shift+ArrowUp", "Shift+ArrowUp");
  assert.match(await details(), /^forward2\.000 ms from 1\.00/);
  await page.getByRole("button", { name: "Filter to its time" }).click();
  assert.equal((await stateOf(page)).time, "0.001:0.003");
});

test("a host that waits for its device is not computing, and can be kept alone", async (t) => {
  const page = await view(t, training(), "#tab=timeline");
  const host = laneNamed(page, "thread 1");
  assert.equal(
    await host.locator(".totals").getAttribute("title"),
    "computing: 7.09 ms\nwaiting: 7.00 ms",
  );
  assert.deepEqual(
    await pixelAt(page, await pointOf(page, "thread 1", 0.7)),
    [0xbb, 0xbb, 0xbb, 255],
  );
  await host.locator(".title").hover();
  await host.locator(".only").click();
  await showTab(page, "Bottom-up");
  await assertEqualsTop(page, training(), ["--metric", "wall"]);
});

test("a lane of samples opens into its calls, and a wait for a lock has its length and its caller", async (t) => {
  const page = await view(t, locked(), "#tab=timeline");
  const worker = page.locator(".lane").last();
  await worker.locator(".title").click();
  await settle(page);
  assert.ok((await namesDrawn(page)).includes("update_shared"));
  const [{ y }, { x, width }] = [
    await worker.boundingBox(),
    await page.locator("canvas").boundingBox(),
  ];
  let lines = [];
  for (let share = 0.1; share < 1 && !/^Waiting \(lock\)/.test(lines[0]); share += 0.013) {
    lines = await tooltipAt(page, [Math.round(x + share * width), Math.round(y + 10)]);
  }
  assert.match(lines[1], /^for about [\d.]+ [mµ]s from [\d.]+ ms: \d+ sample/);
  assert.match(lines.join("\n"), /← (… )?update_shared \(shapes\.c:\d+\)/);
});

test("each rank has its totals, and MPI's helpers are folded and do not communicate", async (t) => {
  const page = await view(t, job(), "#tab=timeline");
  const lanes = () =>
    page.$$eval(".lane", (all) =>
      all.map((lane) => ({
        title: lane.querySelector("bdi").textContent,
        isHelper: lane.classList.contains("faint"),
        weight: Number(lane.querySelector("[data-weight]").dataset.weight),
        parts: lane.querySelector(".totals").title,
        first: lane.querySelector(".stack i").getBoundingClientRect().width,
      })),
    );
  const ranks = await lanes();
  assert.deepEqual(
    ranks.map(({ title }) => title.slice(0, 6)),
    ["rank 0", "rank 1", "rank 2"],
  );
  const { rows } = ask("ranks", job());
  const slowest = await page.textContent(".slowest");
  assert.match(slowest, /^Rank 1 computes longest/);
  assertNear(secondsIn(slowest), rows[1].computing, 0.006 * rows[1].computing, slowest);
  for (const [i, { title, weight, parts, first }] of ranks.entries()) {
    const { total } = ask("top", job(), "--thread", title.split(" ").at(-1));
    assertNear(weight, total * 1e9, 20, title);
    assert.match(parts, /^computing: .*\ncommunication: /);
    // auger ranks adds what the helpers compute.
    assertNear(secondsIn(parts), rows[i].computing, 0.03 + 0.05 * rows[i].computing, parts);
    assert.ok(i === 1 || ranks[1].first > 1.5 * first, "the slow rank computes longest");
  }
  await page.getByLabel(/Show \d+ helper threads/).check();
  await settle(page);
  const helpers = (await lanes()).filter(({ isHelper }) => isHelper);
  const longest = helpers.sort((a, b) => b.weight - a.weight)[0].title;
  const widths = await laneNamed(page, longest)
    .locator(".stack i")
    .evaluateAll((all) => all.map((part) => part.getBoundingClientRect().width));
  assert.match(helpers[0].parts, /waiting: [^\n]*$/);
  assert.equal(widths.at(-1), Math.max(...widths), "most of a helper's time is waiting");
});

test("lanes that share a core are scaled to the fullest", async (t) => {
  const turns = Array.from({ length: 8000 }, (_, i) =>
    span("turn", 10 * i, i % 2 ? 5 : 2.5, 1 + (i % 2)),
  );
  const page = await view(t, saveTrace("turns.json", turns), "#tab=timeline");
  assert.match(await page.textContent(".key"), /A full lane is busy 25 % of the time/);
  const isFilled = async (title, height) => {
    const [x, y] = await pointOf(page, title, 0.5);
    return (await pixelAt(page, [x, y + 14 - height]))[0] === 0x77;
  };
  assert.deepEqual(
    [
      await isFilled("thread 2", 25),
      await isFilled("thread 1", 12),
      await isFilled("thread 1", 18),
    ],
    [true, true, false],
  );
});

test("dragging on the axis filters every tab", async (t) => {
  const page = await view(t, stages(), "#tab=timeline");
  assert.match(await page.textContent(".timeline .legend"), /running.*sleep/);
  assert.doesNotMatch(await page.textContent(".timeline .legend"), /child process/);
  assert.match(await page.textContent(".memory-name"), /up to [\d.]+ MB/);
  await page.hover(".memory-curve");
  await page.getByText(/^[\d.]+ MB resident/).waitFor();
  const { x, y, width } = await page.locator(".ruler").boundingBox();
  await drag(
    page,
    ...[0.3, 0.8].map((share) => [Math.round(x + share * width), Math.round(y + 10)]),
  );
  const { time } = await stateOf(page);
  const [start, end] = time.split(":");
  assertNear(start / end, 0.3 / 0.8, 0.08, "the range");
  await showTab(page, "Bottom-up");
  await assertEqualsTop(page, stages(), ["--time", time]);
  await page.click(".chip");
  await assertEqualsTop(page, stages(), []);
});

test("any range of time cuts nested spans as the command line does", async (t) => {
  let seed = 7;
  const random = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const spans = [];
  const fill = (start, end, depth, tid) => {
    for (
      let ts = start + random(2) * random(9), dur;
      depth < 4 && ts + (dur = 1 + random(400 >> (2 * depth))) <= end;
    ) {
      spans.push(span(`f${random(6)}`, ts, dur, tid));
      fill(ts, ts + dur, depth + 1, tid);
      ts += dur + random(2) * random(20);
    }
  };
  for (const tid of [1, 2]) fill(0, 2000, 0, tid);
  const trace = saveTrace("nested.json", spans);
  const page = await view(t, trace, "#tab=bottom-up");
  await assertEqualsTop(page, trace, []);
  for (let round = 0; round < 4; round++) {
    const first = random(1000);
    const time = `${first / 1e6}:${(first + 50 + random(800)) / 1e6}`;
    await goTo(page, `tab=bottom-up&time=${time}`);
    await assertEqualsTop(page, trace, ["--time", time]);
  }
});
