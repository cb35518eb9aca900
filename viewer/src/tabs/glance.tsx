// The summary's threads or ranks, one bar each.
import { h, type JSX } from "preact";
import { coloringName, COLORINGS, type Coloring } from "../analysis/coloring";
import { Latest } from "../analysis/memo";
import type { View } from "../analysis/view";
import { laneTitle, ranksOf } from "../data/lanes";
import type { State } from "../state";
import { Legend } from "../ui/controls";
import type { PageProps } from "../ui/page";
import { wordsForWeight } from "../words";

const MOST_BARS = 16;

interface Bar {
  title: string;
  filter: Partial<State>;
  /** By swatch. */
  weights: number[];
  total: number;
}

function measureBars(view: View, coloring: Coloring, isByRank: boolean): Bar[] {
  const { info, records } = view.profile;
  const bars = new Map<string, Bar>();
  info.lanes.forEach((lane, id) => {
    if (!view.filter.keepsLane[id]) return;
    const rank = isByRank ? ranksOf(lane) : "";
    const key = rank || `lane ${id}`;
    const bar = bars.get(key) ?? {
      title: rank ? `rank ${rank}` : laneTitle(view.profile, id),
      filter: rank ? { rank } : { thread: String(id) },
      weights: coloring.swatches.map(() => 0),
      total: 0,
    };
    bars.set(key, bar);
    view.visitRecords(id, (at, fraction) => {
      if (view.filter.omitsIdle && records!.isIdle[at]) return;
      bar.weights[coloring.swatchOf(at)]! += records!.weight[at]! * fraction;
      bar.total += records!.weight[at]! * fraction;
    });
  });
  return [...bars.values()].filter(({ total }) => total > 0);
}

/** Of too many ranks, an even sample from the one that computes most to the one that computes least. */
function chooseBars(bars: Bar[], isByRank: boolean): Bar[] {
  if (bars.length <= MOST_BARS) return bars;
  if (!isByRank) return [...bars].sort((a, b) => b.total - a.total).slice(0, MOST_BARS);
  const sorted = [...bars].sort((a, b) => b.weights[0]! - a.weights[0]!);
  return Array.from(
    { length: MOST_BARS },
    (_, i) => sorted[Math.round((i * (bars.length - 1)) / (MOST_BARS - 1))]!,
  );
}

const measured = new Latest<Bar[]>();

export function Glance({ page: { view, profile, update } }: PageProps): JSX.Element {
  if (!profile.records || !profile.info.lanes.length) return <div />;
  const isByRank =
    new Set(profile.info.lanes.filter((_, id) => view.filter.keepsLane[id]).map(ranksOf)).size > 1;
  const coloring = COLORINGS[coloringName(view, "")].make(view);
  const all = measured.get([view], () => measureBars(view, coloring, isByRank));
  const bars = chooseBars(all, isByRank);
  const longest = Math.max(...bars.map(({ total }) => total));
  const hasDevices = profile.info.lanes.some(({ isDevice }) => isDevice);
  return (
    <section>
      <h2>{isByRank ? "Ranks" : hasDevices ? "Threads and device queues" : "Threads"}</h2>
      <Legend
        swatches={coloring.swatches.filter((_, i) => bars.some(({ weights }) => weights[i]))}
      />
      {bars.map(({ title, filter, weights, total }) => (
        <button
          class="glance"
          title={`${title}\nClick to keep only this one.`}
          onClick={() => update(filter)}
        >
          <bdi>{title}</bdi>
          <span class="stack">
            {coloring.swatches.map((swatch, i) => (
              <i
                title={`${swatch.title}: ${wordsForWeight(view.metric, weights[i]!)}`}
                style={{ width: `${(100 * weights[i]!) / longest}%`, background: swatch.color }}
              />
            ))}
          </span>
          <span>{wordsForWeight(view.metric, total)}</span>
        </button>
      ))}
      {bars.length < all.length && (
        <p class="faint">
          {isByRank
            ? `${bars.length} of ${all.length}, from the one that computes most to the one that computes least.`
            : `The busiest ${bars.length} of ${all.length}.`}
        </p>
      )}
    </section>
  );
}
