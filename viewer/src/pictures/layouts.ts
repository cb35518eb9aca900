// Where the boxes of the flame graph and the treemap go. Both stop at what is too small to see.
import { hierarchy, treemap, treemapSquarify } from "d3-hierarchy";
import type { Branch } from "../analysis/branch";
import type { Rectangle } from "./canvas";

export interface Box extends Rectangle {
  branch: Branch;
  /** How many boxes it lies in or under. */
  level: number;
  /** Besides a branch's own box: its callers above the zoom, its waiting, its children too small to draw. */
  kind: "function" | "above" | "waiting" | "crowd";
}

/** The part of the picture that is in sight. */
export interface Sight {
  width: number;
  top: number;
  height: number;
}

/** A box comes after the one that it lies in or under. */
export type Layout = (zoomed: Branch, sight: Sight) => Box[];

export const ROW_HEIGHT = 19;
const NARROWEST = 2;

export function flameLayout(showsWaiting: boolean): Layout {
  return (zoomed, { width, top, height }) => {
    const boxes: Box[] = [];
    const add = (branch: Branch, kind: Box["kind"], depth: number, x: number, size: number): void =>
      void boxes.push({
        branch,
        kind,
        level: depth,
        x,
        y: depth * ROW_HEIGHT,
        width: size,
        height: ROW_HEIGHT,
      });
    for (const branch of zoomed.path)
      add(branch, branch === zoomed ? "function" : "above", branch.depth, 0, width);
    // A little beyond the screen, so that there is something to scroll to.
    const bottom = Math.max(top, zoomed.depth * ROW_HEIGHT) + 1.5 * height;
    const scale = width / zoomed.total.weight;
    for (const { branch, kind, x: left, y, width: room } of boxes) {
      if (kind !== "function" || y > bottom || !(scale > 0)) continue;
      let [x, crowd] = [left, 0];
      const waiting = showsWaiting ? branch.self.waiting * scale : 0;
      if (waiting >= NARROWEST) add(branch, "waiting", branch.depth + 1, x, waiting);
      x += waiting >= NARROWEST ? waiting : 0;
      for (const child of branch.children) {
        const size = Math.min(Math.max(0, child.total.weight * scale), left + room - x);
        if (size >= NARROWEST) add(child, "function", child.depth, x, size);
        if (size >= NARROWEST) x += size;
        else crowd += size;
      }
      if (crowd >= 0.5) add(branch, "crowd", branch.depth + 1, x, crowd);
    }
    return boxes;
  };
}

const HEADING_HEIGHT = 18;
const PADDING = 3;
const SMALLEST_AREA = 120;

interface Tile {
  branch?: Branch;
  kind?: Box["kind"];
  weight: number;
  tiles?: Tile[];
}

/** Headings would fill the picture, so one that only hands its time on gives way, unless `isKept`. */
export function treemapLayout(isKept: (fn: number) => boolean): Layout {
  const skipAhead = (start: Branch): Branch => {
    let branch = start;
    while (
      !isKept(branch.fn) &&
      (branch.children[0]?.total.weight ?? 0) > 0.97 * start.total.weight
    ) {
      branch = branch.children[0]!;
    }
    return branch;
  };
  const tilesIn = ({ branch, width, height }: Box): Tile[] => {
    const smallest = (SMALLEST_AREA * branch.total.weight) / (width * height);
    const children = branch.children.filter(({ total }) => total.weight >= smallest);
    const tiles: Tile[] = children.map((child) => ({
      branch: skipAhead(child),
      kind: "function",
      weight: child.total.weight,
    }));
    const { waiting, weight: self } = branch.self;
    const crowd = tiles.reduce((rest, { weight }) => rest - weight, branch.total.weight - self);
    tiles.push({ branch, kind: "waiting", weight: waiting }, { weight: self - waiting });
    tiles.sort((a, b) => b.weight - a.weight).push({ branch, kind: "crowd", weight: crowd });
    return tiles.filter(({ weight }) => weight >= smallest);
  };
  return (zoomed, sight) => {
    const boxes: Box[] = [
      {
        branch: zoomed,
        kind: "function",
        level: 0,
        x: 0,
        y: 0,
        width: sight.width,
        height: sight.height,
      },
    ];
    for (const box of boxes) {
      const size: [number, number] = [
        box.width - 2 * PADDING,
        box.height - HEADING_HEIGHT - PADDING,
      ];
      if (box.kind !== "function" || size[0] < 24 || size[1] < 12 || !(box.branch.total.weight > 0))
        continue;
      const tiles = hierarchy<Tile>({ weight: 0, tiles: tilesIn(box) }, (tile) => tile.tiles);
      const laidOut = treemap<Tile>().tile(treemapSquarify).size(size).round(true)(
        tiles.sum((tile) => tile.weight),
      );
      for (const { data, x0, y0, x1, y1 } of laidOut.children ?? []) {
        if (!data.branch || !data.kind) continue;
        const [x, y] = [box.x + PADDING + x0, box.y + HEADING_HEIGHT + y0];
        boxes.push({
          branch: data.branch,
          kind: data.kind,
          level: box.level + 1,
          x,
          y,
          width: x1 - x0,
          height: y1 - y0,
        });
      }
    }
    return boxes;
  };
}
