import { h, type JSX } from "preact";
import { coloringName, COLORINGS, type Coloring } from "../analysis/coloring";
import { Latest } from "../analysis/memo";
import { stacksHolding } from "../analysis/search";
import { Call } from "../analysis/timeline/call";
import { fullestLoad, helpersOf, keptLanes } from "../analysis/timeline/lanes";
import { zoomed, type Range } from "../analysis/timeline/range";
import { rangeInSight, showingRange, ZOOM_STEP } from "../pictures/timeline/changes";
import { layOut } from "../pictures/timeline/layout";
import { TimelinePicture } from "../pictures/timeline/picture";
import type { Scene } from "../pictures/timeline/scene";
import { Choice, Legend, Switch } from "../ui/controls";
import { Hotspots } from "../ui/function-table";
import type { Page, PageProps } from "../ui/page";
import { variantOf } from "../ui/variant";
import { wordsForCountOf, wordsForWeight } from "../words";
import { CallDetails } from "./call-details";

/** In pixels: the height of all else in the tab, and what a call's details and the table need. */
const [REST_OF_PAGE, DETAILS_HEIGHT, TABLE_HEIGHT] = [270, 75, 125];
const MOST_ARROWS = 50;

interface FieldsProps {
  page: Page;
  filter: "time" | "events";
  label: string;
}

/** A range by keyboard. */
function RangeFields({ page, filter, label }: FieldsProps): JSX.Element {
  const [first = "", end = ""] = page.state[filter].split(":");
  const field = (
    name: string,
    value: string,
    rangeWith: (typed: string) => string,
  ): JSX.Element => (
    <input
      type="number"
      step="any"
      aria-label={`${label} ${name}`}
      value={value}
      onChange={({ currentTarget }) =>
        page.update({ [filter]: rangeWith(currentTarget.value).replace(/^:$/, "") })
      }
    />
  );
  return (
    <span class="range">
      {label} {field("from", first, (typed) => `${typed}:${end}`)} up to{" "}
      {field("to", end, (typed) => `${first}:${typed}`)}
    </span>
  );
}

function Tools({ page }: PageProps): JSX.Element {
  const { profile, view, state, update } = page;
  const zoom = (title: string, range: Range | undefined): JSX.Element => {
    const change = range && showingRange(profile, range);
    return (
      <button disabled={!change || change.window === state.window} onClick={() => update(change!)}>
        {title}
      </button>
    );
  };
  const hasEvents = keptLanes(view).some(({ labels }) =>
    labels.some(({ title }) => title === "event"),
  );
  return (
    <div class="tools">
      <Choice
        label="Colour by"
        value={coloringName(view, state.color)}
        options={Object.entries(COLORINGS).map(([key, { title }]) => [key, title])}
        onChange={(color) => update({ color })}
      />
      <RangeFields page={page} filter="time" label="Seconds" />
      {(hasEvents || state.events !== "") && !profile.info.isBinned && (
        <RangeFields page={page} filter="events" label="Events" />
      )}
      <span class="buttons">
        {view.filter.time && zoom("Zoom to range", view.filter.time)}
        {zoom("Zoom in", zoomed(rangeInSight(page), 1 / ZOOM_STEP))}
        {zoom("Zoom out", zoomed(rangeInSight(page), ZOOM_STEP))}
        {zoom("Whole run", [-Infinity, Infinity])}
      </span>
    </div>
  );
}

/** Where ranks share cores, their lanes look alike. */
function SlowestRank({ page }: PageProps): JSX.Element | null {
  const { reports, measure, notice } = variantOf(page, "auger ranks");
  if (notice || !reports.slowestRank) return null;
  const { rank, computing, meanComputing } = reports.slowestRank;
  return (
    <span class="slowest">
      <b>Rank {rank}</b> computes longest: {wordsForWeight(measure, computing)}, against a mean of{" "}
      {wordsForWeight(measure, meanComputing)}.
    </span>
  );
}

function Key({ page, scene }: { page: Page; scene: Scene }): JSX.Element {
  const { coloring, layout, fullLoad } = scene;
  const helperCount = helpersOf(page.view).size;
  const isUsed = (swatch: number): boolean =>
    layout.boxes.some(({ lane }) => lane.totals(coloring)[swatch] !== 0);
  return (
    <div class="tools key">
      <Legend swatches={coloring.swatches.filter((_, swatch) => isUsed(swatch))} />
      <SlowestRank page={page} />
      {fullLoad < 1 && (
        <span class="faint">
          A full lane is busy {(100 * fullLoad).toPrecision(2)} % of the time.
        </span>
      )}
      {helperCount > 0 && (
        <Switch
          label={`Show ${wordsForCountOf(helperCount, "helper thread")}`}
          hint="Each waited for work, or did under 2 % of what the busiest thread did"
          isOn={page.state.helpers !== ""}
          onChange={(isOn) => page.update({ helpers: isOn ? "1" : "" })}
        />
      )}
    </div>
  );
}

const latest = { marks: new Latest<Uint8Array | undefined>(), load: new Latest<number>() };

function sceneOf({ view, state, selected: fn, matches }: Page, coloring: Coloring): Scene {
  const addressed = Call.ofAddress(view, state.call);
  const selected = addressed?.fn === fn ? addressed : undefined;
  const launcher = selected?.launcher;
  const launches = launcher
    ? [[launcher, selected] as [Call, Call]]
    : (selected?.launched.slice(0, MOST_ARROWS) ?? []).map((task): [Call, Call] => [
        selected!,
        task,
      ]);
  const needed = [...(selected ? [selected] : []), ...launches.flat()].map(({ lane }) => lane);
  const isMarked = (other: number): boolean => (matches ? matches[other]! : other === fn);
  return {
    view,
    coloring,
    layout: layOut(view, state, needed, innerHeight - REST_OF_PAGE),
    fullLoad: latest.load.get([view], () => fullestLoad(view, coloring)),
    marks: latest.marks.get([view, matches, fn], () =>
      matches || fn ? stacksHolding(view, isMarked) : undefined,
    ),
    matches,
    selected,
    launches,
  };
}

function Busiest({ page }: PageProps): JSX.Element {
  const { view } = page;
  return (
    <section class="beneath">
      <h2>
        Busiest functions {view.filter.time ? "in this range" : "of the run"}
        <span class="faint">Select one, and a line under the lanes marks when it ran.</span>
      </h2>
      {view.isEmpty ? (
        <p class="none">No samples pass these filters.</p>
      ) : (
        <Hotspots page={page} count={50} />
      )}
    </section>
  );
}

export function Timeline({ page }: PageProps): JSX.Element {
  const { profile, view, state } = page;
  if (!profile.info.stepNs || !profile.info.lanes.length) {
    const why = profile.info.isBinned
      ? "This profile is too large for a timeline: write the page for a part of it, with --time or --rank."
      : "This profile does not say when things happened. One from `auger record` does.";
    return <p class="nothing">{profile.info.whyEmpty || why}</p>;
  }
  if (!profile.records) return <p class="nothing">Reading the samples…</p>;
  const scene = sceneOf(page, COLORINGS[coloringName(view, state.color)].make(view));
  const room = innerHeight - REST_OF_PAGE - (scene.selected ? DETAILS_HEIGHT : 0);
  const hasRoom = scene.layout.height + TABLE_HEIGHT <= room;
  return (
    <div class="column timeline">
      <Tools page={page} />
      <Key page={page} scene={scene} />
      <TimelinePicture page={page} scene={scene} />
      {scene.selected && <CallDetails page={page} scene={scene} call={scene.selected} />}
      {(hasRoom || (view.filter.time && !scene.selected)) && <Busiest page={page} />}
    </div>
  );
}
