// A lane's weight as it is spread over time, and summed into the columns of a picture.
import type { Profile } from "../../data/profile";
import { ownSteps } from "../spans";
import { endOf, startOf, type Range } from "./range";

/** A sample's time, or a stretch of a span's own. They are in the order of time, nearly. */
export class Pieces {
  count = 0;
  readonly start: Float64Array;
  readonly end: Float64Array;
  readonly weight: Float32Array;
  readonly record: Int32Array;

  /** `kept` are one lane's records, in their order. */
  constructor(profile: Profile, kept: Int32Array) {
    const { isSpan, weight, length, toParent } = profile.records!;
    // A child cuts its caller's time in two.
    const most = kept.reduce((sum, at) => sum + (toParent[at] ? 2 : 1), 0);
    this.start = new Float64Array(most);
    this.end = new Float64Array(most);
    this.weight = new Float32Array(most);
    this.record = new Int32Array(most);
    const open: { at: number; freeFrom: number; end: number }[] = [];
    const addOwn = ({ at, freeFrom }: (typeof open)[0], until: number): void => {
      const density = weight[at]! / ownSteps(profile.records!)[at]!;
      if (until > freeFrom && density > 0)
        this.add(at, freeFrom, until, density * (until - freeFrom));
    };
    const closeUpTo = (time: number): void => {
      for (let span; (span = open[open.length - 1]) && span.end <= time; open.pop()) {
        addOwn(span, span.end);
      }
    };
    for (const at of kept) {
      const [start, end] = [startOf(profile, at), endOf(profile, at)];
      if (!isSpan[at] || !length[at]) {
        this.add(at, start, end, Math.max(0, weight[at]!));
        continue;
      }
      closeUpTo(start);
      for (let i = toParent[at] ? open.length - 1 : -1; i >= 0; i--) {
        const caller = open[i]!;
        if (caller.at !== at + toParent[at]!) continue;
        addOwn(caller, start);
        caller.freeFrom = Math.max(caller.freeFrom, end);
        break;
      }
      open.push({ at, freeFrom: start, end });
    }
    closeUpTo(Infinity);
  }

  private add(at: number, start: number, end: number, weight: number): void {
    const i = this.count++;
    this.start[i] = start;
    this.end[i] = end;
    this.weight[i] = weight;
    this.record[i] = at;
  }
}

const GROUP_SIZE = 16;

/** Groups of pieces, or of the groups of the level below. */
interface Level {
  start: Float64Array;
  end: Float64Array;
  /** By group, then by channel. */
  sums: Float32Array;
}

/**
 * Pieces summed by channel, such as their colour, in ever larger groups. A group that lies within
 * one column is taken whole, so a picture costs about the same for a million pieces as for a few.
 */
export class PieceSums {
  private readonly channels: Int8Array;
  private readonly levels: Level[] = [];

  /** `channelOf` takes a record, and gives -1 to leave it out. */
  constructor(
    private readonly pieces: Pieces,
    readonly channelCount: number,
    channelOf: (at: number) => number,
  ) {
    this.channels = new Int8Array(pieces.count);
    for (let i = 0; i < pieces.count; i++) this.channels[i] = channelOf(pieces.record[i]!);
    for (let count = pieces.count; count > 1; count = Math.ceil(count / GROUP_SIZE)) {
      this.levels.push(this.group(count, this.levels[this.levels.length - 1]));
    }
  }

  private addMember(into: Float32Array, first: number, level: Level | undefined, i: number): void {
    const { channelCount } = this;
    if (level)
      for (let c = 0; c < channelCount; c++) into[first + c]! += level.sums[i * channelCount + c]!;
    else if (this.channels[i]! >= 0) into[first + this.channels[i]!]! += this.pieces.weight[i]!;
  }

  private group(memberCount: number, below: Level | undefined): Level {
    const count = Math.ceil(memberCount / GROUP_SIZE);
    const start = new Float64Array(count).fill(Infinity);
    const end = new Float64Array(count).fill(-Infinity);
    const sums = new Float32Array(count * this.channelCount);
    const members = below ?? this.pieces;
    for (let i = 0; i < memberCount; i++) {
      const group = Math.floor(i / GROUP_SIZE);
      start[group] = Math.min(start[group]!, members.start[i]!);
      end[group] = Math.max(end[group]!, members.end[i]!);
      this.addMember(sums, group * this.channelCount, below, i);
    }
    return { start, end, sums };
  }

  /** The weight in `count` equal parts of the range: by column, then by channel. */
  columns(range: Range, count: number): Float32Array {
    const { pieces, levels, channels, channelCount } = this;
    const columns = new Float32Array(count * channelCount);
    const [origin, scale] = [range[0], count / (range[1] - range[0])];
    const spread = (i: number, left: number, right: number): void => {
      const density = pieces.weight[i]! / (right - left);
      for (let column = Math.max(0, Math.floor(left)); column < right && column < count; column++) {
        const part = Math.min(right, column + 1) - Math.max(left, column);
        columns[column * channelCount + channels[i]!]! += density * part;
      }
    };
    const visit = (height: number, first: number): void => {
      const level = height ? levels[height - 1] : undefined;
      const { start, end } = level ?? pieces;
      const last = Math.min(first + GROUP_SIZE, level ? start.length : pieces.count);
      for (let i = first; i < last; i++) {
        const left = (start[i]! - origin) * scale;
        const right = (end[i]! - origin) * scale;
        if (right < 0 || left >= count) continue;
        const column = Math.floor(left);
        if (left >= 0 && right <= column + 1)
          this.addMember(columns, column * channelCount, level, i);
        else if (level) visit(height - 1, i * GROUP_SIZE);
        else if (channels[i]! >= 0) spread(i, left, right);
      }
    };
    visit(levels.length, 0);
    return columns;
  }
}
