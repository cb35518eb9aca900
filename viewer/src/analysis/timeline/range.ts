// Where records stand in time, and the part of the run that is in sight. All is in steps.
import type { Profile } from "../../data/profile";
import { memoized } from "../memo";

export type Range = [start: number, end: number];

const NARROWEST = 20;

/** A sample stands for the time that led up to it. */
export function startOf({ records, info }: Profile, at: number): number {
  const time = records!.time[at]!;
  if (records!.isSpan[at] || info.isBinned) return time;
  const isTime = info.metrics[records!.metric[at]!]!.unit === "seconds";
  return isTime && records!.samples[at] ? time - records!.weight[at]! / info.stepNs : time;
}

export function endOf({ records, info }: Profile, at: number): number {
  return records!.time[at]! + (info.isBinned ? 1 : records!.length[at]!);
}

/** From the first record to the last. */
export const wholeRange = memoized((profile: Profile): Range => {
  let [start, end] = [Infinity, -Infinity];
  profile.records!.time.forEach((time, at) => {
    start = Math.min(start, Math.max(startOf(profile, at), Math.min(0, time)));
    end = Math.max(end, endOf(profile, at));
  });
  // A recording's clock starts at 0, and an imported file's may start anywhere.
  return start <= end ? [start > 0 && start < end / 10 ? 0 : Math.floor(start), end + 1] : [0, 1];
});

/** Moved to lie within the run, and no longer than it. */
export function keptWithin(whole: Range, [start, end]: Range): Range {
  const length = Math.max(end - start, NARROWEST);
  if (!(length < whole[1] - whole[0])) return whole;
  const first = Math.max(whole[0], Math.min((start + end - length) / 2, whole[1] - length));
  return [first, first + length];
}

/** `factor` times as long, with the time `about` in the same place. */
export function zoomed([start, end]: Range, factor: number, about = (start + end) / 2): Range {
  const allowed = Math.max(factor, NARROWEST / (end - start));
  return [about + (start - about) * allowed, about + (end - about) * allowed];
}

export function moved([start, end]: Range, steps: number): Range {
  return [start + steps, end + steps];
}

/** The last index whose value is at most `value`, in an ascending list; -1 if there is none. */
export function lastAtMost(values: readonly number[], value: number, from = 0): number {
  let [low, high] = [from, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle]! <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
