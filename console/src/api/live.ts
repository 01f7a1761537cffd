// The newest events that meet a filter, kept current by the controller's stream.

import { createParser } from "eventsource-parser";
import { useEffect, useState } from "preact/hooks";
import { type FleetEvent, keyOf, newestFirst } from "../events/event.ts";
import type { Params } from "../route.ts";
import { useStore, visible } from "../store.ts";
import { endpoint, messageOf, open, repeat, sleep } from "./client.ts";
import { eventsUrl, readEvents } from "./events.ts";
import type { Resource } from "./resource.ts";
import type { EventPage } from "./types.ts";

const RECONNECT = 2000;
/** However fast events come, a list is drawn no more often than this. */
const REDRAW = 250;
/** The stream carries an id more often than this, so silence means a dead connection. */
const SILENCE = 50_000;

export interface Latest extends EventPage {
  /** Arrivals have pushed events off the end, so `next` would skip them. */
  shifted?: boolean;
}

/** Keeps at most `limit` events, whatever the rate and however long the page stays open. */
function merge(held: Latest, arrived: FleetEvent[], limit: number): Latest {
  const all = [...new Map([...held.events, ...arrived].map((event) => [keyOf(event), event])).values()];
  return { ...held, events: all.sort(newestFirst).slice(0, limit), shifted: all.length > limit || held.shifted };
}

/** Each connection starts from the newest page, so that a long outage costs no more than a short one. */
async function follow(filter: Params, limit: number, stop: AbortSignal, show: (latest: Latest) => void) {
  let latest: Latest = await readEvents(eventsUrl(filter, limit), { signal: stop });
  show(latest);

  const silence = new AbortController();
  const signal = AbortSignal.any([stop, silence.signal]);
  const watch = () => setTimeout(() => silence.abort(new Error("the stream of events fell silent")), SILENCE);
  let watchdog = watch();
  try {
    const headers = { "last-event-id": latest.live ?? "" };
    const stream = await open(endpoint("events/stream", filter), { signal, headers });
    const arrived: FleetEvent[] = [];
    const parser = createParser({
      onEvent: ({ event = "message", data }) => {
        if (event === "message") arrived.push(JSON.parse(data) as FleetEvent);
      },
    });
    const reader = stream.body?.pipeThrough(new TextDecoderStream()).getReader();
    let drawing: Promise<void> | undefined;
    for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
      clearTimeout(watchdog);
      watchdog = watch();
      parser.feed(chunk.value);
      if (!arrived.length) continue;
      latest = merge(latest, arrived.splice(0), limit);
      drawing ??= sleep(REDRAW, signal).then(() => {
        drawing = undefined;
        if (!signal.aborted) show(latest);
      });
    }
  } finally {
    clearTimeout(watchdog);
    silence.abort();
  }
}

export function useLatest(filter: Params, limit: number, paused = false): Resource<Latest> {
  const subject = JSON.stringify(filter);
  const [state, setState] = useState<Resource<Latest> & { subject?: string }>({});
  const loaded = state.subject === subject;
  const running = useStore(visible) && !(paused && loaded);
  useEffect(() => {
    if (!running) return;
    return repeat(
      RECONNECT,
      (stop) => follow(JSON.parse(subject) as Params, limit, stop, (data) => setState({ subject, data })),
      (error) => setState((old) => ({ ...(old.subject === subject && old), subject, error: messageOf(error) })),
    );
  }, [subject, limit, running]);
  return loaded ? state : {};
}
