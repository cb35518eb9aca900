import { Component, h, type JSX } from "preact";
import { topDown, type Branch } from "../analysis/branch";
import { stacksOf } from "../analysis/rows";
import { nodesAbove, stacksHolding } from "../analysis/search";
import { FunctionTable } from "../ui/function-table";
import type { PageProps } from "../ui/page";

/** Branches with this share start open. */
const HEAVY_SHARE = 0.2;

export class TopDown extends Component<PageProps> {
  /** The way to it is opened. Later selections must not move the rows under the pointer. */
  private readonly firstSelected = this.props.page.selected;

  private callersOfSelection(): Set<number> {
    const { view } = this.props.page;
    const callers = new Set<number>();
    let node = this.firstSelected ? (stacksOf(view, this.firstSelected, "total")[0]?.node ?? 0) : 0;
    while (node) callers.add((node = view.tree.parent[node]!));
    return callers;
  }

  override render(): JSX.Element {
    const { page } = this.props;
    const { view, matches } = page;
    const isAbove = matches && nodesAbove(view, (fn) => matches[fn]!);
    const isWithin = matches && stacksHolding(view, (fn) => matches[fn]!);
    const childrenOf = ({ children }: Branch): Branch[] =>
      isAbove && isWithin
        ? children.filter(({ nodes }) => nodes.some((n) => isAbove[n]! + isWithin[n]!))
        : children;
    const callers = this.callersOfSelection();
    const startsOpen = ({ nodes, total }: Branch): boolean =>
      isAbove
        ? nodes.some((node) => isAbove[node])
        : total.weight >= HEAVY_SHARE * view.whole.weight ||
          nodes.some((node) => callers.has(node));
    return (
      <FunctionTable<Branch>
        page={page}
        label="Call tree"
        amounts={["total", "self"]}
        rows={childrenOf(topDown(view))}
        tree={{ hasChildren: (branch) => branch.children.length > 0, childrenOf, startsOpen }}
      />
    );
  }
}
