// Drawing a row of calls, regions or events. The cost follows the pixels, and not the bars.
import type { BarRow } from "../../analysis/timeline/calls";
import { lastAtMost, type Range } from "../../analysis/timeline/range";
import { fitName, INK_ON_COLOR } from "../canvas";
import { ROW_HEIGHT } from "./layout";

/** In pixels: narrower bars have no edge, and no name. */
const [NARROWEST_WITH_EDGE, NARROWEST_WITH_NAME] = [4, 22];

export interface BarStyle {
  /** Shades for bars too thin to tell apart would flicker, and cost a rectangle each. */
  colorOf: (value: number, bar: number, isThin: boolean) => string;
  nameOf: (value: number) => string;
  /** The ink for a name on a bar that is drawn faintly; undefined for any other. */
  faintInkOf?: (value: number) => string | undefined;
}

// The same names are fitted in every frame.
const fitted = new Map<string, string[]>();

function fitOnce(context: CanvasRenderingContext2D, name: string, width: number): string {
  const GRAIN = 6;
  if (!fitted.has(name)) fitted.set(name, []);
  const size = Math.floor(Math.min(width, 10 * name.length + 20) / GRAIN);
  return (fitted.get(name)![size] ??= fitName(context, name, size * GRAIN));
}

export function drawBars(
  context: CanvasRenderingContext2D,
  { start, end, value }: BarRow,
  style: BarStyle,
  { range, width, y }: { range: Range; width: number; y: number },
): void {
  const scale = width / (range[1] - range[0]);
  // Thin bars of one colour side by side are one rectangle.
  let [color, from, to] = ["", 0, 0];
  const flush = (): void => {
    if (to <= from) return;
    context.fillStyle = color;
    context.fillRect(from, y, to - from, ROW_HEIGHT - 1);
    from = to;
  };
  for (let bar = lastAtMost(end, range[0]) + 1; bar < start.length && start[bar]! < range[1];) {
    const left = Math.max(to, Math.round((start[bar]! - range[0]) * scale));
    const right = Math.min(
      width + 1,
      Math.max(left + 1, Math.round((end[bar]! - range[0]) * scale)),
    );
    const isThin = right - left < NARROWEST_WITH_EDGE;
    const own = style.colorOf(value[bar]!, bar, isThin);
    if (own !== color || left > to) {
      flush();
      [color, from] = [own, left];
    }
    to = right;
    if (!isThin) {
      to--;
      flush();
      from = to = right;
    }
    if (right - left >= NARROWEST_WITH_NAME) {
      context.fillStyle = style.faintInkOf?.(value[bar]!) ?? INK_ON_COLOR;
      const name = fitOnce(context, style.nameOf(value[bar]!), right - left - 5);
      context.fillText(name, left + 3, y + ROW_HEIGHT / 2);
    }
    // On to the first that reaches past the pixels now drawn.
    const reached = range[0] + (right + 0.5) / scale;
    bar++;
    if (end[bar]! <= reached && start[bar]! < reached - 0.5 / scale) {
      bar = Math.max(bar, lastAtMost(end, reached - 0.5 / scale, bar) + 1);
    }
  }
  flush();
}
