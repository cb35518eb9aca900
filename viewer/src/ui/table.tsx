// Every table: it sorts, may be a tree, works by keyboard, and draws only as many rows as are asked.
import { Component, h, type JSX } from "preact";
import type { Place } from "../data/format";
import { opening, selecting, showing, type Page } from "./page";

export interface Column<Row> {
  key: string;
  /** Its cells' class, if not the key. */
  kind?: string;
  title: string;
  hint?: string;
  /** Figures sort largest first, and text from A. */
  isFigure?: boolean;
  sortValue: (row: Row) => number | string;
  cell: (row: Row) => JSX.Element;
}

export interface TableProps<Row> {
  page: Page;
  label: string;
  /** In a tree, the last one is indented. */
  columns: Column<Row>[];
  rows: Row[];
  /** The key of the column to sort by at first. Without one, rows keep their order. */
  sortedBy?: string;
  /** For a tree. `hasChildren` spares working out the children of rows that are closed. */
  tree?: {
    hasChildren: (row: Row) => boolean;
    childrenOf: (row: Row) => Row[];
    startsOpen?: (row: Row) => boolean;
  };
  /** Only Enter and a click select, for a table that the selection replaces. */
  selectsOnEnter?: boolean;
  whenEmpty?: string;
}

interface Line<Row> {
  row: Row;
  /** The functions from the top down to it. */
  path: string;
  depth: number;
  /** Undefined without children. */
  isOpen?: boolean;
}

const FIRST_ROWS = 150;
const PAGE_STEP = 15;
const MOST_INDENTS = 60;

function compareValues(a: number | string, b: number | string): number {
  const [left, right] = [a, b].map((value) => (Number.isNaN(value) ? -Infinity : value));
  return left! < right! ? -1 : left! > right! ? 1 : 0;
}

export class Table<Row extends { fn: number; key?: string; source?: Place }> extends Component<
  TableProps<Row>
> {
  private limit = FIRST_ROWS;
  private readonly toggled = new Map<string, boolean>();
  private lines: Line<Row>[] = [];
  /** The path of the row that the user last went to. */
  private cursor = "";
  private followsCursor = true;
  private hadFocus = false;

  override componentDidMount(): void {
    this.reveal("center");
  }

  override componentWillUpdate(): void {
    this.hadFocus = !!(this.base as HTMLElement).querySelector("tbody :focus");
  }

  override componentDidUpdate(): void {
    // The row that had the keyboard may be gone.
    this.followsCursor ||= this.hadFocus && document.activeElement === document.body;
    this.reveal("nearest");
  }

  private reveal(block: ScrollLogicalPosition): void {
    const element = this.base as HTMLElement;
    const row = element.querySelector<HTMLElement>("tbody tr[tabindex='0']");
    if (this.followsCursor && row) {
      if (this.hadFocus || element.contains(document.activeElement)) row.focus();
      else if (element.scrollHeight > element.clientHeight) row.scrollIntoView({ block });
    }
    this.followsCursor = false;
  }

  private get sortColumn(): Column<Row> | undefined {
    const { columns, sortedBy, page } = this.props;
    const chosen = page.state.sort.replace(/-$/, "");
    return (
      columns.find((column) => this.addressOf(column) === chosen) ??
      columns.find(({ key }) => key === sortedBy)
    );
  }

  private addressOf({ key }: Column<Row>): string {
    return `${this.props.label.toLowerCase().replace(/ /g, "_")}.${key}`;
  }

  private get isReversed(): boolean {
    return (
      !!this.sortColumn && this.props.page.state.sort === `${this.addressOf(this.sortColumn)}-`
    );
  }

  private get isDescending(): boolean {
    return !!this.sortColumn?.isFigure !== this.isReversed;
  }

  private sorted(rows: Row[]): Row[] {
    if (!this.sortColumn) return [...rows];
    const [{ sortValue }, sign] = [this.sortColumn, this.isDescending ? -1 : 1];
    const values = rows.map(sortValue);
    return [...rows.keys()]
      .sort((a, b) => sign * compareValues(values[a]!, values[b]!))
      .map((i) => rows[i]!);
  }

  /** Sets `lines`, and returns how many more rows wait behind them. */
  private flatten(): number {
    const { rows, tree, page } = this.props;
    const pending: Line<Row>[] = [];
    const push = (children: Row[], above: string, depth: number): void => {
      for (const row of this.sorted(children).reverse()) {
        pending.push({ row, path: `${above}/${row.key ?? row.fn}`, depth });
      }
    };
    push(rows, "", 0);
    const selectedAt = pending.length - pending.findIndex(({ row }) => row.fn === page.selected);
    if (selectedAt <= Math.min(pending.length, 2000)) this.limit = Math.max(this.limit, selectedAt);
    this.lines = [];
    while (pending.length && this.lines.length < this.limit) {
      const line = pending.pop()!;
      this.lines.push(line);
      if (!tree?.hasChildren(line.row)) continue;
      line.isOpen = this.toggled.get(line.path) ?? tree.startsOpen?.(line.row) ?? false;
      if (line.isOpen) push(tree.childrenOf(line.row), line.path, line.depth + 1);
    }
    return pending.length;
  }

  /** Where the keys act: the row last gone to, else the selected function's, else the first. */
  private currentLine(): Line<Row> | undefined {
    const { page, selectsOnEnter } = this.props;
    const isSelected = ({ row }: Line<Row>): boolean => row.fn === page.selected;
    const atCursor = this.lines.find(({ path }) => path === this.cursor);
    if (atCursor && (selectsOnEnter || isSelected(atCursor))) return atCursor;
    return (page.selected ? this.lines.find(isSelected) : undefined) ?? this.lines[0];
  }

  private moveTo(line: Line<Row> | undefined, selects = !this.props.selectsOnEnter): void {
    if (!line) return;
    this.cursor = line.path;
    this.followsCursor = true;
    if (selects) this.props.page.update(selecting(line.row.fn), this.props.selectsOnEnter);
    else this.forceUpdate();
  }

  private toggle(line: Line<Row>): void {
    this.toggled.set(line.path, !line.isOpen);
    this.moveTo(line);
  }

  private open(line: Line<Row>): void {
    const { page, selectsOnEnter } = this.props;
    if (selectsOnEnter) this.moveTo(line, true);
    else if (line.row.source?.line) page.update(showing(line.row.source));
    else if (line.row.fn) page.update(opening(page, line.row.fn));
  }

  private onKeyDown(event: KeyboardEvent, line: Line<Row>): void {
    const { lines } = this;
    const step = (count: number): void =>
      this.moveTo(lines[Math.max(0, Math.min(lines.indexOf(line) + count, lines.length - 1))]);
    const parentPath = line.path.slice(0, line.path.lastIndexOf("/"));
    const action = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      PageDown: () => step(PAGE_STEP),
      PageUp: () => step(-PAGE_STEP),
      Home: () => step(-lines.length),
      End: () => step(lines.length),
      ArrowRight: () => (line.isOpen === false ? this.toggle(line) : step(line.isOpen ? 1 : 0)),
      ArrowLeft: () =>
        line.isOpen
          ? this.toggle(line)
          : this.moveTo(lines.find(({ path }) => path === parentPath)),
      Enter: () => this.open(line),
      " ": () => this.moveTo(line, true),
    }[event.key];
    if (!action || event.altKey) return;
    event.preventDefault();
    action();
  }

  private renderHeading(column: Column<Row>): JSX.Element {
    const isSorted = column === this.sortColumn;
    const onClick = (): void =>
      this.props.page.update({
        sort: this.addressOf(column) + (isSorted && !this.isReversed ? "-" : ""),
      });
    return (
      <th
        key={column.key}
        class={column.kind ?? column.key}
        aria-sort={isSorted ? (this.isDescending ? "descending" : "ascending") : "none"}
      >
        <button title={column.hint ?? ""} onClick={onClick}>
          {column.title}
        </button>
      </th>
    );
  }

  private renderTwisty(line: Line<Row>): JSX.Element {
    const onClick = (event: Event): void => {
      event.stopPropagation();
      if (line.isOpen !== undefined) this.toggle(line);
    };
    return (
      <span
        class="twisty"
        style={{ marginLeft: `${12 * Math.min(line.depth, MOST_INDENTS)}px` }}
        onClick={onClick}
        onDblClick={(event) => event.stopPropagation()}
      />
    );
  }

  private renderLine(line: Line<Row>, isCurrent: boolean): JSX.Element {
    const { columns, tree, page } = this.props;
    const isSelected = page.selected !== 0 && line.row.fn === page.selected;
    return (
      <tr
        key={line.path}
        tabIndex={isCurrent ? 0 : -1}
        aria-level={line.depth + 1}
        aria-selected={isSelected ? "true" : "false"}
        aria-expanded={line.isOpen === undefined ? undefined : line.isOpen ? "true" : "false"}
        onClick={(event) => event.detail < 2 && this.moveTo(line, true)}
        onDblClick={() => !this.props.selectsOnEnter && this.open(line)}
        onKeyDown={(event) => this.onKeyDown(event, line)}
      >
        {columns.map((column, i) => (
          <td key={column.key} class={column.kind ?? column.key}>
            <div>
              {tree && i === columns.length - 1 && this.renderTwisty(line)}
              {column.cell(line.row)}
            </div>
          </td>
        ))}
      </tr>
    );
  }

  override render(): JSX.Element {
    const { columns, label, tree, whenEmpty = "No function matches the search." } = this.props;
    const hiddenCount = this.flatten();
    const current = this.currentLine();
    const showMore = (): void => {
      this.limit *= 8;
      this.forceUpdate();
    };
    return (
      <div class="table">
        <table role={tree ? "treegrid" : "grid"} aria-label={label}>
          <thead>
            <tr>{columns.map((column) => this.renderHeading(column))}</tr>
          </thead>
          <tbody>{this.lines.map((line) => this.renderLine(line, line === current))}</tbody>
        </table>
        {!current && <p class="none">{whenEmpty}</p>}
        {hiddenCount > 0 && (
          <button class="more" onClick={showMore}>
            Show more ({hiddenCount} left)
          </button>
        )}
      </div>
    );
  }
}
