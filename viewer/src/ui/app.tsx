import { Component, h, type JSX } from "preact";
import { EVERY_THREAD, Filter } from "../analysis/filter";
import { Latest } from "../analysis/memo";
import { matchFunctions } from "../analysis/search";
import { View } from "../analysis/view";
import type { Profile } from "../data/profile";
import { keepInAddress, NO_FILTERS, stateOfAddress, stepCount, type State } from "../state";
import { metricOfTab, metricsOfTab, tabsOf, type Tab } from "../tabs/tabs";
import { wordsForCountOf, wordsForWeight } from "../words";
import { FilterBar } from "./filter-bar";
import { Header } from "./header";
import { focusPanel, type Page } from "./page";
import { Prose } from "./prose";
import { SelectionBar } from "./selection-bar";
import { followSystemTheme } from "./theme";
import { hideTooltip } from "./tooltip";

interface Props {
  profile: Profile;
  recordsLoaded: Promise<void>;
}

function Notices({ page, tab }: { page: Page; tab: Tab }): JSX.Element {
  const { view } = page;
  const { isEstimated, hasCallers, reductions, filterWords, idleThreadCount } = page.profile.info;
  const notices = [
    isEstimated && hasCallers && tab.showsStacks
      ? "Stacks are estimated: this profile has only callers and callees. Each function's self is exact."
      : "",
    filterWords && `This page holds only what passes ${filterWords}.`,
    ...reductions,
    view.idleWeight > 0 &&
      `Left out: ${wordsForCountOf(idleThreadCount, "idle pool thread")}, waiting for work for ${wordsForWeight(view.metric, view.idleWeight)}.`,
  ].filter(Boolean);
  return (
    <div class="guide">
      <p>
        <Prose text={tab.guide} />
      </p>
      {notices.length > 0 && (
        <p class="notice">
          {notices.join(" ")}
          {view.idleWeight > 0 && (
            <button class="quiet" onClick={() => page.update({ thread: EVERY_THREAD })}>
              Include them
            </button>
          )}
        </p>
      )}
    </div>
  );
}

function Nothing({ page }: { page: Page }): JSX.Element {
  if (!page.view.filter.isNarrow) {
    const { whyEmpty } = page.profile.info;
    return (
      <p class="nothing">{whyEmpty || "No samples: the profile holds none of this metric."}</p>
    );
  }
  return (
    <p class="nothing">
      No samples pass these filters.{" "}
      <button onClick={() => page.update(NO_FILTERS)}>Clear the filters</button>
    </p>
  );
}

function NoCallers({ page }: { page: Page }): JSX.Element {
  return (
    <p class="nothing">
      This file lists functions without their callers, so it cannot say who calls whom.{" "}
      <button onClick={() => page.update({ tab: "bottom-up" })}>Show its list</button>
    </p>
  );
}

export class App extends Component<Props> {
  private chosen = stateOfAddress();
  private wantsFocusInPanel = false;
  private hadFocus = false;
  private readonly filter = new Latest<Filter>();
  private readonly view = new Latest<View>();
  private readonly matches = new Latest<boolean[] | undefined>();

  constructor(props: Props) {
    super(props);
    followSystemTheme(() => this.forceUpdate());
  }

  override componentDidMount(): void {
    void this.props.recordsLoaded.then(() => this.forceUpdate());
    const follow = (): void => this.show(stateOfAddress());
    window.addEventListener("popstate", follow);
    window.addEventListener("hashchange", follow);
    window.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** What had the keyboard may be gone: then keys would go nowhere. */
  override componentDidUpdate(): void {
    const isLost = this.hadFocus && document.activeElement === document.body;
    if (this.wantsFocusInPanel || isLost) focusPanel();
    this.wantsFocusInPanel = this.hadFocus = false;
  }

  private get tab(): Tab {
    const tabs = tabsOf(this.props.profile);
    return tabs.find(({ id }) => id === this.chosen.tab) ?? tabs[0]!;
  }

  private show(state: State): void {
    this.hadFocus ||= document.activeElement !== document.body;
    this.chosen = state;
    hideTooltip();
    this.setState({});
  }

  private readonly update = (change: Partial<State>, isStep?: boolean): void => {
    this.show({ ...this.chosen, ...change });
    keepInAddress(this.chosen, change, isStep);
  };

  private onKey(event: KeyboardEvent): void {
    const isTyping = (event.target as Element).matches("input:not([type=checkbox]), select");
    if (isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey)
      return;
    const tabs = tabsOf(this.props.profile);
    const step = { "[": -1, "]": 1 }[event.key];
    const tab = tabs[step ? tabs.indexOf(this.tab) + step : Number(event.key) - 1];
    if (tab) {
      this.wantsFocusInPanel = true;
      this.update({ tab: tab.id });
    } else if (event.key === "/") document.getElementById("search")?.focus();
    else if (event.key === "Escape" && this.chosen.search) this.update({ search: "" });
    else if (event.key === "Escape" && stepCount() > 0) history.back();
    else return;
    event.preventDefault();
  }

  /** Undefined while the filters wait for the records. */
  private page(tab: Tab): Page | undefined {
    const { profile } = this.props;
    const state = this.chosen;
    const { thread, rank, region, time, events, frames, search } = state;
    const metric = metricOfTab(profile, tab, state.metric);
    const inputs = [thread, rank, region, time, events, metric, frames];
    const filter = this.filter.get(inputs, () => new Filter(profile, { ...state, metric }));
    if (filter.needsRecords && !profile.records) return undefined;
    return {
      profile,
      state,
      view: this.view.get([filter], () => new View(profile, filter)),
      selected:
        /^\d+$/.test(state.fn) && profile.info.functions[Number(state.fn)] ? Number(state.fn) : 0,
      matches: this.matches.get([search], () => matchFunctions(profile, search)),
      update: this.update,
    };
  }

  override render(): JSX.Element {
    const tab = this.tab;
    const page = this.page(tab);
    if (!page) return <p class="nothing">Reading the samples…</p>;
    const isBlank = page.view.isEmpty && !tab.needsNoSamples;
    return (
      <div class="app" aria-busy={page.profile.records ? "false" : "true"}>
        <Header page={page} tabs={tabsOf(page.profile)} current={tab} />
        <FilterBar page={page} metrics={metricsOfTab(page.profile, tab)} />
        <Notices page={page} tab={tab} />
        <main
          key={tab.id}
          id="panel"
          role="tabpanel"
          tabIndex={-1}
          aria-labelledby={`tab-${tab.id}`}
        >
          {isBlank ? (
            <Nothing page={page} />
          ) : tab.needsCallers && !page.profile.info.hasCallers ? (
            <NoCallers page={page} />
          ) : (
            <tab.Content page={page} />
          )}
        </main>
        <SelectionBar page={page} />
      </div>
    );
  }
}
