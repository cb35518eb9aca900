// Drawing the lanes that are in sight.
import { COLORS, STATES, type Coloring } from "../../analysis/coloring";
import type { Call } from "../../analysis/timeline/call";
import { fullestColumn } from "../../analysis/timeline/lanes";
import type { Range } from "../../analysis/timeline/range";
import type { View } from "../../analysis/view";
import { eventOf } from "../../data/format";
import { themeColor } from "../../ui/theme";
import { drawBars, type BarStyle } from "./bars";
import { MARK_HEIGHT, ROW_HEIGHT, type LaneBox, type Layout } from "./layout";

const COLUMN_WIDTH = 2;

/** All that stays the same while the picture moves. */
export interface Scene {
  view: View;
  coloring: Coloring;
  layout: Layout;
  /** The part of a clock that fills a lane. */
  fullLoad: number;
  /** By node: the stacks that hold the selected function, or a match of the search. */
  marks?: Uint8Array;
  matches?: boolean[];
  selected?: Call;
  /** From each launch to its task, of which the selected call is one. */
  launches: [Call, Call][];
}

/** In pixels, but for the range. */
export interface Sight {
  range: Range;
  top: number;
  width: number;
  height: number;
}

/** Columns stay with their times, so that they do not flicker while the picture moves. */
interface Grid {
  range: Range;
  count: number;
  x: number;
}

function gridOf({ range, width }: Sight): Grid {
  const steps = ((range[1] - range[0]) / width) * COLUMN_WIDTH;
  const first = Math.floor(range[0] / steps) * steps;
  const count = Math.ceil(width / COLUMN_WIDTH) + 1;
  const x = Math.round(((first - range[0]) / steps) * COLUMN_WIDTH);
  return { range: [first, first + count * steps], count, x };
}

/** One rectangle for each run of columns with the same extent, which is in whole pixels. */
function fillRuns(
  context: CanvasRenderingContext2D,
  grid: Grid,
  tops: Int16Array,
  bottoms: Int16Array,
  y: number,
): void {
  for (let first = 0, end = 1; first < grid.count; first = end++) {
    while (end < grid.count && tops[end] === tops[first] && bottoms[end] === bottoms[first]) end++;
    const height = tops[first]! - bottoms[first]!;
    if (height > 0)
      context.fillRect(
        grid.x + first * COLUMN_WIDTH,
        y - tops[first]!,
        (end - first) * COLUMN_WIDTH,
        height,
      );
  }
}

/** Stacks the swatches from the lane's floor. `full` is the weight that fills a column. */
function drawFill(
  context: CanvasRenderingContext2D,
  { coloring }: Scene,
  grid: Grid,
  box: LaneBox,
  columns: Float32Array,
  full: number,
): void {
  const { swatches } = coloring;
  const [sums, below] = [new Float32Array(grid.count), new Float32Array(grid.count)];
  for (let i = 0; i < columns.length; i++) sums[Math.floor(i / swatches.length)]! += columns[i]!;
  const [tops, bottoms] = [new Int16Array(grid.count), new Int16Array(grid.count)];
  swatches.forEach(({ color }, swatch) => {
    bottoms.set(tops);
    for (let column = 0; column < grid.count; column++) {
      const weight = (below[column]! += columns[column * swatches.length + swatch]!);
      // What is brief must not vanish.
      if (weight)
        tops[column] = Math.max(
          1,
          Math.round((box.fillHeight * weight) / Math.max(full, sums[column]!)),
        );
    }
    context.fillStyle = color;
    fillRuns(context, grid, tops, bottoms, box.y + box.fillHeight);
  });
}

/** A line under the fill, or in a thin lane a shade over it. */
function drawMarks(
  context: CanvasRenderingContext2D,
  { marks, layout }: Scene,
  grid: Grid,
  box: LaneBox,
  full: number,
): void {
  if (!marks) return;
  const weights = box.lane.marked(marks).columns(grid.range, grid.count);
  const height = layout.isThin ? box.height : MARK_HEIGHT;
  context.globalAlpha = layout.isThin ? 0.2 : 0.4;
  // Each pass darkens the columns that have more.
  for (const least of [0, 0.25, 0.6]) {
    const tops = Int16Array.from(weights, (weight) => (weight > least * full ? height : 0));
    fillRuns(
      context,
      grid,
      tops,
      new Int16Array(grid.count),
      layout.isThin ? box.y + height : box.labelsY - 1,
    );
  }
  context.globalAlpha = 1;
}

const shades = new Map<string, string[]>();

/** Three shades tell neighbours apart, and a fourth is faint. */
function shadesOf(color: string): string[] {
  if (!shades.has(color)) {
    const parts = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
    const paler = (white: number): string =>
      `rgb(${parts.map((part) => Math.round(part + (255 - part) * white)).join()})`;
    shades.set(color, [paler(0), paler(0.22), paler(0.44), `${color}4d`]);
  }
  return shades.get(color)!;
}

function styleOfCalls({ view, coloring, matches }: Scene, ink: string): BarStyle {
  const { tree, profile } = view;
  const isFaint = (value: number): boolean => !!matches && !matches[tree.fn[value] ?? 0];
  const colors = coloring.swatches.map(({ color }) => shadesOf(color));
  return {
    colorOf: (value, _, isThin) =>
      value < 0
        ? colors[coloring.swatchOfState(-value)]![isFaint(value) ? 3 : 0]!
        : colors[coloring.swatchOfNode(value)]![
            isFaint(value) ? 3 : isThin ? 1 : tree.fn[value]! % 3
          ]!,
    nameOf: (value) =>
      value < 0 ? `[waiting: ${STATES[-value]?.title ?? ""}]` : profile.labelOf(tree.fn[value]!),
    faintInkOf: (value) => (isFaint(value) ? ink : undefined),
  };
}

function styleOfLabels({ profile }: View, title: "region" | "event"): BarStyle {
  return title === "region"
    ? {
        colorOf: (id) => COLORS[(id + 2) % COLORS.length]!,
        nameOf: (id) => profile.info.regions[id]!.name,
      }
    : {
        colorOf: (_, bar) => (bar % 2 ? "#b4b4b4" : "#dcdcdc"),
        nameOf: (code) => String(eventOf(code)),
      };
}

function drawRows(
  context: CanvasRenderingContext2D,
  scene: Scene,
  sight: Sight,
  box: LaneBox,
  ofCalls: BarStyle,
): void {
  const { lane, labelsY, isOpen } = box;
  const labels = lane.labels.map(({ title, row }) => ({
    row,
    style: styleOfLabels(scene.view, title),
  }));
  const calls = isOpen ? lane.calls.map((row) => ({ row, style: ofCalls })) : [];
  [...labels, ...calls].forEach(({ row, style }, i) => {
    const y = labelsY + i * ROW_HEIGHT;
    if (y + ROW_HEIGHT > sight.top && y < sight.top + sight.height)
      drawBars(context, row, style, { ...sight, y });
  });
}

/** In a closed lane, a call is a stretch of its fill. */
export function rectangleOf(
  { layout }: Scene,
  { range, width }: Sight,
  call: Call,
): DOMRect | undefined {
  const box = layout.boxes.find(({ lane }) => lane === call.lane);
  const [left, right] = call.range.map((time) =>
    Math.max(-width, Math.min(((time - range[0]) / (range[1] - range[0])) * width, 2 * width)),
  );
  if (!box) return undefined;
  const [y, height] = box.isOpen
    ? [box.callsY + call.row * ROW_HEIGHT, ROW_HEIGHT - 1]
    : [box.y, box.fillHeight];
  return new DOMRect(left, y, Math.max(2, right! - left!), height);
}

function drawSelection(context: CanvasRenderingContext2D, scene: Scene, sight: Sight): void {
  context.lineWidth = 2;
  for (const call of [scene.selected, ...scene.launches.flat()]) {
    const box = call && rectangleOf(scene, sight, call);
    if (box) context.strokeRect(box.x, box.y, box.width, box.height);
  }
  context.lineWidth = 1.5;
  for (const calls of scene.launches) {
    const [from, to] = calls.map((call) => rectangleOf(scene, sight, call));
    if (!from || !to) continue;
    const [y, tip] = [from.y + from.height / 2, to.y + to.height / 2];
    context.beginPath();
    context.moveTo(from.x, y);
    context.bezierCurveTo(from.x + 30, y, to.x - 40, tip, to.x - 6, tip);
    context.stroke();
    context.fill(new Path2D(`M${to.x} ${tip}l-8 -4v8z`));
  }
}

/** A clock bounds a lane of time; lanes of anything else are scaled to the fullest in sight. */
function fullWeights(scene: Scene, grid: Grid, boxes: LaneBox[], fills: Float32Array[]): number[] {
  const columnNs = ((grid.range[1] - grid.range[0]) * scene.view.profile.info.stepNs) / grid.count;
  const isTime = boxes.map(({ lane }) => lane.metric.unit === "seconds");
  const others = fills
    .filter((_, i) => !isTime[i])
    .map((fill) => fullestColumn(fill, scene.coloring.swatches.length));
  const most = Math.max(0, ...others);
  return boxes.map(({ lane }, i) =>
    isTime[i] ? columnNs * scene.fullLoad * lane.info.trackCount : most,
  );
}

export function drawScene(context: CanvasRenderingContext2D, scene: Scene, sight: Sight): void {
  const [panel, ink] = [themeColor("panel"), themeColor("ink")];
  const boxes = scene.layout.boxes.filter(
    ({ y, height }) => y + height > sight.top && y < sight.top + sight.height,
  );
  const [grid, ofCalls] = [gridOf(sight), styleOfCalls(scene, ink)];
  const fills = boxes.map(({ lane }) => lane.fill(scene.coloring).columns(grid.range, grid.count));
  const fulls = fullWeights(scene, grid, boxes, fills);
  context.translate(0, -sight.top);
  boxes.forEach((box, i) => {
    context.fillStyle = panel;
    context.fillRect(0, box.y, sight.width, box.fillHeight);
    drawFill(context, scene, grid, box, fills[i]!, fulls[i]!);
    context.fillStyle = ink;
    drawMarks(context, scene, grid, box, fulls[i]!);
    if (!scene.layout.isThin) drawRows(context, scene, sight, box, ofCalls);
  });
  context.fillStyle = context.strokeStyle = ink;
  drawSelection(context, scene, sight);
}
