import { Component, h, type JSX } from "preact";
import { functionRows, lineRows, type LineRow } from "../analysis/rows";
import type { SourceFile } from "../data/format";
import { AmountCell } from "../ui/cells";
import { selecting, type Page, type PageProps } from "../ui/page";
import { CodeLine, Operands } from "../ui/prose";
import { heatColor } from "../ui/theme";
import { variantOf } from "../ui/variant";
import { wordsForPct } from "../words";
import { Places } from "./finding";

const MOST_LISTED_LINES = 60;

/** The lines that the search keeps: the user's own first, then the libraries'. */
function listedLines({ view, profile, matches }: Page): LineRow[][] {
  const kept = lineRows(view).filter(({ fn }) => matches?.[fn] ?? true);
  return [true, false].map((isOwn) =>
    kept.filter(({ file }) => profile.info.files[file]!.isOwn === isOwn),
  );
}

/** The line in the address, else the selected function's heaviest, else the heaviest of the user's. */
function chosenLine(page: Page): Pick<LineRow, "file" | "line"> | undefined {
  const [file = 0, line = 0] = page.state.line.split(":").map(Number);
  const isListed = lineRows(page.view).some((row) => row.file === file);
  if (isListed || (file && page.profile.info.files[file]?.lines?.[line] !== undefined))
    return { file, line };
  const [own = [], others = []] = listedLines(page);
  const bySelf = new Map(functionRows(page.view).map(({ fn, self }) => [fn, self.weight]));
  const busiestOwn = own.reduce<LineRow | undefined>(
    (best, row) => (!best || bySelf.get(row.fn)! > bySelf.get(best.fn)! ? row : best),
    undefined,
  );
  return lineRows(page.view).find(({ fn }) => fn === page.selected) ?? busiestOwn ?? others[0];
}

function goTo(page: Page, { fn, file, line }: LineRow): void {
  page.update({ ...selecting(fn), line: `${file}:${line}` });
}

function LineList({
  page,
  title,
  rows,
}: {
  page: Page;
  title: string;
  rows: LineRow[];
}): JSX.Element {
  const { files } = page.profile.info;
  const chosen = chosenLine(page);
  const item = (row: LineRow): JSX.Element => (
    <li>
      <button
        aria-current={row.file === chosen?.file && row.line === chosen.line ? "true" : "false"}
        title={`${files[row.file]!.name}:${row.line}\n${page.profile.labelOf(row.fn)}`}
        onClick={() => goTo(page, row)}
      >
        <span class="pct">{wordsForPct((100 * row.total.weight) / page.view.whole.weight)}</span>
        <bdi class="name">
          {files[row.file]!.name.split("/").pop()}:{row.line}
        </bdi>
        <bdi class="place">
          {files[row.file]!.lines?.[row.line]?.trim() ?? page.profile.labelOf(row.fn)}
        </bdi>
      </button>
    </li>
  );
  return (
    <div hidden={!rows.length}>
      <h2>{title}</h2>
      <ol class="frames">{rows.slice(0, MOST_LISTED_LINES).map(item)}</ol>
    </div>
  );
}

function Listing({
  page,
  file,
  chosen,
}: {
  page: Page;
  file: SourceFile;
  chosen: number;
}): JSX.Element {
  const { view } = page;
  const rows = new Map(
    lineRows(view)
      .filter((row) => row.file === file.id)
      .map((row) => [row.line, row]),
  );
  const numbers = [...new Set([...Object.keys(file.lines ?? {}).map(Number), ...rows.keys()])].sort(
    (a, b) => a - b,
  );
  const renderLine = (line: number, i: number): JSX.Element => {
    const row = rows.get(line);
    const text = file.lines?.[line] ?? (row ? `in ${page.profile.labelOf(row.fn)}` : "");
    const underline = row && page.profile.info.underlines[`${file.id}:${line}`];
    const background = heatColor(row ? row.total.weight / view.whole.weight : 0);
    return (
      <tr
        key={line}
        class={i > 0 && numbers[i - 1] !== line - 1 ? "after-gap" : ""}
        aria-current={line === chosen ? "true" : "false"}
        onClick={() => row && goTo(page, row)}
      >
        <td class="total">{row && <AmountCell view={view} amount={row.total} />}</td>
        <td class="self">{row && <AmountCell view={view} amount={row.self} />}</td>
        <td class="number">{line}</td>
        <td class="code" style={{ background }}>
          <CodeLine text={text} underline={underline} />
          <Operands underline={underline} />
        </td>
      </tr>
    );
  };
  return (
    <div class="table listing" tabIndex={0}>
      <table aria-label={file.name}>
        <thead>
          <tr>
            <th class="total">Total</th>
            <th class="self">Self</th>
            <th />
            <th>{file.name}</th>
          </tr>
        </thead>
        <tbody>{numbers.map(renderLine)}</tbody>
      </table>
    </div>
  );
}

/** A finding may have more time than the line that it opens. */
function FindingsHere({
  page,
  file,
  line,
}: PageProps & { file: number; line: number }): JSX.Element {
  const { findings, notice } = variantOf(page, "auger report");
  const spread = findings.filter(
    ({ places, pct }) =>
      !notice &&
      places.length > 1 &&
      places.some((at) => at.file === file && at.line === line && at.pct >= pct! / 5),
  );
  return (
    <div>
      {spread.slice(0, 1).map((finding) => (
        <div class="lead">
          <b>{finding.title}</b> takes {wordsForPct(finding.pct ?? NaN)} in all.
          <Places page={page} finding={finding} />
        </div>
      ))}
    </div>
  );
}

export class Source extends Component<PageProps> {
  private revealed?: Element | null;

  override componentDidMount(): void {
    this.componentDidUpdate();
  }

  override componentDidUpdate(): void {
    const line = (this.base as HTMLElement).querySelector("tr[aria-current=true]");
    if (line && line !== this.revealed && !line.matches(":hover"))
      line.scrollIntoView({ block: "center", inline: "start" });
    this.revealed = line;
  }

  override render(): JSX.Element {
    const { page } = this.props;
    const { view, profile, selected } = page;
    const chosen = chosenLine(page);
    if (!chosen) {
      const why = lineRows(view).length
        ? "No function matches the search."
        : "This profile has no line numbers. Record the program with auger, and compile native code with -g.";
      return <p class="nothing">{why}</p>;
    }
    const file = profile.info.files[chosen.file]!;
    const [own = [], others = []] = listedLines(page);
    const lacksLines =
      selected !== 0 &&
      page.state.line !== `${chosen.file}:${chosen.line}` &&
      !lineRows(view).some(({ fn }) => fn === selected);
    return (
      <div class="split">
        <div class="column">
          {lacksLines && (
            <p class="notice">
              No lines are known for {profile.labelOf(selected)}, so this is another function.
            </p>
          )}
          {!profile.info.hasLines && (
            <p class="notice">
              This profile cannot tell one line from another: each function's time stands at its
              first.
            </p>
          )}
          {file.trouble && (
            <p class="notice">
              {file.name} {file.trouble}, so only line numbers are shown.
            </p>
          )}
          <Listing key={file.id} page={page} file={file} chosen={chosen.line} />
          <FindingsHere page={page} file={chosen.file} line={chosen.line} />
        </div>
        <aside class="stacks lines">
          <LineList page={page} title="Your lines, by total" rows={own} />
          <LineList page={page} title="Libraries' lines" rows={others} />
        </aside>
      </div>
    );
  }
}
