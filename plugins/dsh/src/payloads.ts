/** The harness's live objects as data for the gate, and the gate's words as messages for the model. */

import { randomUUID } from "node:crypto";

import type { Agent, Execution, Message } from "./harness.ts";

export function agentData(agent?: Agent): object | undefined {
  if (!agent) return undefined;
  const { cwd, parentSession, origin } = agent.session.header;
  return { id: agent.id, session: { header: { cwd, parentSession, origin } } };
}

export function callData(exec: Execution): { exec: object } {
  return { exec: { callId: exec.callId, name: exec.name, arguments: exec.arguments, agent: agentData(exec.agent) } };
}

export function message(text: string): Message {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source: { kind: "plugin", plugin: "gatec" } };
}

export function lastWords({ session }: Agent): string | undefined {
  const content = session.events.findLast(({ type }) => type === "assistant/message")?.data.message?.content;
  return content?.flatMap(({ type, text }) => (type === "text" ? [text] : [])).join("\n");
}
