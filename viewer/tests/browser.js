// Starting the system's own browser, for the tests and the benchmark.
import { execFileSync } from "node:child_process";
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
    // Its driver cannot run a script in a page with a security policy.
    tooOldVersion: 140,
    options: { firefoxUserPrefs: { "network.dns.disabled": true } },
  },
};

export const browserName = process.env.AUGER_BROWSER ?? "chromium";

function findProgram() {
  const { programs } = BROWSERS[browserName];
  const path = programs
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
  if (!path) throw new Error(`there is no ${programs[0]} on PATH: install that package`);
  return path;
}

/** Why the browser on PATH cannot be driven, if it cannot. */
export function browserObstacle() {
  const { tooOldVersion } = BROWSERS[browserName];
  if (!tooOldVersion) return undefined;
  const version = execFileSync(findProgram(), ["--version"], { encoding: "utf8" }).trim();
  if (Number(/\d+/.exec(version)[0]) > tooOldVersion) return undefined;
  return `${version} is too old to be driven: Debian's security updates have a newer one`;
}

export function launchBrowser() {
  const { type, options } = BROWSERS[browserName];
  return type.launch({ executablePath: findProgram(), ...options });
}
