// What lanes are called.
import type { Lane } from "./format";
import type { Profile } from "./profile";

/** "3", or "8-15" for a lane that joins several. */
export function ranksOf(lane: Lane): string {
  if (lane.firstRank < 0) return "";
  return lane.firstRank === lane.lastRank
    ? `${lane.firstRank}`
    : `${lane.firstRank}-${lane.lastRank}`;
}

export function laneTitle({ info: { lanes } }: Profile, id: number): string {
  const lane = lanes[id]!;
  const ranks = lanes[0]!.firstRank === lanes[lanes.length - 1]!.lastRank ? "" : ranksOf(lane);
  return ranks ? `rank${ranks.includes("-") ? "s" : ""} ${ranks} · ${lane.name}` : lane.name;
}
