import { h, type JSX } from "preact";
import { Hotspots } from "../ui/function-table";
import type { PageProps } from "../ui/page";
import { Prose, Warnings } from "../ui/prose";
import { Report } from "../ui/report";
import { variantOf } from "../ui/variant";
import { ComparisonSummary } from "./compare";
import { FindingItem } from "./finding";
import { Glance } from "./glance";

export function Summary({ page }: PageProps): JSX.Element {
  const { info } = page.profile;
  const { trust, verdict, headline, findings, measure, notice, reports } = variantOf(
    page,
    "auger report",
  );
  const [, answer = "", reasons = ""] = /^([^:.]*)[:.] ?(.*)$/s.exec(trust) ?? [];
  const scope = notice ? "Without the filters: " : "";
  return (
    <div class="summary">
      <section class={notice ? "unfiltered" : ""}>
        {notice}
        <h2>
          {scope}
          {headline ||
            (findings.length ? "What stands out" : "No known cause of slowness stands out.")}
        </h2>
        <ol class="findings">
          {findings.map((finding) => (
            <FindingItem page={page} finding={finding} metric={measure} />
          ))}
        </ol>
        {info.run && (
          <p class="faint">
            <Prose text={info.run} />
          </p>
        )}
      </section>
      <div>
        {info.variants[0]!.comparison && <ComparisonSummary page={page} />}
        <section class={notice ? "unfiltered" : ""}>
          <h2>
            {scope}
            Can I believe the shares? <span class={`verdict ${verdict}`}>{answer}</span>
          </h2>
          <p>
            <Prose text={reasons} />
          </p>
          <Warnings texts={[...info.notes, info.warnings]} />
        </section>
        {reports.memoryRemark && (
          <section>
            <h2>
              Memory{" "}
              <button class="quiet" onClick={() => page.update({ tab: "memory" })}>
                Show more
              </button>
            </h2>
            <Report page={page} name="memory" blocks={reports.memoryRemark} />
          </section>
        )}
        <section>
          <h2>Busiest functions</h2>
          <Hotspots page={page} count={5} />
        </section>
        <Glance page={page} />
      </div>
    </div>
  );
}
