import { lineRows } from "../analysis/rows";
import { metricOfLane } from "../analysis/timeline/lanes";
import type { View } from "../analysis/view";
import type { Place } from "../data/format";
import type { Profile } from "../data/profile";
import type { State } from "../state";

/** What every part of the page is given. */
export interface Page {
  profile: Profile;
  view: View;
  state: State;
  /** The selected function; 0 if none. */
  selected: number;
  /** By function; undefined without a search. */
  matches?: boolean[];
  /** Back undoes a change of the selection only if it `isStep`. */
  update: (change: Partial<State>, isStep?: boolean) => void;
}

export interface PageProps {
  page: Page;
}

/** The change of state that selects a function. */
export function selecting(fn: number): Partial<State> {
  return { fn: fn ? String(fn) : "", line: "" };
}

/** The change of state that shows a line's source. */
export function showing({ fn, file, line }: Place): Partial<State> {
  return { ...selecting(fn), tab: "source", line: `${file}:${line}` };
}

/** The change of state that shows a function's source or, if it has no lines, its callers. */
export function opening({ view }: Page, fn: number): Partial<State> {
  const hasLines = lineRows(view).some((row) => row.fn === fn);
  return { ...selecting(fn), tab: hasLines ? "source" : "callers" };
}

/** The change of state that keeps one thread, or all for "". A host has none of a device's metric. */
export function keepingThread({ view }: Page, thread: string): Partial<State> {
  const metric = /^\d+$/.test(thread) ? metricOfLane(view, Number(thread)) : view.metric;
  return metric === view.metric ? { thread } : { thread, metric: metric.name };
}

/** Puts the keyboard in the tab's table or picture. */
export function focusPanel(): void {
  const panel = document.getElementById("panel");
  (panel?.querySelector<HTMLElement>("[tabindex='0']") ?? panel)?.focus({ preventScroll: true });
}
