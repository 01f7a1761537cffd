// What the controller answers. `/api/v1/openapi.json` describes the same.

import type { FleetEvent, Sender } from "../events/event.ts";

export interface Reader {
  user: string;
  allNamespaces: boolean;
  namespaces: string[];
}

export interface EventPage {
  events: FleetEvent[];
  next: string | null;
  /** With a `next`: the time that the search has reached. */
  searchedTo: string | null;
  /** Where the stream takes over. */
  live: string | null;
}

export interface Counts {
  block: number;
  ask: number;
  warn: number;
  observed: number;
}

export interface Stats {
  buckets: (Counts & { time: string; allowed: number })[];
  commitments: (Counts & { id: string; statement: string })[];
  namespaces: (Counts & { namespace: string })[];
}

export type AgentState = "current" | "stale" | "silent";

export interface Agent extends Sender {
  id: string;
  host?: string;
  version?: string;
  layers: { name: string; digest: string; mode: string }[];
  lastSeen: string;
  state: AgentState;
  why?: string;
}

export interface AgentPage {
  agents: Agent[];
  totals: Record<AgentState, number>;
  next: string | null;
}

export interface PolicySet {
  name: string;
  phase: "Pending" | "Observing" | "Canary" | "Suspended" | "Active" | "RolledBack" | "Failed";
  message: string;
  digest: string | null;
  mode: "enforce" | "observe" | null;
  rules: number;
  candidate: string | null;
  steps: { mode?: "enforce" | "observe"; percent?: number; for: string }[];
  /** Which of `steps` is under way, from 1. */
  step: number | null;
  stepStarted: string | null;
  evidence: { activated: number; called: number; blocked: number } | null;
  pods: { matched: number; current: number; stale: number };
}

export interface SetList {
  sets: PolicySet[];
}

export interface Proposal {
  auditId: string;
  verdict: string;
  summary: string;
  findings: { message: string; evidence: string; recommendation: string }[];
  prompt: string;
  checkpoint?: string;
}

export interface InboxItem {
  harness: string;
  session: string;
  sender: Sender;
  time: string;
  revision: number;
  paused: string | null;
  pending: Proposal | null;
  canDecide: boolean;
  /** Stored, and not yet applied by the agent. */
  decision: { action: "accept" | "resume"; by: string; time: string } | null;
}

export interface Inbox {
  /** Those that are paused come first, and then those that have waited longest. */
  sessions: InboxItem[];
  total: number;
  next: string | null;
}
