// The timeline's part of the page's state.
import { secondsOfSteps, stepsOfRange } from "../../analysis/filter";
import type { Call } from "../../analysis/timeline/call";
import { keptWithin, wholeRange, zoomed, type Range } from "../../analysis/timeline/range";
import type { Profile } from "../../data/profile";
import type { State } from "../../state";
import { selecting, type Page } from "../../ui/page";

export const ZOOM_STEP = 2;

export function rangeInSight({ profile, state }: Page): Range {
  const whole = wholeRange(profile);
  const [start, end] = stepsOfRange(profile, state.window) ?? whole;
  const range: Range = [Math.max(start, whole[0]), Math.min(end, whole[1])];
  return range[0] < range[1] ? keptWithin(whole, range) : whole;
}

export function showingRange(profile: Profile, wanted: Range): Pick<State, "window"> {
  const whole = wholeRange(profile);
  const range = keptWithin(whole, wanted);
  const ends = range.map((steps) => secondsOfSteps(profile, Math.round(steps)));
  return { window: range === whole ? "" : ends.join(":") };
}

/** With a margin. */
export function around(range: Range): Range {
  return zoomed([range[0], Math.max(range[1], range[0] + 1)], 1.25);
}

export function selectingCall(call: Call | undefined, fn = call?.fn ?? 0): Partial<State> {
  return { ...selecting(fn), call: call?.address ?? "" };
}
