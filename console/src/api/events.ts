import type { Params } from "../route.ts";
import { type Call, endpoint, request } from "./client.ts";
import { useResource } from "./resource.ts";
import type { EventPage } from "./types.ts";

/** A search for something rare stops after so many requests, and the reader can ask it to go on. */
const MAX_REQUESTS = 10;

export const eventsUrl = (filter: Params, limit: number) => endpoint("events", { ...filter, limit: String(limit) });

/** The controller bounds its work for a request, so one page here can take several. */
export async function readEvents(address: string, call: Call = {}): Promise<EventPage> {
  const url = new URL(address, location.href);
  const limit = Number(url.searchParams.get("limit"));
  let page = await request<EventPage>(url.href, call);
  for (let requests = 1; page.next && page.events.length < limit && requests < MAX_REQUESTS; requests++) {
    url.searchParams.set("cursor", page.next);
    url.searchParams.set("limit", String(limit - page.events.length));
    const more = await request<EventPage>(url.href, call);
    page = { ...more, events: [...page.events, ...more.events], live: page.live };
  }
  return page;
}

export function useEvents(filter: Params, limit: number, every?: number) {
  return useResource(eventsUrl(filter, limit), { read: readEvents, every });
}
