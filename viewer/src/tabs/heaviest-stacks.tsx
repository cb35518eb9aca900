// The panel beside the bottom-up table.
import { h, type JSX } from "preact";
import { callersAbove } from "../analysis/branch";
import { stacksOf, type Stack } from "../analysis/rows";
import { describeAmount, FunctionName } from "../ui/cells";
import { rowInFocus } from "../ui/function-table";
import { selecting, type Page, type PageProps } from "../ui/page";
import { wordsForCountOf, wordsForLine } from "../words";

const MOST_STACKS = 5;
const MOST_FRAMES = 200;

function StackItem({
  page,
  stack,
  isOpen,
}: {
  page: Page;
  stack: Stack;
  isOpen: boolean;
}): JSX.Element {
  const { tree } = page.view;
  const { columns, info } = page.profile;
  const callers = callersAbove(page.view, stack.node);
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
    <details open={isOpen}>
      <summary>
        <b>{describeAmount(page.view, stack.amount)}</b>{" "}
        {callers.length > 0 && `from ${page.profile.labelOf(tree.fn[callers[0]!]!)}`}
      </summary>
      <ol class="frames">
        {[stack.node, ...callers.slice(0, MOST_FRAMES)].map(item)}
        {callers.length > MOST_FRAMES && <li class="faint">…and more callers</li>}
      </ol>
    </details>
  );
}

export function HeaviestStacks({ page }: PageProps): JSX.Element {
  const { view } = page;
  const row = rowInFocus(page);
  if (!page.profile.info.hasCallers)
    return <aside class="none">This file does not say who calls whom.</aside>;
  if (!row) return <aside class="none">Choose a function.</aside>;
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
        <StackItem key={`${row.fn} ${stack.node}`} page={page} stack={stack} isOpen={i === 0} />
      ))}
    </aside>
  );
}
