// The lanes' names and totals, beside the picture.
import { Component, h, type JSX } from "preact";
import { helpersOf, type Lane } from "../../analysis/timeline/lanes";
import { laneTitle } from "../../data/lanes";
import { keepingThread, type Page } from "../../ui/page";
import { wordsForWeight } from "../../words";
import { ROW_HEIGHT, toggling, type LaneBox } from "./layout";
import type { Scene } from "./scene";

const sumOf = (weights: number[]): number => weights.reduce((sum, weight) => sum + weight, 0);

interface Props {
  page: Page;
  scene: Scene;
}

export class LaneNames extends Component<Props> {
  /** Moving the picture changes nothing here. */
  override shouldComponentUpdate({ page }: Props): boolean {
    return page !== this.props.page;
  }

  /** A bar as long as the lane's total, beside the longest lane's. */
  private renderTotals(lane: Lane, longest: number): JSX.Element {
    const { coloring } = this.props.scene;
    const totals = lane.totals(coloring);
    const parts = coloring.swatches.flatMap(({ title, color }, i) =>
      totals[i]! > 0
        ? [
            {
              words: `${title}: ${wordsForWeight(lane.metric, totals[i]!)}`,
              color,
              weight: totals[i]!,
            },
          ]
        : [],
    );
    return (
      <div class="totals" title={parts.map(({ words }) => words).join("\n")}>
        <span class="stack">
          {parts.map(({ color, weight }) => (
            <i style={{ width: `${(100 * weight) / longest}%`, background: color }} />
          ))}
        </span>
        <span data-weight={sumOf(totals)}>{wordsForWeight(lane.metric, sumOf(totals))}</span>
      </div>
    );
  }

  private renderName(
    { lane, y, height, labelsY, isOpen, fillHeight }: LaneBox,
    longest: number,
  ): JSX.Element {
    const { page, scene } = this.props;
    const title = laneTitle(page.profile, lane.id);
    const isOnly = page.state.thread === String(lane.id);
    const keep = (): void => page.update(keepingThread(page, isOnly ? "" : String(lane.id)));
    const opens = lane.hasCalls && !scene.layout.isThin;
    const kinds = [fillHeight > 20 ? "tall" : "", helpersOf(page.view).has(lane) ? "faint" : ""];
    return (
      <div
        key={lane.id}
        class={`lane ${kinds.join(" ")}`}
        style={{ top: `${y}px`, height: `${height}px` }}
      >
        <div class="heading">
          <button
            class="title"
            aria-expanded={opens ? (isOpen ? "true" : "false") : undefined}
            title={`${title}\nClick to ${opens ? `${isOpen ? "hide" : "show"} its calls` : "keep only this one"}.`}
            onClick={opens ? () => page.update(toggling(page.state, lane.id)) : keep}
          >
            <span class="twisty" />
            <bdi>{title}</bdi>
          </button>
          {opens && (
            <button
              class="only"
              aria-label={`Keep only ${title}`}
              aria-pressed={isOnly ? "true" : "false"}
              onClick={keep}
            >
              {isOnly ? "all" : "only"}
            </button>
          )}
          {!scene.layout.isThin && this.renderTotals(lane, longest)}
        </div>
        {!scene.layout.isThin &&
          lane.labels.map((label, i) => (
            <span class="label" style={{ top: `${labelsY - y + i * ROW_HEIGHT}px` }}>
              {label.title}
            </span>
          ))}
      </div>
    );
  }

  override render(): JSX.Element {
    const { layout, coloring } = this.props.scene;
    const longest = Math.max(...layout.boxes.map(({ lane }) => sumOf(lane.totals(coloring))));
    // Thin lanes share a name.
    const every = Math.ceil(20 / (layout.boxes[0]?.height ?? 20));
    return (
      <div class="lane-names">
        {layout.boxes
          .filter((_, i) => !layout.isThin || i % every === 0)
          .map((box) => this.renderName(box, longest))}
      </div>
    );
  }
}
