import assert from "node:assert/strict";
import { test } from "node:test";
import {
  ask,
  assertNear,
  auger,
  build,
  goTo,
  press,
  program,
  secondsIn,
  settle,
  showTab,
  stateOf,
  view,
} from "../harness.js";
import { job, locked, recordScript, stages, training } from "../recordings.js";

const squeezed = (text) => text.replace(/[\s#`]+/g, "");

/** What the command prints, with its name before each hint of an option, as the page has it. */
function printedForPage(words) {
  const command = words.includes("event") ? "regions --by event" : words[0];
  return auger(words).replace(/(--by\s+lock\s+)?--limit\s+0\s+shows/g, `auger ${command} $&`);
}

/** The page has the command's whole text, in its order, but for what `without` matches. */
async function assertEqualsCommand(page, words, { part = ".command", without = /$^/ } = {}) {
  await settle(page);
  const printed = printedForPage(words).replace(without, "");
  assert.ok(printed.length > 100);
  assert.equal(
    squeezed(await page.locator(`${part} .report`).first().textContent()),
    squeezed(printed),
  );
}

const currentLine = async (page) => (
  await settle(page),
  page.textContent("tr[aria-current=true] .code")
);

test("Threads equals auger threads, sorts, and leads from a lock to its line", async (t) => {
  const page = await view(t, locked(), "#tab=threads");
  await assertEqualsCommand(page, ["threads", locked(), "--limit", "40"]);
  await page.getByLabel("Metric").selectOption("cpu");
  await assertEqualsCommand(page, ["threads", locked(), "--limit", "40", "--metric", "cpu"]);
  await goTo(page, "tab=threads");
  await page.getByRole("button", { name: "TID" }).click();
  await settle(page);
  const tids = await page.locator('[aria-label="threads 1"] td:nth-child(2)').allTextContents();
  assert.deepEqual(
    tids.map(Number),
    ask("threads", locked())
      .threads.map(({ tid }) => tid)
      .sort((a, b) => b - a),
  );
  await page
    .getByRole("button", { name: /waiting in update_shared/ })
    .first()
    .click();
  assert.match(await currentLine(page), /pthread_mutex_lock/);
  await goTo(page, "tab=threads&time=0.01:");
  assert.match(await page.textContent("main .notice"), /ignores the filters.*auger threads/);
});

test("Threads has OpenMP's regions, and Loops their loops and instructions", async (t) => {
  const regions = build("cc", program("teams/regions.c"), "-fopenmp");
  auger(["record", "-q", "-o", "team", "--", regions, "uneven"], { OMP_WAIT_POLICY: "passive" });
  const page = await view(t, "team", "#tab=threads");
  await assertEqualsCommand(page, ["threads", "team", "--limit", "40"]);
  assert.match(await page.textContent("main"), /OpenMP regions.*Imbalance.*uneven/);
  await press(page, "]");
  await assertEqualsCommand(page, ["loops", "team", "--limit", "25"]);
  const [loop] = ask("loops", "team").rows;
  await page.click('[aria-label="loops 1"] td');
  await assertEqualsCommand(
    page,
    ["source", ask("top", "team").rows[0].function, "team", "--asm"],
    { part: ".instructions" },
  );
  await page.locator(".hottest").first().waitFor();
  const [heading, panel] = await Promise.all(
    [".instructions p", ".instructions"].map((part) => page.locator(part).first().boundingBox()),
  );
  assert.ok(heading.y >= panel.y, "the function's name is in sight");
  await page.waitForFunction(
    () => document.querySelector(".hottest").getBoundingClientRect().bottom < window.innerHeight,
  );
  await page.click('[aria-label="loops 1"] .link');
  assert.equal((await stateOf(page)).line.split(":")[1], String(loop.line));
  await page.getByRole("button", { name: "Instructions" }).click();
  assert.equal((await stateOf(page)).tab, "loops");
});

test("Ranks, Devices and Regions equal their commands", async (t) => {
  const ranks = await view(t, job(), "#tab=ranks&metric=cpu");
  await assertEqualsCommand(ranks, ["ranks", job(), "--limit", "40", "--metric", "cpu"]);
  const devices = await view(t, training());
  await showTab(devices, "Devices");
  await assertEqualsCommand(devices, ["ranks", training()]);
  await showTab(devices, "Threads");
  await assertEqualsCommand(devices, ["threads", training(), "--metric", "wall"]);
  const regions = await view(t, stages(), "#tab=regions");
  const printed =
    printedForPage(["regions", stages()]) +
    printedForPage(["regions", stages(), "--by", "event", "-n", "10"]);
  assert.equal(squeezed(await regions.textContent(".report")), squeezed(printed));
});

test("Memory has the curve, the lines and the flame graph of the peak", async (t) => {
  const script = `import time
def brief(): return len(b"x" * 30_000_000)
def table(): return b"y" * 60_000_000
brief(); kept = table(); time.sleep(0.05)`;
  const result = recordScript("held", script, ["--memory"]);
  const page = await view(t, result);
  assert.match(await page.textContent("main"), /Most was held by table \(held\.py:3\)/);
  await page.getByRole("button", { name: "Show more" }).click();
  await assertEqualsCommand(page, ["memory", result, "--limit", "40"], {
    without: /^ 0 .*$|^Next: .*$/gm,
  });
  const peak = ask("top", result, "--metric", "peak");
  assertNear(Number(await page.getAttribute("p.total", "data-weight")), peak.total, 1, "the peak");
  await page.hover(".memory-curve rect");
  const stated = secondsIn(await page.textContent(".report"));
  assertNear(
    secondsIn(await page.textContent(".tooltip")),
    stated,
    0.03 * stated + 0.002,
    "the mark of the peak",
  );
  await page.hover("canvas", { position: { x: 20, y: 2 * 19 + 9 } });
  const [, megabytes] = (await page.textContent(".tooltip")).match(/^table([\d.]+) MB/);
  assertNear(Number(megabytes), 60, 1, "what table() holds");
  await page.getByLabel("Metric").selectOption("allocated");
  await page.getByRole("heading", { name: /^Allocated.*by stack/ }).waitFor();
  await page.locator(".report .link").first().click();
  assert.match(await currentLine(page), /def table/);
});
