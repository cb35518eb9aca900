import { h, render } from "preact";
import type { Description, Records, TreeColumns } from "./data/format";
import { Profile } from "./data/profile";
import { readColumns, readJson } from "./data/sections";
import { App } from "./ui/app";
import "./style.css";

const container = document.getElementById("app")!;

function showFailure(error: unknown): void {
  const reason = error instanceof Error && error.message ? error.message : "the file is damaged";
  container.textContent = `This profile cannot be shown: ${reason}.`;
  container.className = "failure";
}

/** They come after this script in the page, and can wait until the first screen is drawn. */
async function readRecords(): Promise<Records> {
  if (document.readyState === "loading") {
    await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
  }
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return readColumns<Records>("records");
}

async function start(): Promise<void> {
  const [info, columns] = await Promise.all([
    readJson<Description>("description"),
    readColumns<TreeColumns>("tree"),
  ]);
  const profile = new Profile(info, columns);
  const loaded = readRecords().then((records) => void (profile.records = records), showFailure);
  render(<App profile={profile} recordsLoaded={loaded} />, container);
}

start().catch(showFailure);
