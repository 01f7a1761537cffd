import { useContext } from "preact/hooks";
import { endpoint } from "../api/client.ts";
import { useResource } from "../api/resource.ts";
import type { AgentPage, SetList, Stats } from "../api/types.ts";
import { InboxContext } from "../inbox/items.ts";
import { Attention } from "../overview/attention.tsx";
import { Tiles } from "../overview/tiles.tsx";
import { ByCommitment, ByNamespace, LatestBlocks, OverTime } from "../overview/verdicts.tsx";
import { DEFAULT_RANGE, RANGES, iso, rangeNamed, startOf } from "../range.ts";
import { type Params, refined } from "../route.ts";
import { clock, useStore } from "../store.ts";
import { PageHead, Tabs } from "../ui/parts.tsx";

const STALE_AGENTS_SHOWN = 6;

export function Overview({ params }: { params: Params }) {
  const { namespace } = params;
  const range = rangeNamed(params.range) ?? DEFAULT_RANGE;
  const start = startOf(range, useStore(clock));
  const period = { since: iso(start), until: iso(start + range.length), bucket: String(range.bucket / 1000) };
  const stats = useResource<Stats>(endpoint("stats", { namespace, ...period }), {
    subject: `${range.name} ${namespace ?? ""}`,
  });
  const stale = useResource<AgentPage>(
    endpoint("agents", { namespace, state: "stale", limit: String(STALE_AGENTS_SHOWN) }),
  );
  const sets = useResource<SetList>(endpoint("sets", { namespace }));
  const inbox = useContext(InboxContext);
  const places = namespace ? [] : (stats.data?.namespaces.filter((place) => place.namespace) ?? []);
  return (
    <>
      <PageHead title={namespace ? `Overview of ${namespace}` : "Overview"}>
        <Tabs
          label="Time range"
          tabs={RANGES.map(({ name }) => ({ name, href: refined({ range: name }), current: name === range.name }))}
        />
      </PageHead>
      <Tiles range={range} stats={stats.data} agents={stale.data?.totals} inbox={inbox.data} />
      <div class={`overview ${places.length ? "with-namespaces" : ""}`}>
        <OverTime range={range} stats={stats} />
        <Attention inbox={inbox} sets={sets} stale={stale} />
        <ByCommitment range={range} stats={stats} />
        {places.length > 0 && <ByNamespace places={places} />}
        <LatestBlocks namespace={namespace} />
      </div>
    </>
  );
}
