import { h, type JSX } from "preact";
import { memoized } from "../analysis/memo";
import { matchNames } from "../analysis/search";
import type { Change, Metric } from "../data/format";
import type { Profile } from "../data/profile";
import { Name } from "../ui/cells";
import { Switch } from "../ui/controls";
import type { Page, PageProps } from "../ui/page";
import { Table, type Column } from "../ui/table";
import { variantOf } from "../ui/variant";
import { wordsForWeight } from "../words";

interface ChangeRow extends Change {
  /** 0 for a function that is gone. */
  fn: number;
  key: string;
}

const functionsByName = memoized(({ info }: Profile) => {
  const byName = new Map<string, number[]>();
  info.functions.forEach(({ name }, fn) => {
    if (fn && !byName.get(name)?.push(fn)) byName.set(name, [fn]);
  });
  return byName;
});

/** A comparison spells places more fully: libm.so.6 for libm.so. */
function functionOf(profile: Profile, { name, place, new: weight }: Change): number {
  const namesakes = functionsByName(profile).get(name) ?? [];
  const placeOf = (fn: number): string => profile.info.functions[fn]!.place;
  const isSole = namesakes.length === 1 && weight !== 0;
  return (
    namesakes.find((fn) => placeOf(fn) === place) ??
    namesakes.find((fn) => isSole || place.startsWith(placeOf(fn))) ??
    0
  );
}

function ChangeCell({
  metric,
  row,
  largest,
}: {
  metric: Metric;
  row: Change;
  largest: number;
}): JSX.Element {
  const change = row.new - row.old;
  const sign = change > 0 ? "+" : "";
  const width = largest ? (50 * Math.abs(change)) / largest : 0;
  const pct = !row.old
    ? "new"
    : !row.new
      ? "gone"
      : `${sign}${((100 * change) / row.old).toFixed(0)}%`;
  return (
    <span class="amount change" data-weight={change}>
      <span class="weight">{sign + wordsForWeight(metric, change)}</span>
      <span class="margin">
        {row.margin === null ? "" : `±${wordsForWeight(metric, row.margin)}`}
      </span>
      <span class="pct">{pct}</span>
      <span class="gauge">
        <i
          class={`bar ${row.verdict}`}
          style={{ left: `${change > 0 ? 50 : 50 - width}%`, width: `${width}%` }}
        />
      </span>
    </span>
  );
}

function columnsFor(page: Page, metric: Metric, rows: Change[]): Column<ChangeRow>[] {
  const sizeOf = (row: Change): number => Math.abs(row.new - row.old);
  const largest = rows.reduce((most, row) => Math.max(most, sizeOf(row)), 0);
  const side = (key: "old" | "new", title: string): Column<ChangeRow> => ({
    key,
    title,
    isFigure: true,
    sortValue: (row) => row[key],
    cell: (row) => <span data-weight={row[key]}>{wordsForWeight(metric, row[key])}</span>,
  });
  return [
    {
      key: "verdict",
      title: "Verdict",
      sortValue: (row) => row.verdict,
      cell: (row) => <span class={`verdict ${row.verdict}`}>{row.verdict}</span>,
    },
    side("old", "Base"),
    side("new", "Now"),
    {
      key: "change",
      title: "Change",
      isFigure: true,
      sortValue: sizeOf,
      cell: (row) => <ChangeCell metric={metric} row={row} largest={largest} />,
    },
    {
      key: "function",
      title: "Function",
      sortValue: (row) => row.label.toLowerCase(),
      cell: (row) => (
        <Name
          page={page}
          label={row.label}
          place={row.place}
          layer={row.layer}
          wholeName={row.name}
        />
      ),
    },
  ];
}

export function Compare({ page }: PageProps): JSX.Element {
  const { profile, state, update } = page;
  const {
    comparison,
    measure: metric,
    notice,
  } = variantOf(page, "auger diff", (variant) => !!variant.comparison);
  const { totals, basis, rows, ownRows } = comparison!;
  const changes = state.compare ? ownRows : rows;
  const matches = matchNames(changes, state.search);
  const shown = changes
    .map((row, i) => ({
      ...row,
      key: String(i),
      fn: functionOf(profile, row),
    }))
    .filter((_, i) => matches[i]);
  return (
    <div class="column">
      <div class="tools">
        <p class="legend">
          <b>{totals}</b> <span class="faint">{basis}</span>
        </p>
        {ownRows.length > 0 && (
          <Switch
            label="Your functions, with the library code that they call"
            hint="Otherwise every function, not counting what it calls"
            isOn={state.compare !== ""}
            onChange={(isOn) => update({ compare: isOn ? "own" : "" })}
          />
        )}
      </div>
      {notice}
      <Table
        key={state.compare}
        page={page}
        label="Changes"
        columns={columnsFor(page, metric, changes)}
        rows={shown}
        sortedBy="change"
      />
    </div>
  );
}
