// Findings and verdicts cannot be worked out in the page, which has them for the likeliest filters.
import { h, type JSX } from "preact";
import type { Metric, Variant } from "../data/format";
import type { Page } from "./page";

export interface ChosenVariant extends Variant {
  measure: Metric;
  /** Says so, if the page has none for its filters. */
  notice?: JSX.Element;
}

/** `isUsable` must hold of some variant. `command` is what would give the missing answer. */
export function variantOf(
  { profile, view, state }: Page,
  command: string,
  isUsable: (variant: Variant) => boolean = () => true,
  ignoresMetric = false,
): ChosenVariant {
  const { variants, metrics } = profile.info;
  const spelled = (id: number): string => (id === -1 ? "" : String(id));
  const alike = variants.filter(
    (variant) =>
      isUsable(variant) &&
      (ignoresMetric || metrics[variant.metric] === view.metric) &&
      variant.showsAllFrames === view.filter.showsAllFrames,
  );
  const exact = alike.find(
    ({ rank, lane, region }) =>
      !view.filter.time &&
      !view.filter.events &&
      spelled(rank) === state.rank &&
      spelled(lane) === state.thread &&
      region === state.region,
  );
  const variant =
    exact ??
    alike.find(({ rank, lane, region }) => rank === -1 && lane === -1 && !region) ??
    variants.find(isUsable)!;
  const measure = metrics[variant.metric]!;
  const notice = (
    <p class="notice">
      This part ignores the filters, and is about{" "}
      {ignoresMetric ? "the whole run" : `all of “${measure.title}”`}. To apply them, give them to{" "}
      <code>{command}</code>.
    </p>
  );
  return { ...variant, measure, notice: exact ? undefined : notice };
}
