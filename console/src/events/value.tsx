import type { ComponentChildren } from "preact";
import { sentence } from "../format.ts";
import { Facts } from "../ui/parts.tsx";
import { type Fields, isFields, text } from "./event.ts";

const MAX_DEPTH = 3;
const MAX_ITEMS = 50;

const LABELS = new Map([
  ["code", "Approval code"],
  ["commitmentId", "Commitment"],
  ["gatecVersion", "gatec version"],
  ["judged", "Judge"],
  ["latencyMs", "Latency, ms"],
  ["pending", "Proposal"],
  ["prompt", "Remediation"],
  ["rationale", "Reason"],
]);

/** Names such as `git.branch` or `env.AWS_PROFILE` are the policy's, and stay as they are. */
const label = (name: string) => LABELS.get(name) ?? (/^[a-z][a-zA-Z]*$/.test(name) ? sentence(name) : name);

/** A value of any shape. What is too deep or too long for a table shows as JSON. */
function shown(value: unknown, depth: number): ComponentChildren {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object" || value === null) return text(value);
  const size = Object.keys(value).length;
  if (size === 0) return "";
  if (depth >= MAX_DEPTH || size > MAX_ITEMS) return <code>{text(value)}</code>;
  if (isFields(value)) return <FieldTable of={value} depth={depth + 1} />;
  return (
    <ul class="values">
      {Object.values(value).map((item, index) => (
        <li key={index}>{shown(item, isFields(item) ? depth : depth + 1)}</li>
      ))}
    </ul>
  );
}

export function FieldTable({ of, depth = 0 }: { of: Fields; depth?: number }) {
  return (
    <Facts
      rows={Object.entries(of).map(([name, value]) => [
        label(name),
        name === "pattern" && value ? <code>{text(value)}</code> : shown(value, depth),
      ])}
    />
  );
}
