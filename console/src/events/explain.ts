// What each type of event means, in words.

import { count, plural, sentence } from "../format.ts";
import type { IconName } from "../ui/icon.tsx";
import type { Tone } from "../ui/parts.tsx";
import { type FleetEvent, among, fields, list, number, text } from "./event.ts";
import { audit, checkpoint, evidence, skill } from "./features.ts";

export interface Explanation {
  tone: Tone;
  icon?: IconName;
  /** One or two words, for a badge. */
  label: string;
  /** What happened, in a line. A list shows the call instead, if there is one. */
  headline: string;
  /** What followed from it, and why. */
  story?: string;
}

const OUTCOMES: Record<string, { tone: Tone; label: string; would: string; effect: string }> = {
  block: { tone: "block", label: "Blocked", would: "block", effect: "The commitment blocks this call." },
  ask: {
    tone: "ask",
    label: "Asked",
    would: "ask",
    effect: "The commitment has a person decide on this call, and blocks it where nobody can be asked.",
  },
  warn: { tone: "warn", label: "Warned", would: "warn", effect: "The commitment warns the agent, and stops nothing." },
  allow: { tone: "neutral", label: "Allowed", would: "allow", effect: "The commitment lets this call through." },
};

const CAUSES: Record<string, string> = {
  structural: "What the call does matches the rule.",
  unresolved: "The rule may apply: the call depends on something that is known only when it runs.",
  judged: "The judge found that the call goes against the statement.",
  "judge-unavailable": "The commitment needs the judge, which gave no answer, so the policy's fail mode decided.",
};

function contradiction(event: FleetEvent): Explanation {
  const outcome = among(OUTCOMES, event.outcome);
  const headline = text(event.statement) || "A call met a commitment";
  const cause = fields(event.judged).abstained ? "The judge abstained." : (among(CAUSES, event.cause) ?? "");
  if (!outcome) return { tone: "neutral", label: "Contradiction", headline, story: cause };
  if (event.mode !== "observe") return { ...outcome, headline, story: `${outcome.effect} ${cause}` };
  const story = `The commitment is only observed, so it stopped nothing. ${cause}`;
  return { tone: "observed", label: `Would ${outcome.would}`, headline, story };
}

function judgement({ error, rulings, model }: FleetEvent): Explanation {
  if (error) return { tone: "warn", label: "Judge failed", headline: text(error) };
  const broken = list(rulings).filter((ruling) => fields(ruling).violation === true).length;
  const headline = `The judge found ${broken ? plural(broken, "violation") : "no violation"}`;
  const story = `${text(model) || "A model"} was asked about ${plural(list(rulings).length, "commitment")}.`;
  return { tone: "neutral", label: "Judged", headline, story };
}

function approval({ state, by }: FleetEvent): Explanation {
  const story = "An approval lets one call through, once.";
  return state === "used"
    ? { tone: "good", label: "Approval used", headline: `The agent made the call that ${text(by)} approved`, story }
    : { tone: "good", label: "Approved", headline: `${text(by)} approved a call`, story };
}

function sessionEnd(event: FleetEvent): Explanation {
  const counts = ["allowed", "warned", "asked", "blocked"].map((name) => `${count(number(event[name]))} ${name}`);
  return { tone: "neutral", label: "Session end", headline: counts.join(", ") };
}

function activation({ layers }: FleetEvent): Explanation {
  const names = list(layers).map((layer) => text(fields(layer).name));
  return {
    tone: "neutral",
    icon: "layers",
    label: "Activation",
    headline: names.length ? `Now runs ${names.join(", ")}` : "Now runs no policy from the fleet",
    story: "The agent verified these bundles, and switched to all of them in one step.",
  };
}

const TYPES: Record<string, (event: FleetEvent) => Explanation> = {
  contradiction,
  judgement,
  failure: ({ reason }) => ({
    tone: "block",
    icon: "warn",
    label: "Gate failure",
    headline: text(reason),
    story: "The gate could not check this call, and so denied it.",
  }),
  approval,
  exception: ({ exception, commitmentId }) => ({
    tone: "good",
    label: "Excused",
    headline: `${text(exception)} excused a call from ${text(commitmentId)}`,
    story: "An exception excuses named commitments for chosen pods, until it expires.",
  }),
  audit,
  checkpoint,
  evidence,
  skill,
  activation,
  call: () => ({ tone: "good", label: "Allowed", headline: "The call met no commitment" }),
  "session-start": ({ workspace }) => ({ tone: "neutral", label: "Session start", headline: `In ${text(workspace)}` }),
  "session-end": sessionEnd,
  loss: ({ dropped }) => ({
    tone: "warn",
    label: "Events lost",
    headline: `${plural(number(dropped), "event")} never reached the collector`,
    story: "The agent's log dropped them before they were shipped. Verdicts were not affected, but charts miss them.",
  }),
};

export const KNOWN_TYPES = Object.keys(TYPES);

export function explain(event: FleetEvent): Explanation {
  return (
    among(TYPES, event.type)?.(event) ?? {
      tone: "neutral",
      label: sentence(event.type),
      headline: `An event of type ${event.type}`,
      story: "This console does not know the type, and shows its fields as they came.",
    }
  );
}

/** The call that an event is about, as the agent spelled it. */
export const callOf = (event: FleetEvent) => text(fields(event.action).summary);

export function commitmentsOf({ commitmentId, commitmentIds }: FleetEvent): string[] {
  return (commitmentId ? [commitmentId] : list(commitmentIds)).map(text);
}
