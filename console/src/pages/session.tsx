import { useContext } from "preact/hooks";
import { useEvents } from "../api/events.ts";
import { type FleetEvent, nameOf, text } from "../events/event.ts";
import { explain } from "../events/explain.ts";
import { Timeline } from "../events/table.tsx";
import { count, duration, inFull } from "../format.ts";
import { InboxContext, keyOfItem } from "../inbox/items.ts";
import { WaitingSession } from "../inbox/waiting.tsx";
import { type Params, link, refined } from "../route.ts";
import { VERDICTS } from "../ui/charts.tsx";
import { Card, Empty, Facts, Loaded, PageHead } from "../ui/parts.tsx";

const PAGE = 200;

export function Session({ params }: { params: Params }) {
  const { id = "none", in: namespace = params.namespace, cursor } = params;
  const page = useEvents({ session: id, namespace, cursor }, PAGE);
  const waiting = useContext(InboxContext).data?.sessions.filter(
    ({ session, sender }) => session === id && (!namespace || sender.namespace === namespace),
  );
  return (
    <>
      <PageHead title="Session" note={<code>{id}</code>}>
        <a class="button" href={link("events", { session: id, namespace })}>
          Search its events
        </a>
      </PageHead>
      {waiting?.map((item) => (
        <WaitingSession key={keyOfItem(item)} item={item} />
      ))}
      <Loaded from={page}>
        {({ events, next }) =>
          events.length ? (
            <div class="split">
              <Card title="Timeline" class="flush">
                {next && <Further href={refined({ cursor: next })} label="Earlier events" />}
                <Timeline events={events.toReversed()} />
                {cursor && <Further href={refined({})} label="Latest events" />}
              </Card>
              <Summary newestFirst={events} whole={!next && !cursor} />
            </div>
          ) : (
            <Empty icon="search" title="This session has no events">
              They may not have been shipped yet, or are older than the collector keeps.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Further({ href, label }: { href: string; label: string }) {
  return (
    <a class="button further" href={href}>
      {label}
    </a>
  );
}

function Summary({ newestFirst: events, whole }: { newestFirst: FleetEvent[]; whole: boolean }) {
  const all = (read: (event: FleetEvent) => unknown) =>
    [...new Set(events.map(read).map(text))].filter(Boolean).join("\n");
  const [first, last] = [Date.parse(events.at(-1)?.time ?? ""), Date.parse(events[0]?.time ?? "")];
  const tones = events.filter(({ type }) => type === "contradiction").map((event) => explain(event).tone);
  return (
    <Card title={whole ? "Summary" : "Summary of this page"}>
      <Facts
        rows={[
          ["Agent", all(({ sender }) => nameOf(sender))],
          ["Harness", all(({ harness }) => harness)],
          ["Workspace", all(({ workspace }) => workspace)],
          ["First event", inFull(first)],
          ["Span", duration(last - first)],
          ...VERDICTS.map(({ name, label }): [string, string] => [
            label,
            count(tones.filter((tone) => tone === name).length),
          ]),
        ]}
      />
    </Card>
  );
}
