import { h, type JSX } from "preact";
import { noAmount } from "../analysis/amounts";
import { bottomUp, type Branch } from "../analysis/branch";
import { memoized } from "../analysis/memo";
import { functionRows, stacksOf, type Row, type Stack } from "../analysis/rows";
import type { View } from "../analysis/view";
import {
  amountColumn,
  describeAmount,
  functionColumns,
  FunctionName,
  matchingRows,
} from "../ui/cells";
import { selecting, type Page, type PageProps } from "../ui/page";
import { Table } from "../ui/table";
import { wordsForCountOf, wordsForLine } from "../words";

const MOST_STACKS = 5;
const MOST_FRAMES = 200;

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

function StackFrames({ page, stack }: { page: Page; stack: Stack }): JSX.Element {
  const { tree } = page.view;
  const { columns, info } = page.profile;
  const nodes: number[] = [];
  let node = stack.node;
  for (; node && nodes.length < MOST_FRAMES; node = tree.parent[node]!) nodes.push(node);
  const item = (at: number): JSX.Element => {
    const fn = tree.fn[at]!;
    const [file, line] = [
      columns["frame.file"][tree.frame[at]!]!,
      columns["frame.line"][tree.frame[at]!]!,
    ];
    const change = {
      ...selecting(fn),
      ...(line ? { tab: "source", line: `${file}:${line}` } : {}),
    };
    return (
      <li>
        <button onClick={() => page.update(change)}>
          <FunctionName
            page={page}
            fn={fn}
            place={wordsForLine(info.files[file]!.name, line, info.functions[fn]!.place)}
          />
        </button>
      </li>
    );
  };
  return (
    <ol class="frames">
      {nodes.map(item)}
      {node !== 0 && <li class="faint">…and more callers</li>}
    </ol>
  );
}

function HeaviestStacks({ page }: PageProps): JSX.Element {
  const { view, selected } = page;
  const row = selected
    ? functionRows(view).find(({ fn }) => fn === selected)
    : matchingRows(page)[0];
  if (!row) return <aside class="stacks" />;
  // A function that mostly calls others is better known by the stacks of its total.
  const by = row.self.weight >= row.total.weight / 10 ? "self" : "total";
  const stacks = stacksOf(view, row.fn, by);
  return (
    <aside class="stacks" aria-label="Heaviest stacks">
      <h2>Heaviest stacks of {page.profile.labelOf(row.fn)}</h2>
      <p class="faint">
        Its {by} comes from {wordsForCountOf(stacks.length, "stack")}. Each line was called by the
        one below.
      </p>
      {stacks.slice(0, MOST_STACKS).map((stack, i) => (
        <details key={`${row.fn} ${stack.node}`} open={i === 0}>
          <summary>
            <b>{describeAmount(view, stack.amount)}</b>{" "}
            {view.tree.parent[stack.node]
              ? `from ${page.profile.labelOf(view.tree.fn[view.tree.parent[stack.node]!]!)}`
              : ""}
          </summary>
          <StackFrames page={page} stack={stack} />
        </details>
      ))}
    </aside>
  );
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
      <Table<CallerRow>
        page={page}
        label="Functions by self"
        columns={[
          amountColumn(view, "self"),
          amountColumn(view, "total"),
          ...functionColumns(page),
        ]}
        rows={matchingRows(page)}
        sortedBy="self"
        tree={tree}
      />
      <HeaviestStacks page={page} />
    </div>
  );
}
