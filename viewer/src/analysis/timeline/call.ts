// One call of the timeline: what is known of it, and the calls around it.
import type { ThreadState } from "../../data/enums";
import { memoized } from "../memo";
import type { View } from "../view";
import { hasOwnStack, type BarRow } from "./calls";
import { laneOfRecord, lanesOf, type Lane } from "./lanes";
import { lastAtMost, type Range } from "./range";

/** By the record of a launch, those of its tasks. */
const launchedTasks = memoized(({ toLauncher }: { toLauncher: Float64Array }) => {
  const tasks = new Map<number, number[]>();
  toLauncher.forEach((distance, at) => {
    if (distance && !tasks.get(at + distance)?.push(at)) tasks.set(at + distance, [at]);
  });
  return tasks;
});

export class Call {
  private readonly bars: BarRow;

  private constructor(
    readonly lane: Lane,
    readonly row: number,
    private readonly bar: number,
  ) {
    this.bars = lane.calls[row]!;
  }

  private static of(lane: Lane, row: number, bar = -1): Call | undefined {
    return lane.calls[row]?.start[bar] === undefined ? undefined : new Call(lane, row, bar);
  }

  static at(lane: Lane, row: number, time: number, reach = 0): Call | undefined {
    return Call.of(lane, row, lane.calls[row]?.barAt(time, reach));
  }

  /** The innermost. */
  static ofRecord(view: View, at: number): Call | undefined {
    const lane = laneOfRecord(view, at);
    for (let row = (lane?.calls.length ?? 0) - 1; row >= 0; row--) {
      const call = Call.of(lane!, row, lane!.calls[row]!.barOfRecord(at));
      if (call) return call;
    }
    return undefined;
  }

  static ofAddress(view: View, address: string): Call | undefined {
    const [id = NaN, row = NaN, at = NaN] = address.split(":").map(parseFloat);
    const lane = lanesOf(view)[id];
    return lane && Call.of(lane, row, lane.calls[row]?.barOfRecord(at));
  }

  get address(): string {
    return `${this.lane.id}:${this.row}:${this.record}`;
  }

  /** Its first. */
  get record(): number {
    return this.bars.first[this.bar]!;
  }

  get range(): Range {
    return [this.bars.start[this.bar]!, this.bars.end[this.bar]!];
  }

  get isSpan(): boolean {
    return !!this.lane.view.profile.records!.isSpan[this.record];
  }

  /** Running, unless it is a wait. */
  get state(): ThreadState {
    return Math.max(0, -this.bars.value[this.bar]!);
  }

  /** In the view's tree; of a wait, that of the function that waits. */
  get node(): number {
    const { tree, profile } = this.lane.view;
    return this.state
      ? tree.nodeFor(profile.records!.node[this.record]!)
      : this.bars.value[this.bar]!;
  }

  get fn(): number {
    return this.lane.view.tree.fn[this.node]!;
  }

  /** Of its samples; of a span, its self. */
  get amount(): { weight: number; samples: number } {
    const { profile } = this.lane.view;
    const amount = { weight: 0, samples: 0 };
    for (const at of this.lane.records) {
      if (at > this.bars.last[this.bar]!) break;
      if (at < this.record || !hasOwnStack(profile, at)) continue;
      amount.weight += profile.records!.weight[at]!;
      amount.samples++;
    }
    return amount;
  }

  get launcher(): Call | undefined {
    const distance = this.lane.view.profile.records!.toLauncher[this.record];
    return distance ? Call.ofRecord(this.lane.view, this.record + distance) : undefined;
  }

  /** The device's tasks that it launched. */
  get launched(): Call[] {
    const { view } = this.lane;
    const tasks = this.isSpan ? launchedTasks(view.profile.records!).get(this.record) : [];
    return (tasks ?? []).flatMap((at) => Call.ofRecord(view, at) ?? []);
  }

  get caller(): Call | undefined {
    const { view } = this.lane;
    const distance = view.profile.records!.toParent[this.record];
    if (this.isSpan) return distance ? Call.ofRecord(view, this.record + distance) : undefined;
    return Call.of(
      this.lane,
      this.row - 1,
      this.lane.calls[this.row - 1]?.barOfRecord(this.record),
    );
  }

  get firstCallee(): Call | undefined {
    const below = this.lane.calls[this.row + 1];
    const call =
      below && Call.of(this.lane, this.row + 1, lastAtMost(below.first, this.record - 1) + 1);
    return call?.caller?.address === this.address ? call : undefined;
  }

  /** In its row: 1 is the next, and -1 the one before. */
  beside(step: number): Call | undefined {
    return Call.of(this.lane, this.row, this.bar + step);
  }
}
