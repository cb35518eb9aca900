import { eventOf, type Metric, type Records } from "../data/format";
import type { Profile } from "../data/profile";
import { parseRange, type State } from "../state";
import { ownSteps, ownStepsWithin } from "./spans";

/** As a thread filter, it also keeps the waits of idle pool threads. */
export const EVERY_THREAD = "*";

/** "0,8-15" as pairs of first and last. */
function parseList(text: string): [number, number][] {
  return text.split(",").map((part) => {
    const [first = NaN, last = first] = part.split("-").map(Number);
    return [first, last];
  });
}

/** Seconds as whole steps of the records' times, so that a range never cuts a bin. */
export function stepsOfRange(profile: Profile, text: string): [number, number] | undefined {
  const { stepNs } = profile.info;
  const range = stepNs ? parseRange(text) : undefined;
  return range && [Math.round((range[0] * 1e9) / stepNs), Math.round((range[1] * 1e9) / stepNs)];
}

export function secondsOfSteps(profile: Profile, steps: number): number {
  return (steps * profile.info.stepNs) / 1e9;
}

/** The state's filters, in the terms of the data. What the data cannot answer is ignored. */
export class Filter {
  readonly metric: Metric;
  readonly showsAllFrames: boolean;
  readonly keepsLane: boolean[];
  /** In steps. */
  readonly time?: [number, number];
  readonly events?: [number, number];
  /** As `auger top` does, unless threads are named. */
  readonly omitsIdle: boolean;
  private readonly keepsRegion?: boolean[];
  private ownStepsInTime?: Float64Array;

  constructor(profile: Profile, state: State) {
    const { metrics, defaultMetric, lanes, regions, showsAllFrames } = profile.info;
    const { stepNs, isBinned, idleThreadCount } = profile.info;
    this.metric = metrics.find(({ name }) => name === state.metric) ?? metrics[defaultMetric]!;
    this.showsAllFrames = state.frames ? state.frames === "all" : showsAllFrames;
    const [threads, ranks] = [parseList(state.thread), parseList(state.rank)];
    const holds = (list: [number, number][], first: number, last: number): boolean =>
      list.some((range) => range[0] <= last && first <= range[1]);
    this.keepsLane = lanes.map(
      (lane, id) =>
        (!state.thread || state.thread === EVERY_THREAD || holds(threads, id, id)) &&
        (!state.rank || holds(ranks, lane.firstRank, lane.lastRank)),
    );
    const countsWaits = this.metric.parts.some((part) => metrics[part]!.name === "wait");
    this.omitsIdle = idleThreadCount > 0 && countsWaits && !state.thread;
    this.time = stepsOfRange(profile, state.time);
    this.events = stepNs && !isBinned ? parseRange(state.events) : undefined;
    if (state.region && regions.length > 1) {
      const keeps: boolean[] = (this.keepsRegion = []);
      for (const { name, parent } of regions) keeps.push(name === state.region || !!keeps[parent]);
    }
  }

  get isNarrow(): boolean {
    return !!(this.time ?? this.events ?? this.keepsRegion) || this.keepsLane.includes(false);
  }

  /** Else the whole run's sums will do. */
  get needsRecords(): boolean {
    return this.isNarrow || this.omitsIdle;
  }

  /** Whether a record's region and event pass. */
  keepsLabels(records: Records, at: number): boolean {
    if (this.keepsRegion && !this.keepsRegion[records.region[at]!]) return false;
    if (!this.events) return true;
    const event = eventOf(records.event[at]!);
    return event >= this.events[0] && event < this.events[1];
  }

  /** How much of a record is within the time: 0 or 1, but for a span that an end cuts. */
  fractionInTime(records: Records, at: number): number {
    if (!this.time) return 1;
    const start = records.time[at]!;
    if (!records.length[at]) return start >= this.time[0] && start < this.time[1] ? 1 : 0;
    const within = (this.ownStepsInTime ??= ownStepsWithin(records, this.time))[at]!;
    return within > 0 ? Math.min(1, within / ownSteps(records)[at]!) : 0;
  }
}
