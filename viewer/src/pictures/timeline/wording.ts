// What the timeline says of a call, or of a moment.
import { callersAbove } from "../../analysis/branch";
import { STATES } from "../../analysis/coloring";
import { secondsOfSteps } from "../../analysis/filter";
import type { Call } from "../../analysis/timeline/call";
import type { Lane } from "../../analysis/timeline/lanes";
import type { View } from "../../analysis/view";
import { Layer } from "../../data/enums";
import { eventOf } from "../../data/format";
import { laneTitle } from "../../data/lanes";
import {
  wordsForCountOf,
  wordsForDuration,
  wordsForInstant,
  wordsForLine,
  wordsForSeconds,
  wordsForTotal,
} from "../../words";

const NEAREST_CALLERS = 3;

export function titleOfCall({ lane, state, fn }: Call): string {
  const label = lane.view.profile.labelOf(fn);
  return state ? `Waiting (${STATES[state]?.title ?? ""}) in ${label}` : label;
}

/** `resolution` is in steps: what a pixel stands for. */
export function extentOfCall(call: Call, resolution: number): string {
  const { profile } = call.lane.view;
  const [start, end] = call.range.map((steps) => secondsOfSteps(profile, steps)) as [
    number,
    number,
  ];
  const finest = Math.min(secondsOfSteps(profile, resolution), (end - start) / 10 || Infinity);
  const from = `from ${wordsForInstant(start, finest)}`;
  const { weight, samples } = call.amount;
  if (call.isSpan) {
    const [whole, self] = [wordsForDuration(end - start), wordsForDuration(weight / 1e9)];
    return `${whole} ${from}${self === whole ? "" : `, self ${self}`}`;
  }
  const amount = wordsForTotal(call.lane.metric, weight);
  const length = wordsForSeconds(end - start);
  const seen = `${wordsForCountOf(samples, "sample")}${samples > 1 ? " in a row" : ""}`;
  const weighing = amount === length ? "" : `, with ${amount} (${call.lane.metric.title})`;
  return `${call.state ? "" : "on the stack "}for about ${length} ${from}: ${seen}${weighing}`;
}

/** The nearest, and then the user's own if that is further up. Lines are of the one stack given. */
export function callersOf(view: View, node: number, hasLines: boolean): string[] {
  const { tree, profile } = view;
  const { "frame.file": files, "frame.line": lines } = profile.columns;
  const isOwn = (at: number): boolean => profile.info.functions[tree.fn[at]!]!.layer === Layer.USER;
  const words = (at: number): string => {
    const file = profile.info.files[files[tree.frame[at]!]!]!.name.split("/").pop()!;
    const line = hasLines && isOwn(at) ? wordsForLine(file, lines[tree.frame[at]!]!, "") : "";
    return profile.labelOf(tree.fn[at]!) + (line && ` (${line})`);
  };
  const callers = callersAbove(view, node);
  const own = isOwn(node) ? -1 : callers.findIndex(isOwn);
  const shown = callers.slice(0, NEAREST_CALLERS).map((at) => `← ${words(at)}`);
  if (own >= NEAREST_CALLERS)
    shown.push(`← ${own > NEAREST_CALLERS ? "… " : ""}${words(callers[own]!)}`);
  return shown;
}

function labelsOf({ view: { profile } }: Lane, at: number): string {
  const { region, event } = profile.records!;
  const name = region[at] ? `region ${profile.info.regions[region[at]]!.name}` : "";
  return [name, event[at] ? `event ${eventOf(event[at])}` : ""].filter(Boolean).join(" · ");
}

/** `at` is the record under the pointer, if the call was found through one. */
export function describeCall(call: Call, resolution: number, at?: number): string[] {
  const { lane, node } = call;
  return [
    titleOfCall(call),
    extentOfCall(call, resolution),
    ...callersOf(lane.view, node, call.isSpan || !!call.state),
    at === undefined ? "" : labelsOf(lane, at),
    laneTitle(lane.view.profile, lane.id),
  ];
}

/** For a record that is in no call. `doing` is its swatch's title. */
export function describeRecord(
  lane: Lane,
  at: number,
  doing: string,
  resolution: number,
): string[] {
  const { view } = lane;
  const { profile, tree } = view;
  const node = tree.nodeFor(profile.records!.node[at]!);
  const label = profile.labelOf(tree.fn[node]!);
  const [time, finest] = [profile.records!.time[at]!, resolution].map((steps) =>
    secondsOfSteps(profile, steps),
  );
  return [
    label,
    `${doing === label ? "" : `${doing} `}at ${wordsForInstant(time!, finest!)}`,
    ...callersOf(view, node, true),
    labelsOf(lane, at),
    laneTitle(profile, lane.id),
  ];
}
