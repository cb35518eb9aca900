// The flame graph and the treemap, which share their zoom.
import { h, type JSX } from "preact";
import { inverted, topDown, type Branch } from "../analysis/branch";
import type { Swatch } from "../analysis/coloring";
import { memoized } from "../analysis/memo";
import { functionRows } from "../analysis/rows";
import type { View } from "../analysis/view";
import { Layer } from "../data/enums";
import { BoxPicture } from "../pictures/box-picture";
import { flameLayout, treemapLayout } from "../pictures/layouts";
import { Legend, Switch } from "../ui/controls";
import type { Page, PageProps } from "../ui/page";

const layersIn = memoized((view: View): Swatch[] => {
  const { layers, functions } = view.profile.info;
  const used = new Set(functionRows(view).map(({ fn }) => functions[fn]!.layer));
  if (view.whole.waiting) used.add(Layer.WAITING);
  // "Other" comes last.
  return [...used].sort((a, b) => (a || Infinity) - (b || Infinity)).map((layer) => layers[layer]!);
});

function ZoomOut({ page, zoomed }: { page: Page; zoomed: Branch }): JSX.Element {
  return (
    <button disabled={!zoomed.parent} onClick={() => page.update({ zoom: "" })}>
      Zoom out
    </button>
  );
}

export function Flame({ page }: PageProps): JSX.Element {
  const isInverted = page.state.inverted !== "";
  const zoomed = (isInverted ? inverted : topDown)(page.view).follow(page.state.zoom);
  return (
    <div class="column">
      <div class="tools">
        <Legend swatches={layersIn(page.view)} />
        <Switch
          label={isInverted ? "Inverted: under each box are its callers" : "Inverted"}
          hint="Start from the busy functions, and branch out to their callers"
          isOn={isInverted}
          onChange={(isOn) => page.update({ inverted: isOn ? "1" : "", zoom: "" })}
        />
        <ZoomOut page={page} zoomed={zoomed} />
      </div>
      <BoxPicture
        page={page}
        label="Flame graph"
        zoomed={zoomed}
        layout={flameLayout(!isInverted)}
        isInverted={isInverted}
      />
    </div>
  );
}

export function Treemap({ page }: PageProps): JSX.Element {
  const { view, state, profile, selected, matches } = page;
  const zoomed = topDown(view).follow(state.inverted ? "" : state.zoom);
  const isKept = (fn: number): boolean =>
    profile.info.functions[fn]!.layer === Layer.USER || fn === selected || !!matches?.[fn];
  const upright: Page = {
    ...page,
    update: (change) => page.update("zoom" in change ? { ...change, inverted: "" } : change),
  };
  return (
    <div class="column">
      <div class="tools">
        <Legend swatches={layersIn(view)} />
        <ZoomOut page={page} zoomed={zoomed} />
      </div>
      <BoxPicture
        page={upright}
        label="Treemap"
        zoomed={zoomed}
        layout={treemapLayout(isKept)}
        isNested
      />
    </div>
  );
}
