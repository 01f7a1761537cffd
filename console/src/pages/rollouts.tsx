import { endpoint } from "../api/client.ts";
import { useResource } from "../api/resource.ts";
import type { AgentPage, SetList } from "../api/types.ts";
import { AgentTable } from "../fleet/agents.tsx";
import { SetRow, byUrgency } from "../fleet/sets.tsx";
import { count, plural, sentence } from "../format.ts";
import { type Params, refined } from "../route.ts";
import { Card, Empty, Loaded, PageHead, Tabs } from "../ui/parts.tsx";

const PAGE = 100;
const STATES = [undefined, "stale", "silent", "current"] as const;

export function Rollouts({ params }: { params: Params }) {
  const sets = useResource<SetList>(endpoint("sets", { namespace: params.namespace }));
  return (
    <>
      <PageHead title="Rollouts" />
      <Card title="Sets" class="flush">
        <Loaded from={sets}>
          {({ sets }) =>
            sets.length ? (
              <ul>
                {sets.toSorted(byUrgency).map((set) => (
                  <SetRow key={set.name} set={set} />
                ))}
              </ul>
            ) : (
              <Empty icon="layers" title="The controller serves no set" />
            )
          }
        </Loaded>
      </Card>
      <Agents params={params} />
    </>
  );
}

function Agents({ params: { namespace, state, cursor } }: { params: Params }) {
  const page = useResource<AgentPage>(endpoint("agents", { namespace, state, cursor, limit: String(PAGE) }));
  const totals = page.data?.totals;
  const tabs = STATES.map((each) => ({
    name: each ? `${sentence(each)} ${totals ? count(totals[each]) : ""}` : "All",
    href: refined({ state: each }),
    current: each === state,
  }));
  return (
    <Card title="Agents" class="flush" aside={<Tabs label="State" tabs={tabs} />}>
      <Loaded from={page}>
        {({ agents, next }) => (
          <>
            {agents.length ? (
              <AgentTable agents={agents} />
            ) : (
              <Empty icon="layers" title={state ? `No agent is ${state}` : "No agent has connected"} />
            )}
            {(next || cursor) && (
              <div class="pager">
                <span class="muted">{plural(agents.length, "agent")} on this page</span>
                {cursor && (
                  <a class="button" href={refined({})}>
                    First
                  </a>
                )}
                {next && (
                  <a class="button" href={refined({ cursor: next })}>
                    Next
                  </a>
                )}
              </div>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
