// Starting the system's Chromium, for the tests and the benchmark.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launchBrowser() {
  const executablePath = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on PATH: install that package");
  return chromium.launch({ executablePath, args: ["--disable-quic"] });
}
