// The tabs that show a command's report: `auger threads`, `ranks`, `regions`, `loops` and `memory`.
import { h, type JSX } from "preact";
import type { Block, ReportName, Reports } from "../data/format";
import type { Profile } from "../data/profile";
import { highestOf, MemoryCurve } from "../pictures/memory-curve";
import { TimeAxis } from "../pictures/time-axis";
import type { Page, PageProps } from "../ui/page";
import { Report } from "../ui/report";
import { variantOf } from "../ui/variant";
import { wordsForBytes } from "../words";
import { Flame } from "./boxes";

export function hasReport({ info }: Profile, name: ReportName): boolean {
  return info.variants.some(({ reports }) => reports[name]);
}

export function CommandReport({ page, name }: { page: Page; name: ReportName }): JSX.Element {
  const { reports, notice } = variantOf(
    page,
    `auger ${name}`,
    (variant) => !!variant.reports[name],
    name === "memory",
  );
  return (
    <section class="command">
      {notice}
      <Report page={page} name={name} blocks={reports[name]!} />
    </section>
  );
}

/** Those of the selected function, or of the one that it was inlined into; else the hottest. */
function chooseInstructions(
  { selected }: Page,
  listings: NonNullable<Reports["instructions"]>,
): Block[] | undefined {
  if (!selected) return listings[0]?.blocks;
  return (
    listings.find(({ fn }) => fn === selected) ??
    listings.find(({ inlined }) => inlined.includes(selected))
  )?.blocks;
}

function revealHottest(section: HTMLElement | null): void {
  // Preact hands it over before it is in the document.
  requestAnimationFrame(() =>
    section?.querySelector(".hottest")?.scrollIntoView({ block: "center" }),
  );
}

export function Loops({ page }: PageProps): JSX.Element {
  const { profile, selected, view } = page;
  const { metric, reports } = profile.info.variants[0]!;
  const blocks = chooseInstructions(page, reports.instructions ?? []);
  const isFiltered = view.filter.isNarrow || view.metric !== profile.info.metrics[metric];
  return (
    <div class="column loops">
      <CommandReport page={page} name="loops" />
      <section class="command instructions" key={selected} ref={revealHottest}>
        {blocks && isFiltered && <p class="notice">The instructions' times ignore the filters.</p>}
        {blocks ? (
          <Report page={page} name="instructions" blocks={blocks} />
        ) : (
          <p class="faint">
            The page has the instructions of the hottest compiled functions
            {selected ? `, and not of ${profile.labelOf(selected)}` : ""}: try{" "}
            <code>auger source NAME --asm</code>.
          </p>
        )}
      </section>
    </div>
  );
}

export function Memory({ page }: PageProps): JSX.Element {
  const { memory } = page.profile.info;
  const seconds: [number, number] = [0, (memory?.endNs ?? 0) / 1e9];
  return (
    <div class="column">
      {memory && (
        <div class="memory">
          <span class="memory-name">Resident, up to {wordsForBytes(highestOf(memory))}</span>
          <div>
            <TimeAxis seconds={seconds} count={innerWidth / 140} />
            <MemoryCurve memory={memory} seconds={seconds} marksPeak />
          </div>
        </div>
      )}
      <div class="split even">
        <CommandReport page={page} name="memory" />
        <aside class="column">
          <h2>{page.view.metric.title}, by stack</h2>
          {page.view.isEmpty || !page.profile.info.hasCallers ? (
            <p class="none">There are no stacks to draw.</p>
          ) : (
            <Flame page={page} />
          )}
        </aside>
      </div>
    </div>
  );
}
