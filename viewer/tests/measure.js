// The browser's half of bench/viewer.py. Usage: node measure.js AUGER_ADDRESS SPEEDSCOPE_ADDRESS
import { launchBrowser } from "./browser.js";

const ROUNDS = 3;
const [augerAddress, peerAddress] = process.argv.slice(2);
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

async function firstPaintMs(address) {
  const { page, paintMs } = await load(address);
  await page.close();
  return paintMs;
}

/** The main thread's CPU time, from a click to the pixels. It zooms in three times, then out. */
async function zoomMs() {
  const { page } = await load(`${augerAddress}#tab=flame`);
  await page.waitForSelector(".app[aria-busy=false]");
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpuMs = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
  };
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

const timesMs = { summary: [], peer: [], flame: [] };
for (let i = 0; i < ROUNDS; i++) {
  timesMs.summary.push(await firstPaintMs(augerAddress));
  timesMs.peer.push(await firstPaintMs(peerAddress));
  timesMs.flame.push(await firstPaintMs(`${augerAddress}#tab=flame`));
}
console.log(JSON.stringify({ ...timesMs, zooms: await zoomMs() }));
await browser.close();
