// The page's data, as src/report/page writes it. Weights are nanoseconds if the unit is "seconds".
import type { Layer } from "./enums";

export interface FunctionInfo {
  name: string;
  /** The name with its templates shortened, or "import pandas" for a module, if that differs. */
  label?: string;
  signature?: string;
  place: string;
  layer: Layer;
  isImportMachinery?: boolean;
}

/** A line's costliest operation. `before` is what precedes it, without the indentation. */
export interface Underline {
  before: string;
  text: string;
  operands: string;
}

/** A remedy's programs. */
export interface Example {
  setup: string;
  slow: string;
  mended: string;
  /** Settings and compiler flags. */
  mendedWith: string;
  /** 0 if it was not measured. */
  gain: number;
}

export interface Place {
  fn: number;
  file: number;
  line: number;
}

export interface SourceFile {
  id: number;
  name: string;
  isOwn: boolean;
  /** Why there is no text; it follows the name. */
  trouble?: string;
  lines?: Record<string, string>;
}

/** The numbers that an imported file gives itself. Null is unknown. */
export interface Stated {
  weight: number;
  samples: number;
  rows: [fn: number, self: number | null, total: number | null, calls: number | null][];
  calls: [caller: number, callee: number, weight: number | null, calls: number | null][];
}

export interface Metric {
  name: string;
  title: string;
  unit: string;
  hasSampleCounts: boolean;
  /** The stored metrics that it adds up. */
  parts: number[];
  stated?: Stated;
}

/** A thread or a device's queue, or several that were joined. */
export interface Lane {
  name: string;
  isDevice: boolean;
  /** Both are -1 outside a parallel job. */
  firstRank: number;
  lastRank: number;
  trackCount: number;
  recordCount: number;
}

export interface Finding extends Place {
  title: string;
  evidence: string;
  advice: string;
  place: string;
  source: string;
  weight: number | null;
  pct: number | null;
  margin: number | null;
  underline?: Underline;
  /** The largest of the lines that it adds up. */
  places: (Place & { pct: number })[];
  unlistedPlaceCount: number;
  example?: number;
}

export interface Change {
  name: string;
  label: string;
  place: string;
  layer: number;
  old: number;
  new: number;
  margin: number | null;
  verdict: "slower" | "faster" | "unclear";
}

export interface Comparison {
  totals: string;
  contention: string;
  basis: string;
  tally: string;
  rows: Change[];
  /** The user's functions, with the library code that they call. */
  ownTally: string;
  ownRows: Change[];
  leadsWithOwn: boolean;
}

/** Text, with what the terminal would add to it. */
export interface Styled {
  text: string;
  style?: "bold" | "faint" | "warn";
  /** If the text's digits do not give it. */
  number?: number;
}

export interface ReportColumn {
  title: string;
  kind: "name" | "path" | "listing" | "figure" | "text";
}

export interface ReportRow {
  cells: (string | Styled)[];
  place?: Place;
}

export interface ReportTable {
  columns: ReportColumn[];
  rows: ReportRow[];
  canBeSorted: boolean;
}

/** A line or a table of a command's report. A place's `line` is 0 if only its function is known. */
export type Block = ReportTable | (Styled & { place?: Place });

export type ReportName = "threads" | "ranks" | "regions" | "loops" | "memory" | "memoryRemark";

export interface Reports extends Partial<Record<ReportName, Block[]>> {
  slowestRank?: { rank: number; computing: number; meanComputing: number };
  /** The hottest first. */
  instructions?: { fn: number; inlined: number[]; blocks?: Block[] }[];
}

/** What was worked out beforehand, for one setting of the filters. */
export interface Variant {
  metric: number;
  showsAllFrames: boolean;
  /** Both are -1 for all. */
  rank: number;
  lane: number;
  region: string;
  verdict: "yes" | "mostly" | "unknown" | "no";
  trust: string;
  headline: string;
  findings: Finding[];
  comparison?: Comparison;
  reports: Reports;
}

/** Resident memory of all processes: its highest in each of equal parts of the run. */
export interface MemoryReadings {
  endNs: number;
  /** The moment that `auger memory` speaks of, if there is one. */
  peakSeconds?: number | null;
  bytes: number[];
}

export interface Description {
  subject: string;
  run: string;
  whyEmpty: string;
  /** The filters with which the page was written. */
  filterWords: string;
  /** The first is the one that the page opens with. */
  variants: Variant[];
  /** What was left out to keep the page small. */
  reductions: string[];
  notes: string[];
  /** Lines, as the terminal had them. */
  warnings: string;
  baseWarnings: string;
  examples: Example[];
  /** By FILE:LINE, for the whole run in the metric that the page opens with. */
  underlines: Record<string, Underline>;
  isEstimated: boolean;
  hasCallers: boolean;
  /** Without, a function's time stands at its first line. */
  hasLines: boolean;
  showsAllFrames: boolean;
  defaultMetric: number;
  /** The unit of the records' times; 0 if they have none. */
  stepNs: number;
  isBinned: boolean;
  /** Pool threads that waited for work nearly all their lives. */
  idleThreadCount: number;
  metrics: Metric[];
  lanes: Lane[];
  memory?: MemoryReadings;
  /** Region 0 is outside every region. A parent comes before its children. */
  regions: { name: string; parent: number }[];
  layers: { title: string; color: string }[];
  /** Function 0 is the root's. */
  functions: FunctionInfo[];
  files: SourceFile[];
}

/** Node 0 is the root, and a parent comes before its children. Sums are the whole run's. */
export type TreeColumns = Record<
  | `node.${"parent" | "frame" | "activity" | "folded"}`
  | `folded.${"parent" | "frame"}`
  | `frame.${"function" | "file" | "line"}`
  | `sum.${"node" | "metric" | "weight" | "samples" | "spread" | "waiting"}`,
  Float64Array
>;

/**
 * Samples, spans or sums: by lane, then by time. A span has its whole length, and weighs its self.
 * `toParent` and `toLauncher` lead from its index to its caller's and its launch's; 0 is none.
 */
export type Records = Record<
  | "time"
  | "length"
  | "isSpan"
  | "toParent"
  | "toLauncher"
  | "node"
  | "metric"
  | "state"
  | "isIdle"
  | "region"
  | "event"
  | "weight"
  | "samples"
  | "spread",
  Float64Array
>;

/** Σw², which is stored as the root of its excess over equal weights. */
export function squaresOf(weight: number, samples: number, spread: number): number {
  return (samples ? (weight / samples) * weight : 0) + spread * Math.abs(spread);
}

/** The number behind a record's event; NaN if it has none. */
export function eventOf(code: number): number {
  if (code === 0) return NaN;
  return code % 2 ? -(code + 1) / 2 : code / 2 - 1;
}
