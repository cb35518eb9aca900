import { h, type JSX } from "preact";
import { callRows } from "../analysis/rows";
import { describeAmount, FunctionName } from "../ui/cells";
import { FunctionTable, matchingRows, rowInFocus } from "../ui/function-table";
import type { PageProps } from "../ui/page";

const SIDES = {
  callers: {
    label: "Callers",
    title: "Called by",
    none: "Nothing: it is at the top of its stacks.",
  },
  callees: { label: "Callees", title: "Calls to", none: "It was not seen to call anything." },
};

interface CallsProps extends PageProps {
  fn: number;
  side: keyof typeof SIDES;
}

function Calls({ page, fn, side }: CallsProps): JSX.Element {
  const { label, title, none } = SIDES[side];
  return (
    <FunctionTable
      page={page}
      label={label}
      amounts={["total"]}
      titles={{ total: "Through this call", function: title }}
      rows={callRows(page.view, fn, side)}
      selectsOnEnter
      whenEmpty={none}
    />
  );
}

export function Callers({ page }: PageProps): JSX.Element {
  const { view } = page;
  const row = rowInFocus(page);
  return (
    <div class="split even">
      <FunctionTable
        page={page}
        label="Functions by total"
        amounts={["total", "self"]}
        rows={matchingRows(page)}
      />
      {row ? (
        <aside class="calls">
          <Calls page={page} fn={row.fn} side="callers" />
          <div class="centre">
            <FunctionName page={page} fn={row.fn} />
            <span>
              total {describeAmount(view, row.total)} · self {describeAmount(view, row.self)}
            </span>
          </div>
          <Calls page={page} fn={row.fn} side="callees" />
        </aside>
      ) : (
        <aside class="none">Choose a function.</aside>
      )}
    </div>
  );
}
