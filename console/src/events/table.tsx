import { Badge, OneLine, Time } from "../ui/parts.tsx";
import { type FleetEvent, eventLink, keyOf, placeOf, sessionLink } from "./event.ts";
import { callOf, commitmentsOf, explain } from "./explain.ts";

export function EventBadge({ event }: { event: FleetEvent }) {
  const { tone, icon, label } = explain(event);
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}

/** The link to an event's page, which covers the row that it is in. */
export function EventLink({ event }: { event: FleetEvent }) {
  const call = callOf(event);
  return (
    <a class="cover" href={eventLink(event)}>
      {call ? <OneLine text={call} /> : <span class="clip">{explain(event).headline.trim() || event.type}</span>}
    </a>
  );
}

export function EventTable({ events }: { events: FleetEvent[] }) {
  return (
    <div class="scroll">
      <table class="events" aria-label="Events, newest first">
        <thead>
          <tr>
            {["Time", "Event", "What", "Commitment", "Where", "Session"].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {events.map((event) => (
            <tr key={keyOf(event)} class="row">
              <td class="muted">
                <Time of={event.time} as="clock" />
              </td>
              <td>
                <EventBadge event={event} />
              </td>
              <td>
                <EventLink event={event} />
              </td>
              <td>
                <span class="clip">{commitmentsOf(event).join(", ")}</span>
              </td>
              <td class="muted">
                <span class="clip">{placeOf(event)}</span>
              </td>
              <td>
                {event.session && (
                  <a class="clip" href={sessionLink(event.session, event.sender)}>
                    {event.session}
                  </a>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Timeline({ events }: { events: FleetEvent[] }) {
  return (
    <ol class="timeline">
      {events.map((event) => {
        const { tone, headline } = explain(event);
        return (
          <li key={keyOf(event)} class={`row ${tone}`}>
            <Time of={event.time} as="clock" />
            <div>
              <EventBadge event={event} />
            </div>
            <div>
              <EventLink event={event} />
              {callOf(event) && <span class="muted small clip">{headline}</span>}
            </div>
          </li>
        );
      })}
    </ol>
  );
}
