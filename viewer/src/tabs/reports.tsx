// The tabs that show a command's report: `auger threads`, `ranks`, `regions`, `loops` and `memory`.
import { h, type JSX } from "preact";
import type { Block, ReportName, Reports } from "../data/format";
import type { Profile } from "../data/profile";
import { MemoryCurve } from "../pictures/memory-curve";
import { TimeAxis } from "../pictures/time-axis";
import type { Page, PageProps } from "../ui/page";
import { Report } from "../ui/report";
import { variantOf } from "../ui/variant";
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

/** The hottest loop's first. */
function functionsWithLoops({ loops = [] }: Reports): number[] {
  return loops.flatMap((block) =>
    "rows" in block ? block.rows.map(({ place }) => place?.fn ?? 0) : [],
  );
}

export function hasLoops({ info }: Profile): boolean {
  return info.variants.some(
    ({ reports }) => reports.instructions?.length || functionsWithLoops(reports).length,
  );
}

/** Those of the selected function, or of the one that it was inlined into; else the hottest loop's. */
function chooseInstructions({ selected }: Page, reports: Reports): Block[] | undefined {
  const { instructions = [] } = reports;
  const listingOf = (wanted: number) =>
    instructions.find(({ fn }) => fn === wanted) ??
    instructions.find(({ inlined }) => inlined.includes(wanted));
  if (selected) return listingOf(selected)?.blocks;
  return (functionsWithLoops(reports).map(listingOf).find(Boolean) ?? instructions[0])?.blocks;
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
  const blocks = chooseInstructions(page, reports);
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
          <span class="memory-name">Resident memory</span>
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
