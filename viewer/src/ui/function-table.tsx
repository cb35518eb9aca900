// The table that most tabs are made of: some amounts, the calls if they are counted, and a name.
import { h, type JSX } from "preact";
import { functionRows, rowOf, type Row } from "../analysis/rows";
import { wordsForCount } from "../words";
import { AmountCell, FunctionName } from "./cells";
import type { Page } from "./page";
import { Table, type Column, type TableProps } from "./table";

type AmountKey = "self" | "total";

interface Props<Item> extends Omit<TableProps<Item>, "columns" | "sortedBy"> {
  /** The first is sorted by. */
  amounts: AmountKey[];
  titles?: Partial<Record<AmountKey | "function", string>>;
}

const TITLES = { self: "Self", total: "Total", function: "Function" };
const HINTS = { self: "In the function itself", total: "With all that the function calls" };

export function FunctionTable<Item extends Row>(props: Props<Item>): JSX.Element {
  const { page, rows, amounts } = props;
  const titles = { ...TITLES, ...props.titles };
  const columns = amounts.map((key): Column<Row> => ({
    key,
    title: titles[key],
    hint: HINTS[key],
    isFigure: true,
    sortValue: (row) => Math.abs(row[key].weight),
    cell: (row) => <AmountCell view={page.view} amount={row[key]} />,
  }));
  if (rows.some((row) => row.calls >= 0)) {
    columns.push({
      key: "calls",
      title: "Calls",
      isFigure: true,
      sortValue: (row) => row.calls,
      cell: (row) => <span>{Number.isNaN(row.calls) ? "" : wordsForCount(row.calls)}</span>,
    });
  }
  columns.push({
    key: "function",
    title: titles.function,
    sortValue: (row) => page.profile.labelOf(row.fn).toLowerCase(),
    cell: (row) => <FunctionName page={page} fn={row.fn} />,
  });
  return <Table<Item> {...props} columns={columns} sortedBy={amounts[0]} />;
}

/** The functions that the search keeps, the largest self first. */
export function matchingRows({ view, matches }: Page): Row[] {
  return matches ? functionRows(view).filter(({ fn }) => matches[fn]) : functionRows(view);
}

/** What a side panel is about: the selected function, else the busiest that the search keeps. */
export function rowInFocus(page: Page): Row | undefined {
  return page.selected ? rowOf(page.view, page.selected) : matchingRows(page)[0];
}

export function Hotspots({ page, count }: { page: Page; count: number }): JSX.Element {
  const rows = matchingRows(page).slice(0, count);
  return <FunctionTable page={page} label="Hotspots" amounts={["self"]} rows={rows} />;
}
