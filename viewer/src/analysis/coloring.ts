// The ways to sort records into a few colours, for the timeline and the threads at a glance.
import { Activity, Layer, ThreadState } from "../data/enums";
import type { Profile } from "../data/profile";
import { memoized } from "./memo";
import type { View } from "./view";

export interface Swatch {
  title: string;
  color: string;
}

export interface Coloring {
  swatches: Swatch[];
  /** The swatch of a record. */
  swatchOf: (at: number) => number;
  /** That of a call, by its node in the view's tree. */
  swatchOfNode: (node: number) => number;
  /** That of a wait. */
  swatchOfState: (state: ThreadState) => number;
}

// Paul Tol's "light" scheme, as the layers have.
export const COLORS = ["#77aadd", "#ee8866", "#44bb99", "#eedd88", "#ffaabb", "#99ddff", "#bbcc33"];
const GREY = "#bbbbbb";

export const STATES = Object.values<Swatch>({
  [ThreadState.RUNNING]: { title: "running", color: "#77aadd" },
  [ThreadState.RUNNABLE]: { title: "waiting for a CPU", color: "#eedd88" },
  [ThreadState.LOCK]: { title: "lock", color: "#ee8866" },
  [ThreadState.GIL]: { title: "Python's lock (GIL)", color: "#ffaabb" },
  [ThreadState.CONDITION]: { title: "another thread", color: "#99ddff" },
  [ThreadState.FILE_IO]: { title: "file", color: "#44bb99" },
  [ThreadState.NETWORK]: { title: "network or pipe", color: "#bbcc33" },
  [ThreadState.SLEEP]: { title: "sleep", color: GREY },
  [ThreadState.CHILD]: { title: "child process", color: "#aaaa00" },
  [ThreadState.OTHER_WAIT]: { title: "other wait", color: "#888888" },
} satisfies Record<ThreadState, Swatch>);

const ACTIVITIES = Object.values<Swatch>({
  [Activity.COMPUTING]: { title: "computing", color: "#77aadd" },
  [Activity.COMMUNICATION]: { title: "communication", color: "#ee8866" },
  [Activity.IO]: { title: "I/O and copying", color: "#44bb99" },
  [Activity.WAITING]: { title: "waiting", color: GREY },
} satisfies Record<Activity, Swatch>);

function functionOfRecord({ tree, profile }: View, at: number): number {
  return tree.fn[tree.nodeFor(profile.records!.node[at]!)]!;
}

function byLayer(view: View): Coloring {
  const { records, info } = view.profile;
  const layers = Uint8Array.from(info.functions, ({ layer }) => layer);
  const swatchOf = (at: number): number =>
    records!.state[at] ? Layer.WAITING : layers[functionOfRecord(view, at)]!;
  return {
    swatches: info.layers,
    swatchOf,
    swatchOfNode: (node) => layers[view.tree.fn[node]!]!,
    swatchOfState: () => Layer.WAITING,
  };
}

function byState({ profile }: View): Coloring {
  const swatchOfState = (state: number): number => Math.min(state, STATES.length - 1);
  return {
    swatches: STATES,
    swatchOf: (at) => swatchOfState(profile.records!.state[at]!),
    swatchOfNode: () => ThreadState.RUNNING,
    swatchOfState,
  };
}

function byActivity({ profile: { records, columns }, tree }: View): Coloring {
  const activities = columns["node.activity"];
  // Of the nodes that fold into one, the outermost is the call itself.
  const ofCalls = new Uint8Array(tree.size);
  for (let node = activities.length - 1; node > 0; node--) {
    ofCalls[tree.nodeFor(node)] = activities[node]!;
  }
  const swatchOfState = (state: ThreadState): number =>
    state === ThreadState.FILE_IO ? Activity.IO : Activity.WAITING;
  const swatchOf = (at: number): number => {
    // MPI's helpers sleep inside MPI, and exchange nothing meanwhile.
    if (records!.isIdle[at]) return Activity.WAITING;
    const [activity, state] = [activities[records!.node[at]!]!, records!.state[at]!];
    // As in `auger ranks`: a rank that queues for a CPU holds the others up as if it computed.
    const hasWork = [ThreadState.RUNNING, ThreadState.RUNNABLE].includes(state);
    return activity || hasWork ? activity : swatchOfState(state);
  };
  return { swatches: ACTIVITIES, swatchOf, swatchOfNode: (node) => ofCalls[node]!, swatchOfState };
}

/** The busiest functions of the whole run, so that a filter changes no colour. */
function byFunction(view: View): Coloring {
  const { profile, tree, metric } = view;
  const { "sum.node": nodes, "sum.metric": metrics, "sum.weight": sums } = profile.columns;
  const weights = new Float64Array(profile.info.functions.length);
  nodes.forEach((node, at) => {
    if (metric.parts.includes(metrics[at]!)) weights[tree.fn[tree.nodeFor(node)]!]! += sums[at]!;
  });
  const busiest = [...weights.keys()]
    .sort((a, b) => weights[b]! - weights[a]!)
    .slice(0, COLORS.length);
  const swatchOfFunction = new Uint8Array(weights.length).fill(busiest.length);
  busiest.forEach((fn, place) => (swatchOfFunction[fn] = place));
  const swatches = busiest.map((fn, place) => ({
    title: profile.labelOf(fn),
    color: COLORS[place]!,
  }));
  return {
    swatches: [...swatches, { title: "other functions", color: GREY }],
    swatchOf: (at) => swatchOfFunction[functionOfRecord(view, at)]!,
    swatchOfNode: (node) => swatchOfFunction[tree.fn[node]!]!,
    swatchOfState: () => busiest.length,
  };
}

export const COLORINGS = {
  layer: { title: "whose code", make: memoized(byLayer) },
  function: { title: "function", make: memoized(byFunction) },
  state: { title: "thread state", make: memoized(byState) },
  activity: { title: "computing or communication", make: memoized(byActivity) },
};
export type ColoringName = keyof typeof COLORINGS;

const isParallel = (profile: Profile): boolean =>
  profile.hasRanks || profile.info.lanes.some((lane) => lane.isDevice);

/** The one chosen, or else the one that says most about this profile. */
export function coloringName(view: View, chosen: string): ColoringName {
  if (Object.keys(COLORINGS).includes(chosen)) return chosen as ColoringName;
  if (isParallel(view.profile)) return "activity";
  if (view.whole.waiting) return "state";
  return view.profile.info.functions.some(({ layer }) => layer === Layer.PYTHON_LIBRARY)
    ? "layer"
    : "function";
}
