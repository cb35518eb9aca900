// All that the user has chosen. It lives in the address after the #, so that it can be bookmarked,
// sent, and undone with the browser's Back. Every value is text, and "" is the default.

/** The filters are spelled as on the command line. */
export const NO_FILTERS = { thread: "", rank: "", region: "", time: "", events: "" };

const DEFAULTS = {
  tab: "",
  /** The selected function's number. */
  fn: "",
  search: "",
  ...NO_FILTERS,
  metric: "",
  /** "all" or "folded". */
  frames: "",
  /** The functions from the root to the box that fills the flame graph or treemap, between dots. */
  zoom: "",
  inverted: "",
  /** The seconds that the timeline shows, as A:B. */
  window: "",
  color: "",
  /** FILE:LINE, both numbers. */
  line: "",
  compare: "",
};

export type State = Readonly<typeof DEFAULTS>;

export function stateOfAddress(): State {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(
    Object.keys(DEFAULTS).map((key) => [key, given.get(key) ?? ""]),
  ) as State;
}

/** Moving the selection and typing leave no trail in the history. */
export function keepInAddress(state: State, change: Partial<State>): void {
  const given = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  const address = `#${given.toString().replace(/%3A/g, ":").replace(/%2C/g, ",")}`;
  const isSlight = Object.keys(change).every((key) => ["fn", "line", "search"].includes(key));
  try {
    history[isSlight ? "replaceState" : "pushState"](null, "", address);
  } catch {
    // A mail program's preview may forbid it, and the page works without.
  }
}

/** "A:B", where either may be left out. Undefined for anything else. */
export function parseRange(text: string): [number, number] | undefined {
  const [first, end] = text.split(":");
  if (first === undefined || end === undefined) return undefined;
  const range: [number, number] = [first ? Number(first) : -Infinity, end ? Number(end) : Infinity];
  return range[0] < range[1] ? range : undefined;
}
