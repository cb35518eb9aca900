import type { View } from "../analysis/view";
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
  update: (change: Partial<State>) => void;
}

export interface PageProps {
  page: Page;
}

/** The change of state that selects a function. */
export function selecting(fn: number): Partial<State> {
  return { fn: fn ? String(fn) : "", line: "" };
}
