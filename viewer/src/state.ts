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
  /** The timeline's lanes that are open or closed unlike at first, between dots. */
  toggled: "",
  helpers: "",
  /** The selected call, as LANE:ROW:RECORD. */
  call: "",
  /** FILE:LINE, both numbers. */
  line: "",
  /** "own" or "all": which functions. */
  compare: "",
  unclear: "",
  /** TABLE.COLUMN, and with a "-" at its end the other way round. */
  sort: "",
};

export type State = Readonly<typeof DEFAULTS>;

export function stateOfAddress(): State {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(
    Object.keys(DEFAULTS).map((key) => [key, given.get(key) ?? ""]),
  ) as State;
}

/** How many steps of the history were made in this page, up to the present one. */
export function stepCount(): number {
  return typeof history.state === "number" ? history.state : 0;
}

/** Moving the selection and typing leave no trail in the history, unless `isStep`. */
export function keepInAddress(state: State, change: Partial<State>, isStep = false): void {
  const given = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  const address = `#${given.toString().replace(/%3A/g, ":").replace(/%2C/g, ",")}`;
  const isSlight = Object.keys(change).every((key) =>
    ["fn", "line", "call", "search"].includes(key),
  );
  try {
    if (isSlight && !isStep) history.replaceState(stepCount(), "", address);
    else history.pushState(stepCount() + 1, "", address);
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
