// A span's own time is what its children leave free, as in src/analysis/select/data.c.
import type { Records } from "../data/format";
import { memoized } from "./memo";

/** By record: how much of it is within the range, less its children's. In steps. */
export function ownStepsWithin(records: Records, [first, end]: [number, number]): Float64Array {
  const { time, length, toParent } = records;
  const own = new Float64Array(time.length);
  for (let at = 0; at < time.length; at++) {
    const within = Math.min(time[at]! + length[at]!, end) - Math.max(time[at]!, first);
    if (within <= 0) continue;
    own[at]! += within;
    if (toParent[at]) own[at + toParent[at]!]! -= within;
  }
  return own;
}

export const ownSteps = memoized((records: Records) =>
  ownStepsWithin(records, [-Infinity, Infinity]),
);
