// A view as a tree of functions, from callers down or from callees up. Only what is shown is ever
// worked out, so the cost follows the screen and not the profile.
import { noAmount, type Amount } from "./amounts";
import { memoized } from "./memo";
import { heaviestFirst, type Row } from "./rows";
import type { View } from "./view";

export abstract class Branch implements Row {
  readonly self: Amount = noAmount();
  readonly total: Amount = noAmount();
  readonly calls = NaN;
  /** The view's nodes that it stands for. */
  readonly nodes: number[] = [];
  readonly depth: number;
  private grown?: Branch[];

  constructor(
    protected readonly view: View,
    readonly fn: number,
    readonly parent?: Branch,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** The heaviest first. */
  get children(): Branch[] {
    return (this.grown ??= this.grow().sort(
      (a, b) => heaviestFirst(a.total, b.total) || a.fn - b.fn,
    ));
  }

  /** The branches from the root to this one. */
  get path(): Branch[] {
    const path: Branch[] = [this];
    for (let above = this.parent; above; above = above.parent) path.push(above);
    return path.reverse();
  }

  /** For `follow`. */
  get address(): string {
    return this.path
      .slice(1)
      .map(({ fn }) => fn)
      .join(".");
  }

  /** Goes down an address as far as it still leads. */
  follow(address: string): Branch {
    const path: Branch[] = [this];
    for (const fn of address ? address.split(".").map(Number) : []) {
      const next = path[path.length - 1]!.children.find((child) => child.fn === fn);
      if (!next) break;
      path.push(next);
    }
    return path.pop()!;
  }

  protected abstract grow(): Branch[];
}

/** Python's import machinery gives way to the modules that it runs. */
export function isSkipped({ profile, tree, filter }: View, node: number): boolean {
  return !filter.showsAllFrames && !!profile.info.functions[tree.fn[node]!]!.isImportMachinery;
}

/** The nodes above one, the nearest first, without those that are skipped. */
export function callersAbove(view: View, node: number): number[] {
  const callers: number[] = [];
  for (let at = view.tree.parent[node]!; at; at = view.tree.parent[at]!) {
    if (!isSkipped(view, at)) callers.push(at);
  }
  return callers;
}

class CalleeBranch extends Branch {
  /** Its nodes, and the skipped ones under them. */
  private readonly inside: number[] = [];

  add(node: number): void {
    const { view, inside } = this;
    this.nodes.push(node);
    view.total.addTo(this.total, node);
    for (let next = inside.push(node) - 1; next < inside.length; next++) {
      const at = inside[next]!;
      view.self.addTo(this.self, at);
      for (let child = view.tree.firstChild[at]!; child; child = view.tree.nextSibling[child]!) {
        if (isSkipped(view, child)) inside.push(child);
      }
    }
  }

  protected grow(): Branch[] {
    const { tree, total } = this.view;
    const byFunction = new Map<number, CalleeBranch>();
    for (const node of this.inside) {
      for (let child = tree.firstChild[node]!; child; child = tree.nextSibling[child]!) {
        if (total.isEmpty(child) || isSkipped(this.view, child)) continue;
        const fn = tree.fn[child]!;
        if (!byFunction.has(fn)) byFunction.set(fn, new CalleeBranch(this.view, fn, this));
        byFunction.get(fn)!.add(child);
      }
    }
    return [...byFunction.values()];
  }
}

/** A function that calls itself directly is one step. */
class CallerBranch extends Branch {
  /** For each of `nodes`, the node whose self it carries. */
  private readonly origins: number[] = [];

  /** For the root: a skipped function's self goes to its caller, as in `topDown`. */
  skipsLeaves = false;

  protected grow(): Branch[] {
    const { tree, self } = this.view;
    const byFunction = new Map<number, CallerBranch>();
    const add = (node: number, origin: number): void => {
      const fn = tree.fn[node]!;
      if (!byFunction.has(fn)) byFunction.set(fn, new CallerBranch(this.view, fn, this));
      const branch = byFunction.get(fn)!;
      branch.nodes.push(node);
      branch.origins.push(origin);
      self.addTo(branch.total, origin);
      if (!this.parent) self.addTo(branch.self, origin);
    };
    const shownAbove = (node: number): number => {
      while (node && (tree.fn[node] === this.fn || isSkipped(this.view, node)))
        node = tree.parent[node]!;
      return node;
    };
    for (let node = 1; !this.parent && node < tree.size; node++) {
      if (!self.isEmpty(node)) add((this.skipsLeaves && shownAbove(node)) || node, node);
    }
    this.nodes.forEach((node, i) => {
      const caller = shownAbove(node);
      if (caller) add(caller, this.origins[i]!);
    });
    return [...byFunction.values()];
  }
}

export const topDown = memoized((view: View): Branch => {
  const root = new CalleeBranch(view, 0);
  root.add(0);
  return root;
});

/** Under the root are the functions with any self, and under each its callers. */
function rootOfCallers(view: View, skipsLeaves: boolean): Branch {
  const root = new CallerBranch(view, 0);
  root.skipsLeaves = skipsLeaves;
  view.total.addTo(root.total, 0);
  return root;
}

/** For the table, which has every function of `auger top`. */
export const bottomUp = memoized((view: View) => rootOfCallers(view, false));
export const inverted = memoized((view: View) => rootOfCallers(view, true));
