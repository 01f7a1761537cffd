import { createContext } from "preact";
import { type Call, endpoint, request } from "../api/client.ts";
import { type Resource, useResource } from "../api/resource.ts";
import type { Inbox, InboxItem } from "../api/types.ts";

/** The shell reads the inbox once, for its own count and for every page. */
export const InboxContext = createContext<Resource<Inbox> & { reload: () => void }>({ reload: () => undefined });

const PAGE = 200;
const MAX_ITEMS = 1000;

async function read(url: string, call: Call): Promise<Inbox> {
  let inbox = await request<Inbox>(url, call);
  while (inbox.next && inbox.sessions.length < MAX_ITEMS) {
    const more = await request<Inbox>(`${url}&cursor=${encodeURIComponent(inbox.next)}`, call);
    inbox = { ...more, sessions: [...inbox.sessions, ...more.sessions] };
  }
  return inbox;
}

export const useInbox = (namespace?: string) =>
  useResource(endpoint("audit/inbox", { namespace, limit: String(PAGE) }), { read });

export const keyOfItem = ({ sender, harness, session }: InboxItem) => JSON.stringify([sender, harness, session]);

/** What a person can do about a session. Only a remediation lifts a critical pause. */
export function choicesFor({ paused, pending, decision }: InboxItem) {
  return {
    accept: !decision && pending !== null,
    resume: !decision && (paused === "manual" || paused === "failures"),
  };
}

export function needsPerson(item: InboxItem): boolean {
  const { accept, resume } = choicesFor(item);
  return accept || resume;
}

/** Stopped until a person acts. */
export const isStuck = (item: InboxItem) => item.paused !== null && needsPerson(item);
