// Records summed into the columns of a timeline.
import { eventOf } from "../data/format";
import type { Profile } from "../data/profile";
import type { Coloring } from "./coloring";
import { memoized } from "./memo";
import type { View } from "./view";

export type Range = [start: number, end: number];

/** Where a record begins, in steps: a sample stands for the time that led up to it. */
function startOf({ records, info }: Profile, at: number): number {
  const time = records!.time[at]!;
  if (records!.length[at] || info.isBinned) return time;
  const isTime = info.metrics[records!.metric[at]!]!.unit === "seconds";
  return isTime && records!.samples[at] ? time - records!.weight[at]! / info.stepNs : time;
}

function endOf({ records, info }: Profile, at: number): number {
  return records!.time[at]! + (info.isBinned ? 1 : records!.length[at]!);
}

/** From the first record to the last, in steps. */
export const wholeRange = memoized((profile: Profile): Range => {
  let [start, end] = [Infinity, -Infinity];
  profile.records!.time.forEach((time, at) => {
    start = Math.min(start, Math.max(startOf(profile, at), Math.min(0, time)));
    end = Math.max(end, endOf(profile, at));
  });
  // A recording's clock starts at 0, and an imported file's may start anywhere.
  return start <= end ? [start > 0 && start < end / 10 ? 0 : Math.floor(start), end + 1] : [0, 1];
});

export interface LaneLabels {
  hasRegions: boolean;
  hasEvents: boolean;
  /** The stored metrics that it has, a flag for each. */
  metrics: boolean[];
}

export const labelsOfLanes = memoized(({ records, laneStarts, info }: Profile): LaneLabels[] =>
  info.lanes.map((_, lane) => {
    const labels = { hasRegions: false, hasEvents: false, metrics: info.metrics.map(() => false) };
    for (let at = laneStarts[lane]!; at < laneStarts[lane + 1]!; at++) {
      labels.hasRegions ||= records!.region[at] !== 0;
      labels.hasEvents ||= records!.event[at] !== 0;
      labels.metrics[records!.metric[at]!] = true;
    }
    return labels;
  }),
);

/** A lane with none of the view's metric shows its own, so that hosts and devices stand together. */
export function metricsOfLane({ profile, metric }: View, lane: number): number[] {
  const { metrics } = labelsOfLanes(profile)[lane]!;
  const isAlone = profile.info.lanes.every(({ isDevice }, _, all) => isDevice === all[0]!.isDevice);
  return isAlone || metric.parts.some((part) => metrics[part])
    ? metric.parts
    : [metrics.indexOf(true)];
}

/** Visits a lane's records that touch the range, whatever the filter's time. */
function visitRange(
  view: View,
  lane: number,
  range: Range,
  visit: (at: number, start: number, end: number) => void,
): void {
  const { profile, filter } = view;
  const metrics = metricsOfLane(view, lane);
  const records = profile.records!;
  for (let at = profile.laneStarts[lane]!; at < profile.laneStarts[lane + 1]!; at++) {
    const end = endOf(profile, at);
    if (end < range[0] || !metrics.includes(records.metric[at]!)) continue;
    const start = startOf(profile, at);
    if (start <= range[1] && filter.keepsLabels(records, at)) visit(at, start, end);
  }
}

export interface LaneColumns {
  /** By column, then by swatch: how full the column is, from 0 to 1 in all. */
  fill: Float32Array;
  /** By column: the same for the marked stacks. */
  marked: Float32Array;
  /** By column; NaN where the lane did nothing. */
  regions: Float64Array;
  events: Float64Array;
}

function scaleColumns(
  columns: LaneColumns,
  swatchCount: number,
  capacity: number | undefined,
): void {
  const { fill, marked } = columns;
  const sums = marked.map((_, column) =>
    fill.subarray(column * swatchCount, (column + 1) * swatchCount).reduce((a, b) => a + b),
  );
  const full = capacity ?? Math.max(...sums);
  fill.forEach((weight, at) => {
    if (weight) fill[at] = weight / Math.max(full, sums[Math.floor(at / swatchCount)]!);
  });
  marked.forEach((weight, column) => {
    if (weight) marked[column] = weight / Math.max(full, sums[column]!);
  });
}

export interface ColumnRequest {
  view: View;
  range: Range;
  count: number;
  coloring: Coloring;
  /** By node. */
  marks?: Uint8Array;
}

export function columnsOfLane(request: ColumnRequest, lane: number): LaneColumns {
  const { view, range, count, coloring, marks } = request;
  const { info } = view.profile;
  const records = view.profile.records!;
  const swatchCount = coloring.swatches.length;
  const columns: LaneColumns = {
    fill: new Float32Array(count * swatchCount),
    marked: new Float32Array(count),
    regions: new Float64Array(count).fill(NaN),
    events: new Float64Array(count).fill(NaN),
  };
  const scale = count / (range[1] - range[0]);
  visitRange(view, lane, range, (at, start, end) => {
    const left = (start - range[0]) * scale;
    const right = Math.max((end - range[0]) * scale, left + 1e-6);
    const density = Math.max(0, records.weight[at]!) / (right - left);
    const swatch = coloring.swatchOf(at);
    const isMarked = marks?.[view.tree.nodeFor(records.node[at]!)];
    for (let column = Math.max(0, Math.floor(left)); column < Math.min(right, count); column++) {
      const weight = density * (Math.min(right, column + 1) - Math.max(left, column));
      columns.fill[column * swatchCount + swatch]! += weight;
      if (isMarked) columns.marked[column]! += weight;
      columns.regions[column] = records.region[at]!;
      columns.events[column] = records.event[at]!;
    }
  });
  const isTime = info.metrics[metricsOfLane(view, lane)[0]!]?.unit === "seconds";
  const isOneClock = isTime && info.lanes[lane]!.trackCount === 1;
  scaleColumns(columns, swatchCount, isOneClock ? info.stepNs / scale : undefined);
  return columns;
}

export interface Moment {
  /** A record of the function that takes most of the range. */
  at: number;
  lane: number;
  fn: number;
  event: number;
}

export function momentOf(view: View, lane: number, range: Range): Moment | undefined {
  const records = view.profile.records!;
  const weights = new Map<number, number>();
  let [best, bestWeight]: [Moment | undefined, number] = [undefined, -1];
  visitRange(view, lane, range, (at, start, end) => {
    const fn = view.tree.fn[view.tree.nodeFor(records.node[at]!)]!;
    const within =
      end > start ? (Math.min(end, range[1]) - Math.max(start, range[0])) / (end - start) : 1;
    const weight = (weights.get(fn) ?? 0) + within * records.weight[at]!;
    weights.set(fn, weight);
    if (weight > bestWeight)
      [best, bestWeight] = [{ at, lane, fn, event: eventOf(records.event[at]!) }, weight];
  });
  return best;
}
