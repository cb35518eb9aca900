// Starting the system's own browser, for the tests and the benchmark.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import playwright from "playwright-core";

// Playwright's `firefox` needs a patched build; any other is driven by WebDriver BiDi.
const BROWSERS = {
  chromium: {
    programs: ["chromium", "chromium-browser", "google-chrome"],
    type: playwright.chromium,
    options: { args: ["--disable-quic"] },
  },
  firefox: {
    programs: ["firefox-esr", "firefox"],
    type: playwright._bidiFirefox,
    options: { firefoxUserPrefs: { "network.dns.disabled": true } },
  },
};

export const browserName = process.env.AUGER_BROWSER ?? "chromium";

export function launchBrowser() {
  const { programs, type, options } = BROWSERS[browserName];
  const executablePath = programs
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
  if (!executablePath) throw new Error(`there is no ${programs[0]} on PATH: install that package`);
  return type.launch({ executablePath, ...options });
}
