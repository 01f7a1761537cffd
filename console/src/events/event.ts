// The collector checks an event's envelope and nothing else, so every other field is read as being of any shape.

import { link } from "../route.ts";

export interface Sender {
  user: string;
  namespace?: string;
  pod?: string;
  podUid?: string;
  agent?: string;
}

export type Fields = Record<string, unknown>;

export interface FleetEvent extends Fields {
  id: string;
  type: string;
  time: string;
  session?: string;
  harness?: string;
  bundle?: string;
  received: string;
  sender: Sender;
}

export function text(value: unknown): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const fields = (value: unknown): Fields => (isFields(value) ? value : {});
export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const number = (value: unknown): number => (typeof value === "number" ? value : 0);

/** Looks up an agent's word, which may be any text, `constructor` included. */
export function among<T>(table: Record<string, T>, word: unknown): T | undefined {
  return typeof word === "string" && Object.hasOwn(table, word) ? table[word] : undefined;
}

/** An id is unique within its sender's namespace. */
export const keyOf = (event: FleetEvent) => `${event.sender.namespace ?? ""}/${event.id}`;

export function newestFirst(a: FleetEvent, b: FleetEvent): number {
  return Date.parse(b.time) - Date.parse(a.time) || Number(a.id < b.id) - Number(a.id > b.id);
}

// `in` says where the thing is without changing the namespace that the reader has chosen.
export const eventLink = (event: FleetEvent) => link("event", { id: event.id, in: event.sender.namespace });
export const sessionLink = (id: string, sender: Sender) => link("session", { id, in: sender.namespace });

/** The pod that a token proves. Without one: the namespace, or the key that the agent made for itself. */
export function nameOf({ namespace, pod, agent }: Sender): string {
  return [namespace, pod ?? (agent && `agent ${agent.slice(0, 8)}`)].filter(Boolean).join("/");
}

/** Where it happened. Outside a cluster, the workspace says more than the sender does. */
export function placeOf({ sender, workspace }: FleetEvent): string {
  return (!sender.namespace && text(workspace)) || nameOf(sender);
}
