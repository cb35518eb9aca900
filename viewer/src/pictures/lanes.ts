// Drawing the timeline's lanes and its axis.
import { COLORS, type Swatch } from "../analysis/coloring";
import {
  columnsOfLane,
  labelsOfLanes,
  type ColumnRequest,
  type LaneColumns,
  type Range,
} from "../analysis/timeline";
import type { View } from "../analysis/view";
import { eventOf } from "../data/format";
import { themeColor } from "../ui/theme";
import { fitName, INK_ON_COLOR } from "./canvas";

export const COLUMN_WIDTH = 2;
export const STRIP_HEIGHT = 15;
const MARK_HEIGHT = 4;
const MOST_ROOMY_LANES = 100;

export interface LaneRow {
  lane: number;
  y: number;
  height: number;
  /** Of the columns; the strips of regions and events come under them. */
  chartHeight: number;
  hasRegions: boolean;
  hasEvents: boolean;
}

/** The lanes that the filters keep: ever thinner as there are more, so that a job is one picture. */
export function layOutLanes({ profile, filter }: View, room: number): LaneRow[] {
  const lanes = [...filter.keepsLane.keys()].filter((lane) => filter.keepsLane[lane]);
  const isRoomy = lanes.length <= MOST_ROOMY_LANES;
  const rows = lanes.map((lane) => {
    const labels = labelsOfLanes(profile)[lane]!;
    const [hasRegions, hasEvents] = [isRoomy && labels.hasRegions, isRoomy && labels.hasEvents];
    const strips = STRIP_HEIGHT * (Number(hasRegions) + Number(hasEvents));
    return {
      lane,
      y: 0,
      height: isRoomy ? strips + MARK_HEIGHT + 3 : 0,
      chartHeight: 0,
      hasRegions,
      hasEvents,
    };
  });
  const even = Math.floor(rows.reduce((left, row) => left - row.height, room) / rows.length);
  const chartHeight = Math.max(isRoomy ? 14 : 2, Math.min(even, 64));
  let y = 0;
  for (const row of rows) {
    Object.assign(row, { y, chartHeight, height: row.height + chartHeight });
    y += row.height;
  }
  return rows;
}

function drawColumns(
  context: CanvasRenderingContext2D,
  row: LaneRow,
  { fill }: LaneColumns,
  swatches: Swatch[],
  used: Set<Swatch>,
): void {
  const count = fill.length / swatches.length;
  const stacked = new Float32Array(count);
  swatches.forEach((swatch, i) => {
    context.fillStyle = swatch.color;
    for (let column = 0; column < count; column++) {
      const height = fill[column * swatches.length + i]! * row.chartHeight;
      if (!height) continue;
      used.add(swatch);
      // What is brief must not vanish.
      const shown = stacked[column] ? height : Math.max(height, 1);
      stacked[column]! += shown;
      context.fillRect(
        column * COLUMN_WIDTH,
        row.y + row.chartHeight - stacked[column]!,
        COLUMN_WIDTH,
        shown,
      );
    }
  });
}

/** A bar for each run of one value but 0. A run goes on through columns in which nothing happened. */
function drawStrip(
  context: CanvasRenderingContext2D,
  y: number,
  values: Float64Array,
  swatchOf: (value: number, run: number) => Swatch,
): void {
  for (let start = 0, run = 0; start < values.length; start++) {
    const value = values[start]!;
    if (!value) continue;
    let end = start;
    for (let next = start; values[next] === value || Number.isNaN(values[next]); next++) {
      if (values[next] === value) end = next;
    }
    const [x, width] = [start * COLUMN_WIDTH, (end + 1 - start) * COLUMN_WIDTH];
    const { title, color } = swatchOf(value, run++);
    context.fillStyle = color;
    context.fillRect(x, y + 1, width, STRIP_HEIGHT - 1);
    context.fillStyle = INK_ON_COLOR;
    if (width > 14) context.fillText(fitName(context, title, width - 4), x + 2, y + 8.5);
    start = end;
  }
}

/** Returns the swatches that it used. */
export function drawLanes(
  context: CanvasRenderingContext2D,
  request: ColumnRequest,
  rows: LaneRow[],
): Swatch[] {
  const { regions } = request.view.profile.info;
  const [panel, ink] = [themeColor("panel"), themeColor("ink")];
  const used = new Set<Swatch>();
  for (const row of rows) {
    const columns = columnsOfLane(request, row.lane);
    context.fillStyle = panel;
    context.fillRect(0, row.y, request.count * COLUMN_WIDTH, row.chartHeight);
    drawColumns(context, row, columns, request.coloring.swatches, used);
    const y = row.y + row.chartHeight;
    if (row.hasRegions) {
      drawStrip(context, y, columns.regions, (id) => ({
        title: regions[id]!.name,
        color: COLORS[(id + 2) % COLORS.length]!,
      }));
    }
    if (row.hasEvents) {
      drawStrip(context, y + (row.hasRegions ? STRIP_HEIGHT : 0), columns.events, (code, run) => ({
        title: String(eventOf(code)),
        color: run % 2 ? "#b4b4b4" : "#dcdcdc",
      }));
    }
    const isThin = row.height === row.chartHeight;
    context.fillStyle = ink;
    columns.marked.forEach((fraction, column) => {
      if (!fraction) return;
      context.globalAlpha = Math.min(1, 0.15 + fraction) * (isThin ? 0.5 : 1);
      const top = isThin ? row.y : row.y + row.height - MARK_HEIGHT - 2;
      context.fillRect(
        column * COLUMN_WIDTH,
        top,
        COLUMN_WIDTH,
        isThin ? row.height : MARK_HEIGHT - 1,
      );
    });
    context.globalAlpha = 1;
  }
  return request.coloring.swatches.filter((swatch) => used.has(swatch));
}

/** The smallest 1, 2 or 5 times a power of ten that is at least `least`. */
export function roundUp(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find((digit) => digit * power >= least)! * power;
}

/** Round times within a range of seconds, with their places from 0 to 1. */
export function ticksOf([start, end]: Range, count: number): { at: number; title: string }[] {
  const step = roundUp((end - start) / count);
  const [unit, size]: [string, number] =
    end >= 1 ? ["s", 1] : end >= 1e-3 ? ["ms", 1e-3] : ["µs", 1e-6];
  const decimals = Math.max(0, -Math.floor(Math.log10(step / size) + 1e-9));
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.floor(end / step) - first + 1 }, (_, i) => {
    const seconds = (first + i) * step;
    return {
      at: (seconds - start) / (end - start),
      title: `${(seconds / size).toFixed(decimals)} ${unit}`,
    };
  });
}
