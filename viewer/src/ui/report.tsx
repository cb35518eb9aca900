// A report of the command line's: its lines and its tables, with links to the code.
import { h, type JSX } from "preact";
import type { Block, Place, ReportRow, ReportTable, Styled } from "../data/format";
import { selecting, showing, type Page } from "./page";
import { Prose } from "./prose";
import { heatColor } from "./theme";
import { Table, type Column } from "./table";

interface Row extends ReportRow {
  fn: number;
  key: string;
  source?: Place;
}

const styled = (cell: string | Styled | undefined = ""): Styled =>
  typeof cell === "string" ? { text: cell } : cell;

function numberOf(cell: string | Styled | undefined): number {
  const { text, number } = styled(cell);
  return number ?? (parseFloat(text) || 0);
}

function SourceLink({
  page,
  place,
  children,
}: {
  page: Page;
  place: Place;
  children: JSX.Element;
}): JSX.Element {
  const onClick = (event: Event): void => {
    event.stopPropagation();
    page.update(place.line ? showing(place) : { ...selecting(place.fn), tab: "callers" });
  };
  return (
    <button
      class="link"
      title={place.line ? "Show this line" : "Show its callers"}
      onClick={onClick}
    >
      {children}
    </button>
  );
}

/** Those with any text, as in the terminal. A row's path, or else its line, leads to the source. */
function columnsOf(page: Page, { columns, rows }: ReportTable): Column<Row>[] {
  return columns.flatMap(({ title, kind }, i): Column<Row>[] => {
    if (rows.every(({ cells }) => !styled(cells[i]).text)) return [];
    const cell = ({ cells, place }: Row): JSX.Element => {
      const { text, style = "" } = styled(cells[i]);
      const isBar = /^#+$/.test(text) && !title;
      if (isBar) return <i class="count-bar" style={{ width: `${6 * text.length}px` }} />;
      const words = (
        <bdi class={style} title={kind === "figure" ? "" : text}>
          {text}
        </bdi>
      );
      const leads = place && text && (kind === "path" || title === "Line");
      return leads ? (
        <SourceLink page={page} place={place}>
          {words}
        </SourceLink>
      ) : (
        words
      );
    };
    const sortValue = ({ cells }: Row): number | string =>
      kind === "figure" ? numberOf(cells[i]) : styled(cells[i]).text.toLowerCase();
    return [
      { key: String(i), kind: `of-${kind}`, title, isFigure: kind === "figure", sortValue, cell },
    ];
  });
}

function TableBlock({
  page,
  table,
  label,
}: {
  page: Page;
  table: ReportTable;
  label: string;
}): JSX.Element {
  const columns = columnsOf(page, table);
  const rows = table.rows.map((row, i): Row => ({
    ...row,
    fn: row.place?.fn ?? 0,
    source: row.place,
    key: String(i),
  }));
  if (table.canBeSorted)
    return <Table<Row> page={page} label={label} columns={columns} rows={rows} />;
  // A listing's first column is its time.
  const isListing = table.columns.some(({ kind }) => kind === "listing");
  const hottest = Math.max(...rows.map(({ cells }) => (isListing ? numberOf(cells[0]) : 0)));
  const heatOf = ({ cells }: Row): number => (hottest ? numberOf(cells[0]) / hottest : 0);
  return (
    <div class="table plain">
      <table aria-label={label}>
        {columns.some(({ title }) => title) && (
          <thead>
            <tr>
              {columns.map(({ title, kind }) => (
                <th class={kind}>{title}</th>
              ))}
            </tr>
          </thead>
        )}
        <tbody>
          {rows.map((row) => (
            <tr
              class={heatOf(row) === 1 ? "hottest" : ""}
              style={{ background: heatColor(heatOf(row)) }}
            >
              {columns.map(({ kind, cell }) => (
                <td class={kind}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Report({
  page,
  name,
  blocks,
}: {
  page: Page;
  name: string;
  blocks: Block[];
}): JSX.Element {
  let tableCount = 0;
  const renderBlock = (block: Block): JSX.Element => {
    if ("columns" in block) {
      const label = `${name} ${++tableCount}`;
      return <TableBlock key={label} page={page} table={block} label={label} />;
    }
    const { text, style = "", place } = block;
    const words = <Prose text={text.trimStart()} />;
    const indent = text.length - text.trimStart().length;
    return (
      <p class={style} style={{ paddingLeft: `${6 * indent}px` }}>
        {place ? (
          <SourceLink page={page} place={place}>
            {words}
          </SourceLink>
        ) : (
          words
        )}
      </p>
    );
  };
  return <div class="report">{blocks.map(renderBlock)}</div>;
}
