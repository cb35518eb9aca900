// Resident memory over time.
import { h, type JSX } from "preact";
import { memoized } from "../analysis/memo";
import type { Range } from "../analysis/timeline/range";
import type { MemoryReadings } from "../data/format";
import { hideTooltip, showTooltip } from "../ui/tooltip";
import { wordsForBytes, wordsForSeconds } from "../words";

export const highestOf = ({ bytes }: MemoryReadings): number => Math.max(...bytes, 1);

const pathOf = memoized((memory: MemoryReadings): string => {
  const most = highestOf(memory);
  const steps = memory.bytes.map(
    (value, i) => `V${(100 - (100 * value) / most).toFixed(1)}H${i + 1}`,
  );
  return `M0 100${steps.join("")}V100Z`;
});

interface Props {
  memory: MemoryReadings;
  seconds: Range;
  marksPeak?: boolean;
}

export function MemoryCurve({ memory, seconds: [start, end], marksPeak }: Props): JSX.Element {
  const { endNs, peakSeconds, bytes } = memory;
  const perSecond = bytes.length / (endNs / 1e9);
  const describe = (event: PointerEvent): void => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    const time = start + ((event.clientX - left) / width) * (end - start);
    const resident = wordsForBytes(bytes[Math.floor(time * perSecond)] ?? 0);
    const lines = [`${resident} resident`, `at ${wordsForSeconds(time)}, in all processes`];
    showTooltip(lines, event.clientX, event.clientY);
  };
  return (
    <svg
      class="memory-curve"
      role="img"
      aria-label="Resident memory over time"
      viewBox={`${start * perSecond} 0 ${(end - start) * perSecond} 100`}
      preserveAspectRatio="none"
      onPointerMove={describe}
      onPointerLeave={hideTooltip}
    >
      <path d={pathOf(memory)} />
      {marksPeak && !!peakSeconds && (
        <rect x={Math.min(peakSeconds * perSecond, bytes.length - 1)} width={1.5} height={100} />
      )}
    </svg>
  );
}
