// What the browser tests need: auger, profiles to look at, and reading a page as a user would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { browserName, launchBrowser } from "./browser.js";

const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "auger-"));
const browser = await launchBrowser();
const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
context.setDefaultTimeout(30000);

export async function finish() {
  await browser.close();
  rmSync(folder, { recursive: true });
}

export const AUGER = join(PROJECT, "build/bin/auger");
/** Playwright cannot change the system's theme for Firefox. */
export const emulatesDark = browserName === "chromium";

export function run(command, words, env = {}) {
  return execFileSync(command, words, {
    cwd: folder,
    env: { ...process.env, PYTHONPATH: join(PROJECT, "bindings/python"), COLUMNS: "", ...env },
    encoding: "utf8",
    maxBuffer: 1 << 28,
    stdio: "pipe",
  });
}

export const auger = (words, env) => run(AUGER, words, env);

export const program = (name) => join(PROJECT, "tests/programs", name);

export function build(compiler, source, ...flags) {
  const name = `./${basename(source, ".c")}`;
  run(compiler, ["-O2", "-g", "-o", name, source, ...flags]);
  return name;
}

export const ask = (...words) => JSON.parse(auger([...words, "--format", "json"]));

export function save(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

export const sample = (name) => join(PROJECT, "tests/samples", name);

export function recordStages(name, options, env) {
  const script = program("pictures/stages.py");
  auger(["record", "-q", "-o", name, ...options, "--", "/usr/bin/python3", "-B", script], env);
  return name;
}

/** Opens a picture. The test fails if its script does, or if it asks for anything but itself. */
export async function open(
  test,
  name,
  hash = "",
  address = pathToFileURL(join(folder, name)).href,
) {
  const page = await context.newPage();
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error.stack));
  page.on("console", (message) => troubles.push(message.text()));
  page.on(
    "request",
    (request) => request.url().startsWith(address) || troubles.push(request.url()),
  );
  test.after(async () => {
    await page.close();
    assert.deepEqual(troubles, []);
  });
  await page.goto(address + hash);
  if (name.endsWith(".html")) await page.waitForSelector(".app[aria-busy=false]");
  return page;
}

/** Gives the address of a file on a web server of the test's own. */
export async function serve(test, name) {
  const server = createServer((_, response) =>
    response
      .writeHead(200, { "Content-Type": "text/html", Connection: "close" })
      .end(readFileSync(join(folder, name))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/${name}`;
}

export function view(test, profile, hash = "", options = []) {
  auger(["view", profile, "--no-open", "-o", "page.html", ...options]);
  return open(test, "page.html", hash);
}

/** Goes to a state as a link would. */
export function goTo(page, hash) {
  return page.evaluate(async (wanted) => {
    const changed = new Promise((resolve) => window.addEventListener("hashchange", resolve));
    location.hash = wanted;
    await changed;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }, hash);
}

/** The page draws soon after an action, not within it. */
export const settle = (page) => page.evaluate(() => new Promise((done) => setTimeout(done, 10)));

export async function showTab(page, name) {
  await page.getByRole("tab", { name }).click();
  await settle(page);
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key).then(() => settle(page));
}

/** Firefox's driver makes two single clicks when the machine is busy, so there the events are made. */
export async function doubleClick(locator) {
  if (browserName === "chromium") return locator.dblclick();
  await locator.evaluate(async (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    for (const [type, detail] of [
      ["click", 1],
      ["click", 2],
      ["dblclick", 2],
    ]) {
      document
        .elementFromPoint(x + width / 2, y + height / 2)
        .dispatchEvent(new MouseEvent(type, { detail, bubbles: true }));
      await new Promise((done) => setTimeout(done, 10));
    }
  });
}

export async function stateOf(page) {
  await settle(page);
  return Object.fromEntries(new URL(page.url().replace("#", "?")).searchParams);
}

/** What the canvas writes when `redraw` has it drawn again: each text, with its colour. */
export async function textsDrawn(page, redraw) {
  await page.$eval("canvas", (canvas) => {
    const context = canvas.getContext("2d");
    window.drawn = [];
    context.fillText = (text) => window.drawn.push({ text, color: context.fillStyle });
  });
  await redraw();
  await page.waitForFunction(() => window.drawn.length > 0);
  return page.$eval("canvas", (canvas) => {
    delete canvas.getContext("2d").fillText;
    return window.drawn;
  });
}

/** Every row of a table: its name and level, and each cell's weight and interval. */
export async function rowsOf(page, label) {
  await settle(page);
  const more = page.locator(`table[aria-label="${label}"] ~ .more`);
  for (; await more.count(); await settle(page)) await more.dispatchEvent("click");
  return page.$$eval(`table[aria-label="${label}"] tbody tr`, (rows) =>
    rows.map((row) => ({
      name: row.querySelector(".name, .number").textContent,
      signature: row.querySelector("span.function")?.title.split("\n")[0],
      level: Number(row.getAttribute("aria-level")),
      ...Object.fromEntries(
        [...row.cells].map((cell) => {
          const { weight, interval = "" } = cell.querySelector("[data-weight]")?.dataset ?? {};
          const figures = { weight: Number(weight), interval: interval.split(" ").map(Number) };
          return [cell.className, { ...figures, text: cell.textContent }];
        }),
      ),
    })),
  );
}

/** The first time that a text names. */
export function secondsIn(text) {
  const [, figure, unit] = /([\d.]+)\s([mµ]?s)\b/.exec(text);
  return figure * { s: 1, ms: 1e-3, µs: 1e-6 }[unit];
}

const isNear = (actual, expected, slack) =>
  expected === null ? Number.isNaN(actual) : Math.abs(actual - expected) <= slack;

export function assertNear(actual, expected, slack, what) {
  assert.ok(isNear(actual, expected, slack), `${what}: ${actual}, but should be ${expected}`);
}

/** Holds the page's table of functions to `auger top` with these filters, row by row. */
export async function assertEqualsTop(page, profile, filters, label = "Functions by self") {
  const top = ask("top", profile, "--limit", "0", ...filters);
  const scale = top.unit === "seconds" ? 1e9 : 1;
  const slack = top.unit === "seconds" ? 20 : 1e-6;
  const left = await rowsOf(page, label);
  assert.ok(top.rows.length > 0, `nothing passes ${filters}`);
  assert.equal(left.length, top.rows.length, `the number of rows under ${filters}`);
  const total = Number(await page.getAttribute("p.total", "data-weight"));
  assertNear(total, top.total * scale, slack, "the total");
  const agrees = ({ weight }, value) =>
    isNear(weight, value === null ? null : value * scale, slack);
  for (const want of top.rows) {
    const at = left.findIndex(
      (row) =>
        row.signature === want.signature &&
        agrees(row.self, want.self) &&
        agrees(row.total, want.total),
    );
    assert.ok(at >= 0, `under ${filters} the page lacks ${JSON.stringify(want)}`);
    const [row] = left.splice(at, 1);
    if (!want.total) continue;
    assertNear(row.total.interval[0], want.total_pct_low, 1e-3, `${want.function}'s interval`);
    assertNear(row.total.interval[1], want.total_pct_high, 1e-3, `${want.function}'s interval`);
    // Under its own filters the page has no column of calls.
    if (want.calls !== null && (row.calls || !filters.length))
      assert.equal(row.calls.text.replaceAll(",", ""), String(want.calls));
  }
}
