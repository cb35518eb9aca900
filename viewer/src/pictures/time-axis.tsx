import { h, type JSX } from "preact";
import type { Range } from "../analysis/timeline/range";
import { wordsForInstant } from "../words";

/** The smallest 1, 2 or 5 times a power of ten that is at least `least`. */
export function roundUp(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find((digit) => digit * power >= least)! * power;
}

/** Round times, at most `count` of them. */
export function TimeAxis({
  seconds: [start, end],
  count,
}: {
  seconds: Range;
  count: number;
}): JSX.Element {
  const step = roundUp((end - start) / count);
  const first = Math.ceil(start / step);
  // The last would be cut off.
  const length = Math.floor((end - (end - start) / 20) / step) - first + 1;
  return (
    <div class="axis">
      {Array.from({ length }, (_, i) => (first + i) * step).map((time) => (
        <span style={{ left: `${(100 * (time - start)) / (end - start)}%` }}>
          {wordsForInstant(time, step, end)}
        </span>
      ))}
    </div>
  );
}
