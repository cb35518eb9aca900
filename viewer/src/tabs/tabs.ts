import { h, type ComponentType } from "preact";
import type { Metric, ReportName } from "../data/format";
import type { Profile } from "../data/profile";
import type { PageProps } from "../ui/page";
import { BottomUp } from "./bottom-up";
import { Flame, Treemap } from "./boxes";
import { Callers } from "./callers";
import { Compare } from "./compare";
import { CommandReport, hasLoops, hasReport, Loops, Memory } from "./reports";
import { Source } from "./source";
import { Summary } from "./summary";
import { Timeline } from "./timeline";
import { TopDown } from "./top-down";

export interface Tab {
  id: string;
  title: string;
  /** How to read it, in one sentence. */
  guide: string;
  Content: ComponentType<PageProps>;
  showsStacks?: boolean;
  needsCallers?: boolean;
  /** It has something to show even if no sample passes the filters. */
  needsNoSamples?: boolean;
  /** Without this, every profile has it. */
  appliesTo?: (profile: Profile) => boolean;
  /** Without this, it shows any metric. */
  shows?: (metric: Metric) => boolean;
}

function reportTab(name: ReportName, title: string, guide: string, more: Partial<Tab> = {}): Tab {
  return {
    id: name,
    title,
    guide,
    Content: ({ page }: PageProps) => h(CommandReport, { page, name }),
    needsNoSamples: true,
    appliesTo: (profile) => hasReport(profile, name),
    ...more,
  };
}

const isTime = ({ unit }: Metric): boolean => unit === "seconds";

const TABS: Tab[] = [
  {
    id: "summary",
    title: "Summary",
    guide: "Where the time goes, whether to believe it, and what to change.",
    Content: Summary,
  },
  {
    id: "bottom-up",
    title: "Bottom-up",
    guide:
      "The functions that do the work come first: open one to see who called it for that work.",
    Content: BottomUp,
    showsStacks: true,
  },
  {
    id: "callers",
    title: "Caller/Callee",
    guide:
      "Choose a function on the left to see which callers its total comes from, and which callees it goes to.",
    Content: Callers,
    needsCallers: true,
  },
  {
    id: "top-down",
    title: "Top-down",
    guide:
      "From the program's start downwards: total includes all that a function calls, and self does not.",
    Content: TopDown,
    needsCallers: true,
    showsStacks: true,
  },
  {
    id: "flame",
    title: "Flame graph",
    guide:
      "Each box is a function, as wide as its cost, with what it calls underneath; click one to zoom in.",
    Content: Flame,
    needsCallers: true,
    showsStacks: true,
  },
  {
    id: "treemap",
    title: "Treemap",
    guide:
      "Each box is a function, with an area near its cost and what it calls inside; wrappers are skipped, and a click zooms in.",
    Content: Treemap,
    needsCallers: true,
    showsStacks: true,
  },
  {
    id: "timeline",
    title: "Timeline",
    guide:
      "Time runs to the right, and a name opens its lane's calls. The wheel zooms and dragging pans; drag on the axis to filter every view.",
    Content: Timeline,
    needsNoSamples: true,
  },
  {
    id: "source",
    title: "Source",
    guide: "Each line's total includes all that it calls, and its self does not.",
    Content: Source,
  },
  {
    id: "compare",
    title: "Compare",
    guide:
      "The largest changes since the base come first, and only “slower” and “faster” are more than chance.",
    Content: Compare,
    needsNoSamples: true,
    appliesTo: ({ info }) => !!info.variants[0]!.comparison,
  },
  reportTab(
    "threads",
    "Threads",
    "What each thread did or waited for, with the locks and OpenMP's regions, as `auger threads` has it.",
    { shows: (metric) => isTime(metric) && metric.name !== "device" },
  ),
  reportTab(
    "ranks",
    "Ranks",
    "The ranks side by side, as `auger ranks` has them: the others wait for the one that computes longest.",
    { shows: isTime, appliesTo: (profile) => profile.hasRanks && hasReport(profile, "ranks") },
  ),
  reportTab(
    "ranks",
    "Devices",
    "What each device did from its first task to its last, as `auger ranks` has it.",
    { shows: isTime, appliesTo: (profile) => !profile.hasRanks && hasReport(profile, "ranks") },
  ),
  reportTab(
    "regions",
    "Regions",
    "The regions and events that the program marked, as `auger regions` has them.",
  ),
  reportTab(
    "loops",
    "Loops",
    "The hot loops of compiled code, as `auger loops` has them; select one to see its function's instructions.",
    { Content: Loops, shows: isTime, appliesTo: hasLoops },
  ),
  reportTab(
    "memory",
    "Memory",
    "Memory over time, the lines that account for it as `auger memory` has them, and their stacks.",
    { Content: Memory, shows: ({ unit }) => unit === "bytes" },
  ),
];

export function tabsOf(profile: Profile): Tab[] {
  return TABS.filter(({ appliesTo }) => appliesTo?.(profile) ?? true);
}

export function metricsOfTab({ info }: Profile, tab: Tab): Metric[] {
  const shown = info.metrics.filter(tab.shows ?? (() => true));
  return shown.length ? shown : info.metrics;
}

/** The one chosen, if the tab can show it; else the page's first; else that of `auger memory`. */
export function metricOfTab(profile: Profile, tab: Tab, chosen: string): string {
  const names = metricsOfTab(profile, tab).map(({ name }) => name);
  const first = profile.info.metrics[profile.info.defaultMetric]!.name;
  return [chosen, first, "peak", "leaked", ...names].find((name) => names.includes(name))!;
}
