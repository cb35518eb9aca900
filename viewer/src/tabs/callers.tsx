import { h, type JSX } from "preact";
import { callRows, functionRows } from "../analysis/rows";
import {
  amountColumn,
  describeAmount,
  functionColumns,
  FunctionName,
  matchingRows,
} from "../ui/cells";
import type { Page, PageProps } from "../ui/page";
import { Table } from "../ui/table";

function Calls({
  page,
  fn,
  side,
}: {
  page: Page;
  fn: number;
  side: "callers" | "callees";
}): JSX.Element {
  const isAbove = side === "callers";
  const title = isAbove ? "Called by" : "Calls to";
  return (
    <Table
      page={page}
      label={isAbove ? "Callers" : "Callees"}
      columns={[
        amountColumn(page.view, "total", "Through this call"),
        ...functionColumns(page, title),
      ]}
      rows={callRows(page.view, fn, side)}
      sortedBy="total"
      selectsOnEnter
      whenEmpty={
        isAbove
          ? "Nothing calls it: it is at the top of its stacks."
          : "It was not seen to call anything."
      }
    />
  );
}

export function Callers({ page }: PageProps): JSX.Element {
  const { view, selected } = page;
  const row = selected
    ? functionRows(view).find(({ fn }) => fn === selected)
    : matchingRows(page)[0];
  return (
    <div class="split even">
      <Table
        page={page}
        label="Functions by total"
        columns={[
          amountColumn(view, "total"),
          amountColumn(view, "self"),
          ...functionColumns(page),
        ]}
        rows={matchingRows(page)}
        sortedBy="total"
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
