import { h, type JSX } from "preact";
import { rowOf } from "../analysis/rows";
import { describeAmount, FunctionName } from "./cells";
import { selecting, type PageProps } from "./page";

const KEYS =
  "Keys: 1 to 9, [ and ] change the view, / searches, arrows move, Enter opens, Escape goes back.";

/** The one selected function, which follows the user from tab to tab. */
export function SelectionBar({ page }: PageProps): JSX.Element {
  const { view, selected, update } = page;
  if (!selected)
    return (
      <footer>
        <p class="faint">Select a function to follow it through every view. {KEYS}</p>
      </footer>
    );
  const row = rowOf(view, selected);
  const { name, signature = name } = page.profile.info.functions[selected]!;
  const { instructions = [] } = page.profile.info.variants[0]!.reports;
  const hasInstructions = instructions.some(
    ({ fn, inlined }) => fn === selected || inlined.includes(selected),
  );
  const link = (tab: string, title: string): JSX.Element => (
    <button class="quiet" onClick={() => update({ tab, line: "" })}>
      {title}
    </button>
  );
  return (
    <footer>
      <FunctionName page={page} fn={selected} />
      <span class="figures">
        {row
          ? `self ${describeAmount(view, row.self)} · total ${describeAmount(view, row.total)}`
          : "not in these samples"}
      </span>
      {signature !== page.profile.labelOf(selected) && (
        <details class="whole-name" key={selected}>
          <summary>Whole name</summary>
          <bdi>{signature}</bdi>
        </details>
      )}
      {link("callers", "Callers")}
      {link("source", "Lines")}
      {hasInstructions && link("loops", "Instructions")}
      <button class="quiet" aria-label="Select nothing" onClick={() => update(selecting(0))}>
        ✕
      </button>
    </footer>
  );
}
