// Which lanes the timeline shows, and where their parts go.
import { helpersOf, keptLanes, type Lane } from "../../analysis/timeline/lanes";
import type { View } from "../../analysis/view";
import type { State } from "../../state";

export const ROW_HEIGHT = 17;
export const MARK_HEIGHT = 3;
/** Past these counts, lanes lose the second line of their names, and then all but their fill. */
const [MOST_TALL_LANES, MOST_NAMED_LANES] = [16, 100];
const ROWS_OPEN_AT_FIRST = 6;

export interface LaneBox {
  lane: Lane;
  y: number;
  height: number;
  /** Under the fill come the marks, the rows of regions and events, and those of calls. */
  fillHeight: number;
  labelsY: number;
  callsY: number;
  isOpen: boolean;
}

export interface Layout {
  boxes: LaneBox[];
  height: number;
  /** So that a large job is one picture. */
  isThin: boolean;
}

const idsIn = (list: string): number[] => (list ? list.split(".").map(Number) : []);

export function toggling({ toggled }: State, id: number): Partial<State> {
  const ids = idsIn(toggled);
  return {
    toggled: (ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]).join("."),
  };
}

/** A thread's calls, if it is the only one; a trace's, from the busiest lane down while they fit. */
function openAtFirst(view: View): Set<Lane> {
  const lanes = keptLanes(view).filter((lane) => !helpersOf(view).has(lane));
  const threads = lanes.filter(({ info, hasCalls }) => hasCalls && !info.isDevice);
  const open = new Set(lanes.filter(({ info }) => info.isDevice || threads.length === 1));
  let rowCount = 0;
  for (const lane of threads.sort((a, b) => b.activeWeight - a.activeWeight)) {
    if (!lane.hasSpans || rowCount >= ROWS_OPEN_AT_FIRST) break;
    rowCount += lane.calls.length;
    open.add(lane);
  }
  return open;
}

/** Helpers are left out, unless they are asked for or `needed`. */
export function layOut(view: View, state: State, needed: Lane[], room: number): Layout {
  const helpers = helpersOf(view);
  const lanes = keptLanes(view).filter(
    (lane) => state.helpers !== "" || !helpers.has(lane) || needed.includes(lane),
  );
  const isThin = lanes.length > MOST_NAMED_LANES;
  const [least, most] = isThin ? [2, 16] : lanes.length > MOST_TALL_LANES ? [16, 16] : [28, 44];
  const even = Math.max(least, Math.min(Math.floor(room / lanes.length / (isThin ? 1 : 2)), most));
  const [opened, toggled] = [openAtFirst(view), idsIn(state.toggled)];
  let y = 0;
  const boxes = lanes.map((lane): LaneBox => {
    const isOpen = !isThin && lane.hasCalls && opened.has(lane) !== toggled.includes(lane.id);
    // Spans show by themselves when the lane was busy.
    const fillHeight = lane.hasSpans ? Math.min(even, 28) : even;
    const labelsY = y + fillHeight + (isThin ? 0 : MARK_HEIGHT + 2);
    const callsY = labelsY + (isThin ? 0 : ROW_HEIGHT * lane.labels.length);
    const height = callsY + (isOpen ? ROW_HEIGHT * lane.calls.length : 0) + (isThin ? 0 : 4) - y;
    const box = { lane, y, height, fillHeight, labelsY, callsY, isOpen };
    y += height;
    return box;
  });
  return { boxes, height: y, isThin };
}
