import { h, type JSX } from "preact";
import type { Tab } from "../tabs/tabs";
import { wordsForCountOf, wordsForPct, wordsForTotal } from "../words";
import type { Page, PageProps } from "./page";
import { isDark, setDark } from "./theme";

function Total({ page: { view } }: PageProps): JSX.Element {
  const { metric, whole, unfilteredWeight } = view;
  const countsSamples = metric.hasSampleCounts && metric.unit !== "samples";
  const kept = wordsForPct((100 * whole.weight) / unfilteredWeight);
  return (
    <p class="total" data-weight={whole.weight}>
      {metric.title} <b>{wordsForTotal(metric, whole.weight)}</b>
      {countsSamples && ` in ${wordsForCountOf(whole.samples, "sample")}`}
      {view.filter.isNarrow && kept && ` (${kept} of ${wordsForTotal(metric, unfilteredWeight)})`}
    </p>
  );
}

interface Props {
  page: Page;
  tabs: Tab[];
  current: Tab;
}

export function Header({ page, tabs, current }: Props): JSX.Element {
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const { id } = tabs[(tabs.indexOf(current) + step + tabs.length) % tabs.length]!;
    page.update({ tab: id });
    document.getElementById(`tab-${id}`)?.focus();
  };
  const onTheme = (): void => {
    setDark(!isDark());
    page.update({});
  };
  return (
    <header>
      <div class="masthead">
        <span class="brand">auger</span>
        <h1 title={page.profile.info.subject}>{page.profile.info.subject}</h1>
        <Total page={page} />
        <button class="quiet" onClick={onTheme}>
          {isDark() ? "Light" : "Dark"}
        </button>
      </div>
      <nav role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
        {tabs.map((tab, i) => (
          <button
            key={tab.id}
            id={`tab-${tab.id}`}
            role="tab"
            aria-selected={tab === current ? "true" : "false"}
            aria-controls="panel"
            tabIndex={tab === current ? 0 : -1}
            title={i < 9 ? `Key: ${i + 1}` : "Keys: [ and ]"}
            onClick={() => page.update({ tab: tab.id })}
          >
            {tab.title}
          </button>
        ))}
      </nav>
    </header>
  );
}
