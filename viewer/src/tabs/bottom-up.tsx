import { h, type JSX } from "preact";
import { noAmount } from "../analysis/amounts";
import { bottomUp, type Branch } from "../analysis/branch";
import { memoized } from "../analysis/memo";
import type { Row } from "../analysis/rows";
import type { View } from "../analysis/view";
import { FunctionTable, matchingRows } from "../ui/function-table";
import type { PageProps } from "../ui/page";
import { HeaviestStacks } from "./heaviest-stacks";

/** Under a function, its callers: each with the part of that function's self that it caused. */
interface CallerRow extends Row {
  branch?: Branch;
}

const branchesByFunction = memoized(
  (view: View) => new Map(bottomUp(view).children.map((branch) => [branch.fn, branch])),
);

function callersOf(view: View, row: CallerRow): Branch[] {
  return (row.branch ?? branchesByFunction(view).get(row.fn))?.children ?? [];
}

export function BottomUp({ page }: PageProps): JSX.Element {
  const { view } = page;
  const tree = {
    hasChildren: (row: CallerRow) => callersOf(view, row).length > 0,
    childrenOf: (row: CallerRow): CallerRow[] =>
      callersOf(view, row).map((branch) => ({
        fn: branch.fn,
        self: branch.total,
        total: noAmount(),
        calls: NaN,
        branch,
      })),
  };
  return (
    <div class="split">
      <FunctionTable<CallerRow>
        page={page}
        label="Functions by self"
        amounts={["self", "total"]}
        rows={matchingRows(page)}
        tree={tree}
      />
      <HeaviestStacks page={page} />
    </div>
  );
}
