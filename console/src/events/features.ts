// The events of the features that a policy can switch on for a session.

import { plural, sentence } from "../format.ts";
import type { Tone } from "../ui/parts.tsx";
import { type Fields, type FleetEvent, among, fields, list, text } from "./event.ts";
import type { Explanation } from "./explain.ts";

export function checkpoint({ change, checkpoint, tool, summary, undo, error }: FleetEvent): Explanation {
  if (change === "failed") return { tone: "warn", label: "No checkpoint", headline: text(error) };
  if (change === "restored") {
    const headline = `The workspace was returned to checkpoint ${text(checkpoint)}`;
    return { tone: "good", label: "Restored", headline, story: undo ? `Checkpoint ${text(undo)} undoes this.` : "" };
  }
  const before = text(summary) || text(tool);
  return {
    tone: "neutral",
    icon: "clock",
    label: "Checkpoint",
    headline: `Checkpoint ${text(checkpoint)}${before && `, before ${before}`}`,
    story: "The workspace's files were saved on the agent's machine, and can be restored there.",
  };
}

const CLAIMS: Record<string, [Tone, string]> = {
  verified: ["good", "The session's record of calls supports this claim."],
  referenced: ["neutral", "The claim cites a source, which the session's calls do not confirm."],
  unverified: ["warn", "Nothing in the session's record of calls supports this claim."],
  invalid: ["warn", "What the agent gave is not evidence for this claim."],
};

export function evidence({ change, claim, claims, verdict, enabled }: FleetEvent): Explanation {
  if (change === "switched") {
    return { tone: "neutral", label: "Evidence", headline: `The evidence gate was switched ${enabled ? "on" : "off"}` };
  }
  if (change === "sent-back") {
    const headline = `The agent tried to finish with ${plural(list(claims).length, "unsupported claim")}`;
    return { tone: "warn", label: "Sent back", headline, story: "It was told to check them first." };
  }
  const [tone, story] = among(CLAIMS, verdict) ?? ["neutral", ""];
  return { tone, label: story ? sentence(text(verdict)) : "Evidence", headline: text(claim), story };
}

const PICKS: Record<string, string> = {
  asked: "A person was asked about it.",
  kept: "A person kept it.",
  switched: "A person chose another.",
  declined: "A person declined it.",
  timeout: "Nobody answered in time, so it ran.",
  unattended: "Nobody could be asked, so it ran.",
  recorded: "No question was due.",
  forbidden: "A commitment stopped it.",
};

export function skill({ skill, outcome, switchedTo }: FleetEvent): Explanation {
  return {
    tone: outcome === "forbidden" || outcome === "declined" ? "warn" : "neutral",
    label: "Skill",
    headline: `The agent picked ${text(skill)}${switchedTo ? `, and was switched to ${text(switchedTo)}` : ""}`,
    story: among(PICKS, outcome),
  };
}

const PAUSES: Record<string, string> = {
  safety: "Paused by a critical verdict",
  failures: "Paused because its reviewer keeps failing",
  manual: "Paused by a person",
  remediation: "Paused for a remediation",
};

export const whyPaused = (reason: unknown) => among(PAUSES, reason) ?? `Paused: ${text(reason)}`;

export function audit(event: FleetEvent): Explanation {
  const { verdict, summary } = { ...fields(event.pending), ...event } as Fields;
  const by = event.by ? ` by ${text(event.by)}` : "";
  const story = event.paused ? `${whyPaused(event.paused)}: the gate denies its calls.` : "The session is not paused.";
  const told = (tone: Tone, label: string, headline: string): Explanation => ({ tone, label, headline, story });
  const changes: Record<string, Explanation> = {
    started: told("neutral", "Audit began", "The reviewer is reading the session"),
    verdict:
      verdict === "pass"
        ? told("good", "Audit passed", text(summary))
        : told(verdict === "critical" ? "block" : "warn", `Audit ${text(verdict)}`, text(summary)),
    failure: told("warn", "Audit failed", text(event.message) || "The reviewer gave no verdict"),
    accepted: told("good", "Accepted", `The remediation was accepted${by}`),
    "rolled-back": told("good", "Rolled back", `The workspace was returned to checkpoint ${text(event.rollBack)}`),
    miscarried: told("warn", "Miscarried", `The remediation was not carried out: ${text(event.message)}`),
    delivered: told("good", "Delivered", "The agent was given the remediation"),
    paused: { ...told("block", "Paused", `The session was paused${by}`), icon: "pause" },
    resumed: { ...told("good", "Resumed", `The session was resumed${by}`), icon: "play" },
    refused: told("warn", "Refused", `A decision${by} was refused: ${text(event.message)}`),
  };
  return among(changes, event.change) ?? told("neutral", "Audit", sentence(text(event.change)));
}
