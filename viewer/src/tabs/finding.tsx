// One of the summary's findings.
import { h, type JSX } from "preact";
import type { Example, Finding, Metric } from "../data/format";
import { selecting, showing, type Page } from "../ui/page";
import { CodeLine, Operands, Prose } from "../ui/prose";
import { wordsForMargin, wordsForPct, wordsForWeight } from "../words";

interface Props {
  page: Page;
  finding: Finding;
}

/** The lines that share the finding's time, if there are several. */
export function Places({ page, finding }: Props): JSX.Element | null {
  const { places, unlistedPlaceCount } = finding;
  if (places.length < 2) return null;
  return (
    <p class="places">
      Its lines:{" "}
      {places.map((place) => (
        <button onClick={() => page.update(showing(place))}>
          <bdi>
            {page.profile.info.files[place.file]!.name.split("/").pop()}:{place.line}
          </bdi>{" "}
          {wordsForPct(place.pct)}
        </button>
      ))}
      {unlistedPlaceCount > 0 && `and ${unlistedPlaceCount} more`}
    </p>
  );
}

function ExamplePair({ example }: { example: Example }): JSX.Element {
  const { setup, slow, mended, mendedWith, gain } = example;
  const faster = gain ? `, and ${gain.toFixed(gain < 9.95 ? 1 : 0)} times faster` : "";
  const parts = [
    ["Given", setup],
    ["Slow", slow],
    [`Mended${faster}`, [mendedWith.trim(), mended].filter(Boolean).join("\n")],
  ];
  return (
    <details class="example">
      <summary>An example</summary>
      {parts
        .filter(([, code]) => code)
        .map(([title, code]) => [<h4>{title}</h4>, <pre>{code}</pre>])}
    </details>
  );
}

export function FindingItem({ page, finding, metric }: Props & { metric: Metric }): JSX.Element {
  const { fn, line, underline } = finding;
  const example = page.profile.info.examples[finding.example ?? -1];
  const show = (): void =>
    page.update(line ? showing(finding) : { ...selecting(fn), tab: "callers" });
  return (
    <li>
      <div class="size">
        <b>{wordsForPct(finding.pct ?? NaN)}</b>
        <span>{wordsForMargin(finding.margin ?? NaN)}</span>
        <span>{wordsForWeight(metric, finding.weight ?? NaN)}</span>
      </div>
      <div>
        <h3>{finding.title}</h3>
        {(finding.place !== "" || fn !== 0) && (
          <button class="where" onClick={show}>
            <span>{finding.place || "Show its callers"}</span>
            {finding.source && (
              <code>
                <CodeLine text={finding.source} underline={underline} />
              </code>
            )}
          </button>
        )}
        <Operands underline={underline} />
        <Places page={page} finding={finding} />
        <p class="faint">
          <Prose text={finding.evidence} />
        </p>
        {finding.advice && (
          <p>
            <b>Try:</b> <Prose text={finding.advice} />
          </p>
        )}
        {example && <ExamplePair example={example} />}
      </div>
    </li>
  );
}
