// The browser's half of bench/viewer.py. It prints JSON.
// Usage: node measure.js paint ROUNDS ADDRESS... | zoom ADDRESS | pan ADDRESS
import { launchBrowser } from "./browser.js";

const PANNED_FRAMES = 120;
const browser = await launchBrowser();

// Runs in the page. speedscope takes the profile's name as its title when it has read it.
function awaitFirstPaint() {
  window.painted = new Promise((resolve) => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector(".app") && !/large.*speedscope/.test(document.title)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    }).observe(document, { childList: true, subtree: true });
  });
}

async function load(address) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.addInitScript(awaitFirstPaint);
  await page.goto(address, { timeout: 0 });
  return { page, paintMs: await page.evaluate(() => window.painted) };
}

/** By address. They take turns, so that noise meets them all. */
async function paint(rounds, ...addresses) {
  const timesMs = addresses.map(() => []);
  for (let round = 0; round < Number(rounds); round++) {
    for (const [i, address] of addresses.entries()) {
      const { page, paintMs } = await load(address);
      timesMs[i].push(paintMs);
      await page.close();
    }
  }
  return timesMs;
}

/** Gives the page when it has read all, and a clock of its main thread's CPU time. */
async function loadWithClock(address) {
  const { page } = await load(address);
  await page.waitForSelector(".app[aria-busy=false]", { timeout: 0 });
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpuMs = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
  };
  return { page, cpuMs };
}

/** The main thread's CPU time, from a click to the pixels. It zooms in three times, then out. */
async function zoom(pageAddress) {
  const { page, cpuMs } = await loadWithClock(`${pageAddress}#tab=flame`);
  const times = [];
  for (let i = 0; i < 40; i++) {
    const [address, before] = [page.url(), await cpuMs()];
    await page.evaluate(
      ([share, row]) => {
        const canvas = document.querySelector("canvas");
        const { left, top, width } = canvas.getBoundingClientRect();
        canvas.dispatchEvent(
          new MouseEvent("click", { clientX: left + share * width, clientY: top + 19 * row + 9 }),
        );
        return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      },
      [((i * 7) % 20) / 25, [2, 4, 6, 0][i % 4]],
    );
    const used = (await cpuMs()) - before;
    if (page.url() !== address) times.push(used);
  }
  await page.close();
  return times;
}

/** With every lane open, the wheel pans in each frame: at half of the run, then ten times closer each. */
async function pan(address) {
  const { page, cpuMs } = await loadWithClock(`${address}#tab=timeline`);
  const closed = page.locator(".lane [aria-expanded=false]");
  while (await closed.count()) await closed.first().click();
  await page.$eval(".lanes", (lanes) => (lanes.scrollTop = 0));
  const turn = (deltas) =>
    page.$eval(
      ".chart",
      async (chart, all) => {
        const start = performance.now();
        for (const delta of all) {
          chart.dispatchEvent(new window.WheelEvent("wheel", { clientX: 700, ...delta }));
          await new Promise(requestAnimationFrame);
        }
        return performance.now() - start;
      },
      deltas,
    );
  const sweep = Array.from({ length: PANNED_FRAMES }, (_, i) => ({
    deltaX: i < PANNED_FRAMES / 2 ? 7 : -7,
  }));
  const [framesPerSecond, frameMs] = [[], []];
  for (const factor of [2, 10, 10, 10, 10]) {
    const axis = await page.textContent(".axis");
    await turn([{ deltaY: -200 * Math.log2(factor) }]);
    if ((await page.textContent(".axis")) === axis) throw new Error("the timeline does not move");
    const before = await cpuMs();
    framesPerSecond.push((1000 * PANNED_FRAMES) / (await turn(sweep)));
    frameMs.push(((await cpuMs()) - before) / PANNED_FRAMES);
  }
  return { framesPerSecond, frameMs };
}

const [measure, ...words] = process.argv.slice(2);
console.log(JSON.stringify(await { paint, zoom, pan }[measure](...words)));
await browser.close();
