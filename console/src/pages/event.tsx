import { useEvents } from "../api/events.ts";
import { type FleetEvent, fields, keyOf, sessionLink, text } from "../events/event.ts";
import { callOf, commitmentsOf, explain } from "../events/explain.ts";
import { EventBadge, Timeline } from "../events/table.tsx";
import { FieldTable } from "../events/value.tsx";
import { MINUTE, inFull } from "../format.ts";
import { type Params, link } from "../route.ts";
import { Card, Digest, Empty, Facts, Loaded, PageHead } from "../ui/parts.tsx";

/** Without a namespace, an id can be that of several events. */
const MAX_NAMESAKES = 10;
const EARLIER = 5;

/** Fields that have a place of their own on the page, or that only the JSON shows. */
const PLACED = "v id type time received sender session harness bundle commitmentId commitmentIds workspace recording";
/** Those that a contradiction's badge and story put into words. */
const TOLD = "severity tier outcome mode cause";

export function Event({ params }: { params: Params }) {
  const page = useEvents({ id: params.id ?? "none", namespace: params.in ?? params.namespace }, MAX_NAMESAKES);
  return (
    <>
      <PageHead title="Event" />
      <Loaded from={page}>
        {({ events }) =>
          events.length ? (
            events.map((event) => <Explained key={keyOf(event)} event={event} />)
          ) : (
            <Empty icon="search" title="There is no such event">
              It may not have been shipped yet, or it is older than the collector keeps.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Explained({ event }: { event: FleetEvent }) {
  const { headline, story } = explain(event);
  const call = callOf(event);
  const placed = `${PLACED} ${event.type === "contradiction" ? TOLD : ""} ${call && "action"}`.split(" ");
  // The reason comes first.
  const rest = Object.entries({ rationale: undefined, reason: undefined, ...event }).filter(
    ([name, value]) => !placed.includes(name) && value !== headline,
  );
  return (
    <div class="split">
      <div class="stacked">
        <article class="card explanation">
          <div>
            <EventBadge event={event} />
          </div>
          <h2>{headline.trim() || event.type}</h2>
          {story && <p class="muted">{story}</p>}
          {call && (
            <figure>
              <figcaption class="muted small">The agent's call to {text(fields(event.action).tool)}</figcaption>
              <pre>{call}</pre>
            </figure>
          )}
          <FieldTable of={Object.fromEntries(rest)} />
          <details>
            <summary>The event as JSON</summary>
            <pre>{JSON.stringify(event, null, 2)}</pre>
          </details>
        </article>
        {event.session && <Before event={event} session={event.session} />}
      </div>
      <Context event={event} />
    </div>
  );
}

function Before({ event, session }: { event: FleetEvent; session: string }) {
  const { data } = useEvents({ session, namespace: event.sender.namespace, until: event.time }, EARLIER, MINUTE);
  if (!data?.events.length) return null;
  return (
    <Card title="Just before it" class="flush" aside={<a href={sessionLink(session, event.sender)}>Whole timeline</a>}>
      <Timeline events={data.events.toReversed()} />
    </Card>
  );
}

function Context({ event }: { event: FleetEvent }) {
  const { sender, session, bundle } = event;
  const commitments = commitmentsOf(event).map((commitment) => (
    <div key={commitment}>
      <a href={link("events", { commitment })}>{commitment}</a>
    </div>
  ));
  const { namespace, pod } = sender;
  return (
    <div class="stacked">
      <Card title="Reported by the agent">
        <Facts
          rows={[
            ["Time", inFull(Date.parse(event.time))],
            ["Commitment", commitments.length > 0 && commitments],
            ["Session", session && <a href={sessionLink(session, sender)}>{session}</a>],
            ["Harness", event.harness],
            ["Workspace", text(event.workspace)],
            ["Bundle", bundle && <Digest of={bundle} />],
          ]}
        />
      </Card>
      <Card title="Proven by the collector">
        <Facts
          rows={[
            ["Received", inFull(Date.parse(event.received))],
            ["Namespace", namespace && <a href={link("events", { namespace })}>{namespace}</a>],
            ["Pod", pod && <a href={link("events", { namespace, pod })}>{pod}</a>],
            ["Agent", sender.agent && <Digest of={sender.agent} />],
            ["Credential", sender.user],
          ]}
        />
      </Card>
    </div>
  );
}
