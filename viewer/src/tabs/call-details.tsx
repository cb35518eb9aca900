// The call that is selected in the timeline, with the way to its launch or its tasks.
import { h, type JSX } from "preact";
import { secondsOfSteps } from "../analysis/filter";
import type { Call } from "../analysis/timeline/call";
import { laneTitle } from "../data/lanes";
import { around, rangeInSight, selectingCall, showingRange } from "../pictures/timeline/changes";
import { toggling } from "../pictures/timeline/layout";
import type { Scene } from "../pictures/timeline/scene";
import { callersOf, extentOfCall, titleOfCall } from "../pictures/timeline/wording";
import type { Page } from "../ui/page";
import { wordsForCountOf, wordsForDuration } from "../words";

const MOST_TASKS = 4;

interface Props {
  page: Page;
  scene: Scene;
  call: Call;
}

/** Opens the other call's lane, and shows both. */
function Link({ page, scene, call, other }: Props & { other: Call }): JSX.Element {
  const isOpen = scene.layout.boxes.find(({ lane }) => lane === other.lane)?.isOpen;
  const ends = [...call.range, ...other.range];
  const go = (): void =>
    page.update({
      ...selectingCall(other),
      ...showingRange(page.profile, around([Math.min(...ends), Math.max(...ends)])),
      ...(isOpen ? {} : toggling(page.state, other.lane.id)),
    });
  return (
    <button class="quiet" title={laneTitle(page.profile, other.lane.id)} onClick={go}>
      {titleOfCall(other)}
    </button>
  );
}

function Launch(props: Props): JSX.Element | null {
  const { page, call } = props;
  const { launcher, launched } = call;
  if (launcher) {
    const delay = secondsOfSteps(page.profile, call.range[0] - launcher.range[0]);
    return (
      <p class="launch">
        Launched {delay > 0 && `${wordsForDuration(delay)} earlier `}by{" "}
        <Link {...props} other={launcher} />
        <span class="faint">{callersOf(page.view, launcher.node, true).join(" ")}</span>
      </p>
    );
  }
  if (!launched.length) return null;
  return (
    <p class="launch">
      Launched {wordsForCountOf(launched.length, "task")}:
      {launched.slice(0, MOST_TASKS).map((task) => (
        <Link {...props} other={task} />
      ))}
      {launched.length > MOST_TASKS && "…"}
    </p>
  );
}

export function CallDetails(props: Props): JSX.Element {
  const { page, call } = props;
  const { profile, view, update } = page;
  const [start, end] = rangeInSight(page);
  const seconds = [Math.floor(call.range[0]), Math.ceil(call.range[1]) + Number(!call.isSpan)].map(
    (steps) => secondsOfSteps(profile, steps),
  );
  return (
    <section class="call" aria-label="The selected call" role="status">
      <p>
        <b>{titleOfCall(call)}</b>
        <span class="extent">{extentOfCall(call, (end - start) / innerWidth)}</span>
        <button class="quiet" onClick={() => update(showingRange(profile, around(call.range)))}>
          Zoom to it
        </button>
        <button class="quiet" onClick={() => update({ time: seconds.join(":") })}>
          Filter to its time
        </button>
      </p>
      {!call.launcher && (
        <p class="faint">{callersOf(view, call.node, call.isSpan || !!call.state).join(" ")}</p>
      )}
      <Launch {...props} />
    </section>
  );
}
