// A lane as rows of calls. A span is a call; samples in a row that have a function at the same
// place in their stacks are drawn as one.
import { ThreadState } from "../../data/enums";
import type { Profile } from "../../data/profile";
import { isSkipped } from "../branch";
import { memoized } from "../memo";
import type { View } from "../view";
import { endOf, lastAtMost, startOf } from "./range";

const MOST_ROWS = 256;
/** A thread that shares its core is not sampled all the time, and is still in the same call. */
const LONGEST_PAUSE_NS = 30e6;

/** Bars that do not overlap, in the order of time. */
export class BarRow {
  readonly start: number[] = [];
  readonly end: number[] = [];
  /** Of a call, its node in the view's tree; of a wait, its state less than 0. */
  readonly value: number[] = [];
  /** The records that it is made of. */
  readonly first: number[] = [];
  readonly last: number[] = [];

  add(value: number, at: number, start: number, end: number): void {
    this.value.push(value);
    this.first.push(at);
    this.last.push(at);
    this.start.push(start);
    this.end.push(end);
  }

  /** Of the newest bar. */
  extend(at: number, end: number): void {
    this.last[this.last.length - 1] = at;
    this.end[this.end.length - 1] = end;
  }

  get latestEnd(): number {
    return this.end.length ? this.end[this.end.length - 1]! : -Infinity;
  }

  /** The bar at a time, else the nearest within `reach`; -1 if there is none. */
  barAt(time: number, reach = 0): number {
    const before = lastAtMost(this.start, time);
    const gaps = [
      time - (this.end[before] ?? -Infinity),
      (this.start[before + 1] ?? Infinity) - time,
    ];
    if (Math.min(...gaps) > reach) return -1;
    return gaps[0]! <= gaps[1]! ? before : before + 1;
  }

  barOfRecord(at: number): number {
    const bar = lastAtMost(this.first, at);
    return bar >= 0 && this.last[bar]! >= at ? bar : -1;
  }
}

/** The tree without its lines: of the nodes with the same functions above them, the first. */
const callTree = memoized((view: View) => {
  const { tree, profile } = view;
  const [callOf, caller, row] = [0, 0, 0].map(() => new Int32Array(tree.size));
  const known = new Map<number, number>();
  row![0] = -1;
  for (let node = 1; node < tree.size; node++) {
    const above = callOf![tree.parent[node]!]!;
    const key = above * profile.info.functions.length + tree.fn[node]!;
    const isLeftOut = isSkipped(view, node) || row![above]! >= MOST_ROWS - 2;
    if (!isLeftOut && !known.has(key)) known.set(key, node);
    callOf![node] = isLeftOut ? above : known.get(key)!;
    caller![node] = above;
    row![node] = row![above]! + 1;
  }
  return { callOf: callOf!, caller: caller!, row: row! };
});

/** For samples that weigh no time. */
function typicalGap({ records }: Profile, samples: Int32Array): number {
  const gaps = Float64Array.from(
    samples.subarray(1, 1000),
    (at, i) => records!.time[at]! - records!.time[samples[i]!]!,
  );
  return gaps.sort()[gaps.length >> 1] ?? 0;
}

function rowsOfSamples(view: View, samples: Int32Array): BarRow[] {
  const { profile, tree } = view;
  const { node: nodes, state: states } = profile.records!;
  const { callOf, caller, row: rowOf } = callTree(view);
  const gap = typicalGap(profile, samples);
  const rows: BarRow[] = [];
  /** By row: the value of the bar that is still open. Its end is written when it closes. */
  const open: number[] = [];
  let [previous, previousEnd] = [0, -Infinity];
  const closeFrom = (row: number): void => {
    for (; open.length > row; open.pop()) rows[open.length - 1]!.extend(previous, previousEnd);
  };
  for (const at of samples) {
    const end = endOf(profile, at);
    const earliest = startOf(profile, at) < end ? startOf(profile, at) : end - gap;
    const start = Math.max(earliest, previousEnd);
    const pause = Math.max(LONGEST_PAUSE_NS / profile.info.stepNs, 3 * gap);
    if (start - previousEnd > pause) closeFrom(0);
    const leaf = callOf[tree.nodeFor(nodes[at]!)]!;
    const fresh = states[at] ? [-states[at]] : [];
    let shared = leaf;
    for (; shared && open[rowOf[shared]!] !== shared; shared = caller[shared]!) fresh.push(shared);
    const waitsOn = shared === leaf && fresh.length > 0 && open[rowOf[leaf]! + 1] === fresh[0];
    closeFrom(rowOf[shared]! + (waitsOn ? 2 : 1));
    for (const value of waitsOn ? [] : fresh.reverse()) {
      (rows[open.length] ??= new BarRow()).add(value, at, start, end);
      open.push(value);
    }
    [previous, previousEnd] = [at, end];
  }
  closeFrom(0);
  return rows;
}

/** A span stands under its caller, and lower if another overlaps it there. */
function rowsOfSpans({ profile, tree }: View, spans: Int32Array): BarRow[] {
  const { time, length, node, toParent } = profile.records!;
  const rows: BarRow[] = [];
  const first = spans[0] ?? 0;
  /** By record, from the first: the row for its children. */
  const rowsBelow = new Uint16Array((spans[spans.length - 1] ?? 0) + 1 - first);
  for (const at of spans) {
    let row = toParent[at] ? (rowsBelow[at + toParent[at] - first] ?? 0) : 0;
    while (row < rows.length && rows[row]!.latestEnd > time[at]!) row++;
    rowsBelow[at - first] = Math.min(row + 1, MOST_ROWS);
    if (row >= MOST_ROWS) continue;
    (rows[row] ??= new BarRow()).add(
      tree.nodeFor(node[at]!),
      at,
      time[at]!,
      time[at]! + length[at]!,
    );
  }
  return rows;
}

/** Time that was not sampled has no stack, and a wait for a CPU only a borrowed one. */
export function hasOwnStack({ records }: Profile, at: number): boolean {
  const state: ThreadState = records!.state[at]!;
  return records!.samples[at] !== 0 && state !== ThreadState.RUNNABLE;
}

/** `kept` are one lane's records, in their order. */
export function rowsOfCalls(view: View, kept: Int32Array): BarRow[] {
  const { isSpan } = view.profile.records!;
  const samples = kept.filter((at) => !isSpan[at] && hasOwnStack(view.profile, at));
  const spans = kept.filter((at) => isSpan[at]);
  return [...rowsOfSpans(view, spans), ...rowsOfSamples(view, samples)];
}

/** A bar for each run of one region or event but 0. Undefined if there is none. */
export function rowOfLabels(
  profile: Profile,
  kept: Int32Array,
  labels: Float64Array,
): BarRow | undefined {
  const row = new BarRow();
  let previous = 0;
  for (const at of kept) {
    if (!profile.info.isBinned && !hasOwnStack(profile, at)) continue;
    const [label, end] = [labels[at]!, endOf(profile, at)];
    const start = Math.max(startOf(profile, at), row.latestEnd);
    if (label && label === previous) row.extend(at, end);
    else if (label && start <= end) row.add(label, at, start, end);
    previous = label;
  }
  return row.value.length ? row : undefined;
}
