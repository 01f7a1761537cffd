// What a person should look at now, the most urgent first.

import type { ComponentChildren } from "preact";
import type { Resource } from "../api/resource.ts";
import type { AgentPage, Inbox, SetList } from "../api/types.ts";
import { nameOf, sessionLink } from "../events/event.ts";
import { whyPaused } from "../events/features.ts";
import { agentName } from "../fleet/agents.tsx";
import { PhaseBadge, byUrgency, progressOf } from "../fleet/sets.tsx";
import { isStuck, keyOfItem, needsPerson } from "../inbox/items.ts";
import { Standing } from "../inbox/waiting.tsx";
import { link } from "../route.ts";
import { Badge, Card, Empty, Loaded, Time } from "../ui/parts.tsx";

/** Of each kind. The tiles have the totals. */
const SHOWN = 6;

interface AttentionProps {
  inbox: Resource<Inbox>;
  sets: Resource<SetList>;
  stale: Resource<AgentPage>;
}

export function Attention({ inbox, sets, stale }: AttentionProps) {
  const sessions = (paused: boolean) =>
    (inbox.data?.sessions ?? [])
      .filter((item) => needsPerson(item) && isStuck(item) === paused)
      .slice(0, SHOWN)
      .map((item) => (
        <Row
          key={keyOfItem(item)}
          badge={<Standing item={item} />}
          name={item.sender.pod ? nameOf(item.sender) : item.session}
          why={item.pending?.summary ?? whyPaused(item.paused)}
          href={sessionLink(item.session, item.sender)}
          since={item.time}
        />
      ));
  const moving = (sets.data?.sets ?? [])
    .filter(({ phase }) => phase !== "Active")
    .sort(byUrgency)
    .slice(0, SHOWN);
  const rows = [
    ...sessions(true),
    ...moving.map((set) => (
      <Row
        key={set.name}
        badge={<PhaseBadge of={set} />}
        name={set.name}
        why={progressOf(set)}
        href={link("rollouts")}
      />
    )),
    ...(stale.data?.agents ?? []).map((agent) => (
      <Row
        key={agent.id}
        badge={<Badge tone="warn">Stale</Badge>}
        name={agentName(agent)}
        why={agent.why}
        href={link("rollouts", { state: "stale" })}
      />
    )),
    ...sessions(false),
  ];
  // All is well only if all three have answered.
  const known = rows.length > 0 || (inbox.data && sets.data && stale.data);
  return (
    <Card title="Needs attention" class="flush attention">
      <Loaded from={{ data: known ? rows : undefined, error: inbox.error ?? sets.error ?? stale.error }}>
        {() =>
          rows.length ? (
            <ul class="rows">{rows}</ul>
          ) : (
            <Empty title="All is well">No session is paused, no rollout is under way and no agent is stale.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

interface RowProps {
  badge: ComponentChildren;
  name: string;
  why?: string;
  href: string;
  since?: string;
}

function Row({ badge, name, why, href, since }: RowProps) {
  return (
    <li class="row">
      <div>{badge}</div>
      <div>
        <a class="cover clip" href={href}>
          <strong>{name}</strong>
        </a>
        <span class="muted small clip">{why}</span>
      </div>
      {since && <Time of={since} as="age" />}
    </li>
  );
}
