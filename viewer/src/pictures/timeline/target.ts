// What is under the pointer.
import { secondsOfSteps } from "../../analysis/filter";
import { Call } from "../../analysis/timeline/call";
import { hasOwnStack } from "../../analysis/timeline/calls";
import type { Lane } from "../../analysis/timeline/lanes";
import { eventOf } from "../../data/format";
import { wordsForInstant, wordsForSeconds } from "../../words";
import { ROW_HEIGHT } from "./layout";
import type { Scene } from "./scene";
import { describeCall, describeRecord } from "./wording";

export interface Target {
  lines: string[];
  fn?: number;
  call?: Call;
}

function labelAt(lane: Lane, index: number, time: number, pixel: number): Target | undefined {
  const { profile } = lane.view;
  const { title, row } = lane.labels[index]!;
  const bar = row.barAt(time, pixel);
  if (bar < 0) return undefined;
  const [start, end, finest] = [row.start[bar]!, row.end[bar]!, pixel].map((steps) =>
    secondsOfSteps(profile, steps),
  );
  const name =
    title === "region" ? profile.info.regions[row.value[bar]!]!.name : eventOf(row.value[bar]!);
  return {
    lines: [
      `${title} ${name}`,
      `about ${wordsForSeconds(end! - start!)} from ${wordsForInstant(start!, finest!)}`,
    ],
  };
}

/** `y` is from the first lane's top, and `pixel` is the steps that one stands for. */
export function targetAt(
  { layout, view, coloring }: Scene,
  time: number,
  y: number,
  pixel: number,
): Target | undefined {
  const box = layout.boxes.find((candidate) => y < candidate.y + candidate.height);
  if (!box) return undefined;
  const { lane, labelsY, callsY, isOpen } = box;
  if (y >= labelsY && y < callsY)
    return labelAt(lane, Math.floor((y - labelsY) / ROW_HEIGHT), time, pixel);
  if (y >= callsY && isOpen) {
    const call = Call.at(lane, Math.floor((y - callsY) / ROW_HEIGHT), time, 2 * pixel);
    return call && { call, fn: call.fn, lines: describeCall(call, pixel) };
  }
  const at = lane.recordAt([time - pixel, time + pixel]);
  if (at === undefined) return undefined;
  const call = hasOwnStack(view.profile, at) ? Call.ofRecord(view, at) : undefined;
  if (call) return { call, fn: call.fn, lines: describeCall(call, pixel, at) };
  return {
    fn: view.tree.fn[view.tree.nodeFor(view.profile.records!.node[at]!)]!,
    lines: describeRecord(lane, at, coloring.swatches[coloring.swatchOf(at)]!.title, pixel),
  };
}
