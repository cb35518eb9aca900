import { h, type JSX } from "preact";
import { coloringName, COLORINGS } from "../analysis/coloring";
import { stepsOfRange } from "../analysis/filter";
import { labelsOfLanes, wholeRange, type Range } from "../analysis/timeline";
import { LanePicture } from "../pictures/lane-picture";
import { Choice } from "../ui/controls";
import { Hotspots } from "../ui/function-table";
import type { Page, PageProps } from "../ui/page";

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

function shownRange({ profile, state }: Page): Range {
  const whole = wholeRange(profile);
  const [start, end] = stepsOfRange(profile, state.window) ?? whole;
  const range: Range = [Math.max(start, whole[0]), Math.min(end, whole[1])];
  return range[0] < range[1] ? range : whole;
}

export function Timeline({ page }: PageProps): JSX.Element {
  const { profile, view, state, update } = page;
  if (!profile.info.stepNs || !profile.info.lanes.length) {
    const why = profile.info.isBinned
      ? "This profile is too large for a timeline: write the page for a part of it, with --time or --rank."
      : "This profile does not say when things happened. One from `auger record` does.";
    return <p class="nothing">{profile.info.whyEmpty || why}</p>;
  }
  if (!profile.records) return <p class="nothing">Reading the samples…</p>;
  const name = coloringName(view, state.color);
  return (
    <div class="column">
      <div class="tools">
        <Choice
          label="Colour by"
          value={name}
          options={Object.entries(COLORINGS).map(([key, { title }]) => [key, title])}
          onChange={(color) => update({ color })}
        />
        <RangeFields page={page} filter="time" label="Seconds" />
        {labelsOfLanes(profile).some(({ hasEvents }) => hasEvents) && (
          <RangeFields page={page} filter="events" label="Events" />
        )}
        <button
          disabled={!view.filter.time || state.window === state.time}
          onClick={() => update({ window: state.time })}
        >
          Zoom to range
        </button>
        <button disabled={!state.window} onClick={() => update({ window: "" })}>
          Zoom out
        </button>
      </div>
      <LanePicture page={page} range={shownRange(page)} coloring={COLORINGS[name].make(view)} />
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
    </div>
  );
}
