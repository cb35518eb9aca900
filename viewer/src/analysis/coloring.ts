// The ways to sort records into a few colours, for the timeline and the threads at a glance.
import { PYTHON_LAYER, WAITING_LAYER } from "../data/format";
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
}

// Paul Tol's "light" scheme, as the layers have.
export const COLORS = ["#77aadd", "#ee8866", "#44bb99", "#eedd88", "#ffaabb", "#99ddff", "#bbcc33"];
const GREY = "#bbbbbb";

/** As in enum thread_state. */
const STATES: Swatch[] = [
  { title: "running", color: "#77aadd" },
  { title: "waiting for a CPU", color: "#eedd88" },
  { title: "lock", color: "#ee8866" },
  { title: "Python's lock (GIL)", color: "#ffaabb" },
  { title: "another thread", color: "#99ddff" },
  { title: "file", color: "#44bb99" },
  { title: "network or pipe", color: "#bbcc33" },
  { title: "sleep", color: GREY },
  { title: "child process", color: "#aaaa00" },
  { title: "other wait", color: "#888888" },
];
const FILE_STATE = 5;

/** As in enum activity. */
const ACTIVITIES: Swatch[] = [
  { title: "computing", color: "#77aadd" },
  { title: "communication", color: "#ee8866" },
  { title: "I/O and copying", color: "#44bb99" },
  { title: "waiting", color: GREY },
];
const [IO_ACTIVITY, WAITING_ACTIVITY] = [2, 3];

function functionOfRecord({ tree, profile }: View, at: number): number {
  return tree.fn[tree.nodeFor(profile.records!.node[at]!)]!;
}

function byLayer(view: View): Coloring {
  const { records, info } = view.profile;
  const layers = Uint8Array.from(info.functions, ({ layer }) => layer);
  const swatchOf = (at: number): number =>
    records!.state[at] ? WAITING_LAYER : layers[functionOfRecord(view, at)]!;
  return { swatches: info.layers, swatchOf };
}

function byState({ profile }: View): Coloring {
  return {
    swatches: STATES,
    swatchOf: (at) => Math.min(profile.records!.state[at]!, STATES.length - 1),
  };
}

function byActivity({ profile: { records, columns } }: View): Coloring {
  const swatchOf = (at: number): number => {
    const activity = columns["node.activity"][records!.node[at]!]!;
    const state = records!.state[at];
    return activity || !state ? activity : state === FILE_STATE ? IO_ACTIVITY : WAITING_ACTIVITY;
  };
  return { swatches: ACTIVITIES, swatchOf };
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
  return view.profile.info.functions.some(({ layer }) => layer === PYTHON_LAYER)
    ? "layer"
    : "function";
}
