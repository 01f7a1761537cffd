/** What the plugin's routes and its web page say to each other. */

export const ROUTES = {
  client: "/gatec/client.js",
  state: "/api/gatec/state",
  act: "/api/gatec/act",
  snapshot: "/api/audit/snapshot",
  watch: "/api/audit/watch",
};

/** The name by which the harness's page knows the plugin. */
export const CLIENT_ID = "dsh-gatec";

/** From `gatec evidence status --json`. */
export interface EvidenceStatus {
  enabled: boolean;
  required: boolean;
  mode: string;
  ledger: { verified: number; referenced: number; unverified: number };
}

export interface State {
  evidence?: EvidenceStatus;
  isAudited: boolean;
}

export interface Review {
  verdict: "pass" | "warning" | "critical";
  summary: string;
  findings: { message: string; evidence?: string; recommendation?: string }[];
}

/** From `gatec audit status --json`. */
export interface Snapshot {
  enabled: boolean;
  revision: number;
  paused: null | "safety" | "failures" | "manual" | "remediation";
  pending: null | (Review & { auditId: string; prompt: string; checkpoint?: unknown });
  remediation: null | { phase: string };
  running: null | object;
  last: null | (Review & { errorCode?: string; message?: string });
}

export type Act =
  | { act: "evidence"; on: boolean }
  | { act: "now" | "pause" | "resume" }
  | { act: "accept"; auditId: string; prompt?: string; rollBack?: boolean };
