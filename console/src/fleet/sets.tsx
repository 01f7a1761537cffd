import type { PolicySet } from "../api/types.ts";
import { count, plural, sentence } from "../format.ts";
import type { IconName } from "../ui/icon.tsx";
import { Badge, Digest, Time, type Tone } from "../ui/parts.tsx";

/** The most urgent first. */
const PHASES = new Map<PolicySet["phase"], [Tone, IconName]>([
  ["Failed", ["block", "warn"]],
  ["RolledBack", ["block", "warn"]],
  ["Suspended", ["warn", "pause"]],
  ["Canary", ["ask", "layers"]],
  ["Observing", ["observed", "observed"]],
  ["Pending", ["neutral", "clock"]],
  ["Active", ["good", "good"]],
]);

const urgency = ({ phase }: PolicySet) => [...PHASES.keys()].indexOf(phase);
export const byUrgency = (a: PolicySet, b: PolicySet) => urgency(a) - urgency(b) || a.name.localeCompare(b.name);

export function PhaseBadge({ of: { phase } }: { of: PolicySet }) {
  const [tone, icon] = PHASES.get(phase) ?? ["neutral", "neutral"];
  return (
    <Badge tone={tone} icon={icon}>
      {sentence(phase)}
    </Badge>
  );
}

const stepName = ({ mode = "enforce", percent = 100 }: PolicySet["steps"][number]) =>
  `${sentence(mode)} on ${percent}%`;

/** In one line. */
export function progressOf({ phase, steps, step, message }: PolicySet): string {
  const current = (phase === "Canary" || phase === "Observing") && step ? steps[step - 1] : undefined;
  return current ? `${stepName(current)}, step ${step ?? 1} of ${steps.length}` : message;
}

export function SetRow({ set }: { set: PolicySet }) {
  const { name, phase, message, digest, candidate, mode, rules, pods, step } = set;
  return (
    <li class="set">
      <div>
        <PhaseBadge of={set} />
      </div>
      <div>
        <h3>{name}</h3>
        <p class="muted small">
          {digest ? (
            <>
              {plural(rules, "rule")}, {mode === "observe" ? "observed" : "enforced"} · <Digest of={digest} />
            </>
          ) : (
            "Nothing is in force"
          )}
          {candidate && (
            <>
              {" → "}
              <Digest of={candidate} />
            </>
          )}
        </p>
      </div>
      <div class="progress">
        {Boolean(step) && <Steps of={set} />}
        {message && (phase === "Failed" ? <pre>{message}</pre> : <p class="prose muted small">{message}</p>)}
      </div>
      <div class="reach small">
        <span>
          {pods.matched ? `${count(pods.current)} of ${plural(pods.matched, "agent")} current` : "No agent runs it"}
        </span>
        <span class="bar" aria-hidden="true">
          <span style={{ width: "100%" }}>
            {pods.current > 0 && <i class="good" style={{ flexGrow: pods.current }} />}
            {pods.stale > 0 && <i class="warn" style={{ flexGrow: pods.stale }} />}
          </span>
        </span>
      </div>
    </li>
  );
}

function Steps({ of: { steps, step, stepStarted, evidence } }: { of: PolicySet }) {
  const at = (step ?? 1) - 1;
  return (
    <>
      <ol class="steps small">
        {steps.map((each, index) => (
          <li key={index} class={index < at ? "done" : ""} aria-current={index === at ? "step" : undefined}>
            {stepName(each)} <span class="muted">for {each.for}</span>
          </li>
        ))}
        <li>Everyone</li>
      </ol>
      {evidence && stepStarted && (
        <p class="small">
          Step began <Time of={stepStarted} as="age" />: {plural(evidence.activated, "pod")} activated it,{" "}
          {count(evidence.called)} made calls, {count(evidence.blocked)} met a new block.
        </p>
      )}
    </>
  );
}
