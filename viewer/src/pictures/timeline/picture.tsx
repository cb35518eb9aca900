// The timeline's picture, with its pointer and keys. It moves by itself, and tells the page of the
// range in sight only when it comes to rest.
import { Component, h, type JSX } from "preact";
import { secondsOfSteps } from "../../analysis/filter";
import { Call } from "../../analysis/timeline/call";
import { keptWithin, moved, wholeRange, zoomed, type Range } from "../../analysis/timeline/range";
import type { Page } from "../../ui/page";
import { hideTooltip, showTooltip } from "../../ui/tooltip";
import { wordsForBytes } from "../../words";
import { beginDrawing } from "../canvas";
import { highestOf, MemoryCurve } from "../memory-curve";
import { roundUp, TimeAxis } from "../time-axis";
import { around, rangeInSight, selectingCall, showingRange, ZOOM_STEP } from "./changes";
import { ROW_HEIGHT } from "./layout";
import { LaneNames } from "./names";
import { targetAt, type Target } from "./target";
import { drawScene, rectangleOf, type Scene, type Sight } from "./scene";

interface Props {
  page: Page;
  scene: Scene;
}

/** In pixels: the least that is not a click, and the turn of the wheel that doubles the range. */
const [SHORTEST_DRAG, WHEEL_TO_DOUBLE] = [4, 200];
const REST_MS = 200;

interface Drag {
  /** Else it moves the picture. */
  choosesRange: boolean;
  hasMoved: boolean;
  /** Where it began, in the window and in the scrolled lanes. */
  x: number;
  y: number;
  scrollTop: number;
  /** The times at which it began, and is now. */
  times: Range;
}

export class TimelinePicture extends Component<Props> {
  private readonly resizes = new ResizeObserver(() => this.draw());
  private range = rangeInSight(this.props.page);
  /** The state's `window`, as last seen. */
  private window = this.props.page.state.window;
  private restTimer?: number;
  private revealed?: string;
  private drag?: Drag;

  private get scroller(): HTMLElement {
    return this.base as HTMLElement;
  }

  private get canvas(): HTMLCanvasElement {
    return this.scroller.querySelector("canvas")!;
  }

  private get sight(): Sight {
    const chart = this.canvas.parentElement!;
    const height = Math.min(this.scroller.clientHeight - chart.offsetTop, chart.clientHeight);
    const top = Math.min(this.scroller.scrollTop, chart.clientHeight - height);
    return {
      range: this.range,
      top,
      width: Math.max(1, chart.clientWidth),
      height: Math.max(1, height),
    };
  }

  private get stepsPerPixel(): number {
    return (this.range[1] - this.range[0]) / this.sight.width;
  }

  override componentDidMount(): void {
    this.resizes.observe(this.scroller);
    this.componentDidUpdate();
  }

  override componentWillReceiveProps({ page }: Props): void {
    if (page.state.window === this.window) return;
    clearTimeout(this.restTimer);
    this.window = page.state.window;
    this.range = rangeInSight(page);
  }

  override componentDidUpdate(): void {
    const { scene } = this.props;
    const box = scene.selected && rectangleOf(scene, this.sight, scene.selected);
    if (box && scene.selected!.address !== this.revealed) {
      const { top, height } = this.sight;
      this.scroller.scrollTop = Math.max(Math.min(top, box.top), box.bottom + 2 - height);
    }
    this.revealed = scene.selected?.address;
    this.draw();
  }

  override componentWillUnmount(): void {
    clearTimeout(this.restTimer);
    this.resizes.disconnect();
  }

  private draw(): void {
    const { sight, canvas } = this;
    canvas.style.top = `${canvas.parentElement!.offsetTop}px`;
    drawScene(beginDrawing(canvas, sight.width, sight.height), this.props.scene, sight);
  }

  private show(range: Range): void {
    this.range = keptWithin(wholeRange(this.props.page.profile), range);
    hideTooltip();
    this.setState({});
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(() => {
      const change = showingRange(this.props.page.profile, this.range);
      if (change.window === this.window) return;
      this.window = change.window;
      this.props.page.update(change);
    }, REST_MS);
  }

  private timeAt(event: MouseEvent): number {
    const x = event.clientX - this.canvas.getBoundingClientRect().left;
    return Math.max(this.range[0], Math.min(this.range[0] + x * this.stepsPerPixel, this.range[1]));
  }

  private targetAt(event: MouseEvent): Target | undefined {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    return y < 0
      ? undefined
      : targetAt(this.props.scene, this.timeAt(event), y + this.sight.top, this.stepsPerPixel);
  }

  private onWheel(event: WheelEvent): void {
    if (event.altKey) return;
    event.preventDefault();
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 2 * ROW_HEIGHT;
    const [x, y] = [event.deltaX * scale, event.deltaY * scale];
    if (event.shiftKey || Math.abs(x) > Math.abs(y))
      this.show(moved(this.range, (x || y) * this.stepsPerPixel));
    else this.show(zoomed(this.range, 2 ** (y / WHEEL_TO_DOUBLE), this.timeAt(event)));
  }

  private onPointerDown(event: PointerEvent, isOnAxis: boolean): void {
    if (event.button !== 0) return;
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    const time = this.timeAt(event);
    const { scrollTop } = this.scroller;
    const choosesRange = isOnAxis || event.shiftKey;
    this.drag = {
      choosesRange,
      hasMoved: false,
      x: event.clientX,
      y: event.clientY,
      scrollTop,
      times: [time, time],
    };
  }

  private onPointerMove(event: PointerEvent): void {
    const { drag } = this;
    if (!drag) {
      if (event.target !== this.canvas) return;
      const target = this.targetAt(event);
      if (target) showTooltip(target.lines, event.clientX, event.clientY);
      else hideTooltip();
      return;
    }
    drag.hasMoved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) >= SHORTEST_DRAG;
    if (!drag.hasMoved) return;
    if (drag.choosesRange) {
      drag.times[1] = this.timeAt(event);
      hideTooltip();
      this.setState({});
      return;
    }
    this.scroller.scrollTop = drag.scrollTop + drag.y - event.clientY;
    this.show(moved(this.range, (drag.x - event.clientX) * this.stepsPerPixel));
    drag.x = event.clientX;
  }

  private onPointerUp(event: PointerEvent): void {
    const { drag } = this;
    const { profile, update } = this.props.page;
    this.drag = undefined;
    if (drag && !drag.hasMoved) {
      const target = this.targetAt(event);
      update(selectingCall(target?.call, target?.fn));
    } else if (drag?.choosesRange) {
      // Outwards to round numbers, about a pixel apart.
      const grid = Math.max(1, roundUp(this.stepsPerPixel / 2));
      const ends = [
        Math.floor(Math.min(...drag.times) / grid),
        Math.ceil(Math.max(...drag.times) / grid),
      ];
      update({ time: ends.map((n) => secondsOfSteps(profile, n * grid)).join(":") });
    }
  }

  /** Selects a call, and brings it into sight. Without a selection any key takes the middle one. */
  private step(to: (from: Call) => Call | undefined): void {
    const { scene, page } = this.props;
    const [start, end] = this.range;
    const open = scene.layout.boxes.find(
      ({ isOpen, y, height }) => isOpen && y + height > this.sight.top,
    );
    const call = scene.selected
      ? to(scene.selected)
      : open && Call.at(open.lane, 0, (start + end) / 2, Infinity);
    if (!call) return;
    page.update(selectingCall(call));
    if (call.range[1] < start || call.range[0] > end)
      this.show(moved(this.range, call.range[0] - (start + end) / 2));
  }

  private onKeyDown(event: KeyboardEvent): void {
    const { page, scene } = this.props;
    const length = this.range[1] - this.range[0];
    const whole = wholeRange(page.profile);
    const [zoomIn, zoomOut] = [1 / ZOOM_STEP, ZOOM_STEP].map(
      (factor) => () => this.show(zoomed(this.range, factor)),
    );
    const [left, right] = [-1, 1].map(
      (way) => () => this.show(moved(this.range, (way * length) / 8)),
    );
    const { selected } = scene;
    const moves = {
      ArrowLeft: left,
      a: left,
      ArrowRight: right,
      d: right,
      w: zoomIn,
      "+": zoomIn,
      "=": zoomIn,
      s: zoomOut,
      "-": zoomOut,
    };
    const steps = {
      ArrowLeft: () => this.step((call) => call.beside(-1)),
      ArrowRight: () => this.step((call) => call.beside(1)),
      ArrowUp: () => this.step((call) => call.caller ?? call.launcher),
      ArrowDown: () => this.step((call) => call.firstCallee ?? call.launched[0]),
    };
    const actions: Record<string, (() => void) | undefined> = {
      ...moves,
      ...(event.shiftKey ? steps : {}),
      0: () => this.show(whole),
      Enter:
        selected && event.target === this.scroller
          ? () => this.show(around(selected.range))
          : undefined,
      Escape: length < whole[1] - whole[0] ? zoomOut : undefined,
    };
    const action = actions[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  /** Veils what is outside the range being dragged, or else the filter's. */
  private renderVeils(): JSX.Element[] {
    const chosen =
      this.drag?.choosesRange && this.drag.hasMoved
        ? this.drag.times
        : this.props.page.view.filter.time;
    if (!chosen) return [];
    const [start, end] = this.range;
    const pct = (time: number): number =>
      Math.max(0, Math.min(100, (100 * (time - start)) / (end - start)));
    const widths = { before: pct(Math.min(...chosen)), after: 100 - pct(Math.max(...chosen)) };
    return Object.entries(widths)
      .filter(([, width]) => width > 0)
      .map(([side, width]) => (
        <i key={side} class={`veil ${side}`} style={{ width: `${width}%` }} />
      ));
  }

  override render(): JSX.Element {
    const { page, scene } = this.props;
    const { memory } = page.profile.info;
    const seconds = this.range.map((steps) => secondsOfSteps(page.profile, steps)) as Range;
    const handlers = (isOnAxis: boolean) => ({
      onWheel: (event: WheelEvent) => this.onWheel(event),
      onPointerDown: (event: PointerEvent) => this.onPointerDown(event, isOnAxis),
      onPointerMove: (event: PointerEvent) => this.onPointerMove(event),
      onPointerUp: (event: PointerEvent) => this.onPointerUp(event),
      onPointerCancel: () => (this.drag = undefined),
      onPointerLeave: hideTooltip,
    });
    return (
      <div
        class={memory ? "lanes has-memory" : "lanes"}
        role="application"
        aria-label="Timeline. Left and right pan, W and S zoom, Shift and the arrows select calls, and Enter zooms to one."
        tabIndex={0}
        onScroll={() => this.draw()}
        onKeyDown={(event) => this.onKeyDown(event)}
      >
        <div class="corner">
          {memory && (
            <span class="memory-name">Memory, up to {wordsForBytes(highestOf(memory))}</span>
          )}
        </div>
        <div
          class="ruler"
          title="Drag here to filter every view to a range of time."
          {...handlers(true)}
        >
          <TimeAxis seconds={seconds} count={innerWidth / 140} />
          {memory && <MemoryCurve memory={memory} seconds={seconds} />}
        </div>
        <LaneNames page={page} scene={scene} />
        <div
          class="chart"
          style={{ height: `${scene.layout.height}px` }}
          onDblClick={() => scene.selected && this.show(around(scene.selected.range))}
          {...handlers(false)}
        >
          <canvas />
          {this.renderVeils()}
        </div>
      </div>
    );
  }
}
