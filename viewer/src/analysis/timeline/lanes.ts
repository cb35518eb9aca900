// The lanes of a view. What is costly is worked out when it is first drawn.
import type { Metric } from "../../data/format";
import type { Profile } from "../../data/profile";
import type { Coloring } from "../coloring";
import { Latest, memoized } from "../memo";
import type { View } from "../view";
import { hasOwnStack, rowOfLabels, rowsOfCalls, type BarRow } from "./calls";
import { Pieces, PieceSums } from "./pieces";
import { lastAtMost, wholeRange, type Range } from "./range";

/** By lane: the stored metrics that it has, a flag for each. */
const storedMetrics = memoized(({ records, laneStarts, info }: Profile): boolean[][] =>
  info.lanes.map((_, lane) => {
    const has = info.metrics.map(() => false);
    for (let at = laneStarts[lane]!; at < laneStarts[lane + 1]!; at++)
      has[records!.metric[at]!] = true;
    return has;
  }),
);

/** A lane with none of the view's metric has its own, so that hosts and devices stand together. */
export function metricOfLane({ profile, metric }: View, lane: number): Metric {
  const { lanes, metrics } = profile.info;
  const has = profile.records && storedMetrics(profile)[lane];
  const hasBothKinds = lanes.some(({ isDevice }) => isDevice !== lanes[0]!.isDevice);
  if (!has || !hasBothKinds || metric.parts.some((part) => has[part])) return metric;
  return metrics[has.indexOf(true)] ?? metric;
}

export class Lane {
  readonly metric: Metric;
  /** Those that pass the filters, whatever their time. */
  readonly records: Int32Array;
  /** Of these: an idle thread's waits for work, and all else. */
  readonly idleWeight: number = 0;
  readonly activeWeight: number = 0;
  private knownPieces?: Pieces;
  private knownCalls?: BarRow[];
  private knownLabels?: { title: "region" | "event"; row: BarRow }[];
  private readonly fills = new Latest<PieceSums>();
  private readonly markSums = new Latest<PieceSums>();
  private readonly knownTotals = new Latest<number[]>();

  constructor(
    readonly view: View,
    readonly id: number,
  ) {
    const { profile, filter } = view;
    const records = profile.records!;
    const { parts } = (this.metric = metricOfLane(view, id));
    const kept = new Int32Array(profile.info.lanes[id]!.recordCount);
    let count = 0;
    for (let at = profile.laneStarts[id]!; at < profile.laneStarts[id + 1]!; at++) {
      if (!parts.includes(records.metric[at]!) || !filter.keepsLabels(records, at)) continue;
      kept[count++] = at;
      if (records.isIdle[at]) this.idleWeight += records.weight[at]!;
      else this.activeWeight += Math.abs(records.weight[at]!);
    }
    this.records = kept.subarray(0, count);
  }

  get info(): Profile["info"]["lanes"][0] {
    return this.view.profile.info.lanes[this.id]!;
  }

  get hasSpans(): boolean {
    return !!this.view.profile.records!.isSpan[this.records[0] ?? -1];
  }

  /** Bins and joined threads have lost the order of their calls. */
  get hasCalls(): boolean {
    const { profile } = this.view;
    const isCall = (at: number): boolean => this.hasSpans || hasOwnStack(profile, at);
    return !profile.info.isBinned && this.info.trackCount === 1 && this.records.some(isCall);
  }

  get calls(): BarRow[] {
    return (this.knownCalls ??= this.hasCalls ? rowsOfCalls(this.view, this.records) : []);
  }

  get labels(): { title: "region" | "event"; row: BarRow }[] {
    const { profile } = this.view;
    return (this.knownLabels ??= (["region", "event"] as const).flatMap((title) => {
      const row = rowOfLabels(profile, this.records, profile.records![title]);
      return row ? [{ title, row }] : [];
    }));
  }

  private get pieces(): Pieces {
    return (this.knownPieces ??= new Pieces(this.view.profile, this.records));
  }

  fill(coloring: Coloring): PieceSums {
    const make = (): PieceSums =>
      new PieceSums(this.pieces, coloring.swatches.length, coloring.swatchOf);
    return this.fills.get([coloring], make);
  }

  /** `marks` is by node. */
  marked(marks: Uint8Array): PieceSums {
    const { tree, profile } = this.view;
    const channelOf = (at: number): number => marks[tree.nodeFor(profile.records!.node[at]!)]! - 1;
    return this.markSums.get([marks], () => new PieceSums(this.pieces, 1, channelOf));
  }

  /** By swatch, within the filter's time. */
  totals(coloring: Coloring): number[] {
    const { profile, filter } = this.view;
    const records = profile.records!;
    return this.knownTotals.get([coloring], () => {
      const totals = coloring.swatches.map(() => 0);
      for (const at of this.records) {
        totals[coloring.swatchOf(at)]! += records.weight[at]! * filter.fractionInTime(records, at);
      }
      return totals;
    });
  }

  /** A record of the function that takes most of the range. */
  recordAt([from, to]: Range): number | undefined {
    const { tree, profile } = this.view;
    const { count, start, end, weight, record } = this.pieces;
    const weights = new Map<number, number>();
    let [best, bestWeight]: [number | undefined, number] = [undefined, -1];
    for (let i = 0; i < count; i++) {
      if (end[i]! < from || start[i]! > to) continue;
      const fn = tree.fn[tree.nodeFor(profile.records!.node[record[i]!]!)]!;
      const within = (Math.min(end[i]!, to) - Math.max(start[i]!, from)) / (end[i]! - start[i]!);
      const sum = (weights.get(fn) ?? 0) + (end[i]! > start[i]! ? within : 1) * weight[i]!;
      weights.set(fn, sum);
      if (sum > bestWeight) [best, bestWeight] = [record[i], sum];
    }
    return best;
  }
}

/** By id; undefined where the filters keep none. */
export const lanesOf = memoized((view: View): (Lane | undefined)[] =>
  view.filter.keepsLane.map((isKept, id) => (isKept ? new Lane(view, id) : undefined)),
);

export function keptLanes(view: View): Lane[] {
  return lanesOf(view).filter((lane) => lane !== undefined);
}

export function laneOfRecord(view: View, at: number): Lane | undefined {
  return lanesOf(view)[lastAtMost(view.profile.laneStarts, at)];
}

/** Threads that waited for work, or did next to nothing, beside the busiest of their rank. */
export const helpersOf = memoized((view: View): Set<Lane> => {
  const LEAST_SHARE = 0.02;
  const threads = keptLanes(view).filter(({ info }) => !info.isDevice);
  const busiest = new Map<number, number>();
  for (const { info, activeWeight } of threads) {
    busiest.set(info.firstRank, Math.max(busiest.get(info.firstRank) ?? 0, activeWeight));
  }
  const helpers = threads.filter(
    ({ info, activeWeight, idleWeight }) =>
      activeWeight < (idleWeight > activeWeight ? 1 : LEAST_SHARE) * busiest.get(info.firstRank)!,
  );
  return new Set(helpers);
});

/** What part of a clock fills a lane: that of the fullest lane's fullest stretch. */
export function fullestLoad(view: View, coloring: Coloring): number {
  const [STRETCH_COUNT, NEARLY_ALL] = [20, 0.8];
  const whole = wholeRange(view.profile);
  const stretchNs = ((whole[1] - whole[0]) * view.profile.info.stepNs) / STRETCH_COUNT;
  let most = 0;
  for (const lane of keptLanes(view).filter(({ metric }) => metric.unit === "seconds")) {
    const sums = lane.fill(coloring);
    const weight = fullestColumn(sums.columns(whole, STRETCH_COUNT), sums.channelCount);
    most = Math.max(most, weight / stretchNs / lane.info.trackCount);
  }
  return most > 0 && most < NEARLY_ALL ? most : 1;
}

export function fullestColumn(columns: Float32Array, channelCount: number): number {
  let most = 0;
  for (let first = 0; first < columns.length; first += channelCount) {
    let sum = 0;
    for (let i = first; i < first + channelCount; i++) sum += columns[i]!;
    most = Math.max(most, sum);
  }
  return most;
}
