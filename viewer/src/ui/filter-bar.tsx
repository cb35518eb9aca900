import { h, type JSX } from "preact";
import { EVERY_THREAD, secondsOfSteps } from "../analysis/filter";
import { Latest } from "../analysis/memo";
import { matchedWeight } from "../analysis/search";
import type { Metric } from "../data/format";
import { laneTitle, ranksOf } from "../data/lanes";
import { NO_FILTERS } from "../state";
import { wordsForPct } from "../words";
import { Choice, Switch } from "./controls";
import { focusPanel, keepingThread, type PageProps } from "./page";

const matched = new Latest<number>();

function Search({ page: { view, matches, state, update } }: PageProps): JSX.Element {
  const weight = matches && matched.get([view, matches], () => matchedWeight(view, matches));
  const share = `in ${wordsForPct((100 * (weight ?? 0)) / view.whole.weight)} of the stacks`;
  return (
    <label>
      <input
        id="search"
        type="search"
        placeholder="Search functions  ( / )"
        aria-label="Search functions"
        value={state.search}
        onInput={(event) => update({ search: event.currentTarget.value })}
        onKeyDown={(event) => {
          if (event.key !== "Enter" && event.key !== "Escape") return;
          event.preventDefault();
          if (event.key === "Escape") update({ search: "" });
          focusPanel();
        }}
      />
      <span role="status">{matches && (weight ? share : "no match")}</span>
    </label>
  );
}

function Chip({ words, onRemove }: { words: string; onRemove: () => void }): JSX.Element {
  return (
    <button class="chip" title="Remove this filter" onClick={onRemove}>
      {words} ✕
    </button>
  );
}

/** A control appears only if the profile gives a choice. */
export function FilterBar({ page, metrics }: PageProps & { metrics: Metric[] }): JSX.Element {
  const { profile, view, state, update } = page;
  const { lanes, regions } = profile.info;
  const choice = (label: string, key: "thread" | "rank" | "region", options: [string, string][]) =>
    (options.length > (key === "region" ? 0 : 1) || state[key] !== "") && (
      <Choice
        label={label}
        value={state[key]}
        options={[["", "all"], ...options]}
        onChange={(value) =>
          update(key === "thread" ? keepingThread(page, value) : { [key]: value })
        }
      />
    );
  const distinct = (names: string[]): [string, string][] =>
    [...new Set(names)].filter(Boolean).map((name) => [name, name]);
  const threads = lanes.map((_, id): [string, string] => [String(id), laneTitle(profile, id)]);
  if (profile.info.idleThreadCount) threads.unshift([EVERY_THREAD, "all, with the idle ones"]);
  const { time, events } = view.filter;
  const [from, to] = (time ?? []).map((steps) => secondsOfSteps(profile, steps));
  return (
    <div class="filters" role="search">
      <Search page={page} />
      {metrics.length > 1 && (
        <Choice
          label="Metric"
          value={view.metric.name}
          options={metrics.map(({ name, title }) => [name, title === "Total" ? name : title])}
          onChange={(metric) => update({ metric })}
        />
      )}
      {choice("Rank", "rank", distinct(lanes.map(ranksOf)))}
      {choice("Thread", "thread", threads)}
      {choice("Region", "region", distinct(regions.map(({ name }) => name)))}
      {profile.hidesFrames && (
        <Switch
          label="Show all frames"
          hint="Also show the interpreter's own functions, and those above main"
          isOn={view.filter.showsAllFrames}
          onChange={(isOn) => update({ frames: isOn ? "all" : "folded" })}
        />
      )}
      {time && (
        <Chip
          words={`${from === -Infinity ? "start" : `${from!} s`} to ${to === Infinity ? "end" : `${to!} s`}`}
          onRemove={() => update({ time: "" })}
        />
      )}
      {events && <Chip words={`events ${state.events}`} onRemove={() => update({ events: "" })} />}
      {view.filter.isNarrow && (
        <button class="quiet" onClick={() => update(NO_FILTERS)}>
          Clear filters
        </button>
      )}
    </div>
  );
}
