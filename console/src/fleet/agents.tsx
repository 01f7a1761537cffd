import type { Agent, AgentState } from "../api/types.ts";
import { nameOf } from "../events/event.ts";
import { sentence } from "../format.ts";
import { link } from "../route.ts";
import { Badge, Digest, Time, type Tone } from "../ui/parts.tsx";

const TONES: Record<AgentState, Tone> = { current: "good", stale: "warn", silent: "neutral" };

export const agentName = (agent: Agent) =>
  agent.pod ? nameOf(agent) : `${nameOf(agent)} on ${agent.host ?? "an unknown host"}`;

export function AgentTable({ agents }: { agents: Agent[] }) {
  return (
    <div class="scroll">
      <table class="agents" aria-label="Agents">
        <thead>
          <tr>
            {["State", "Agent", "Runs", "gatec", "Last heard"].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {agents.map((agent) => (
            <AgentRow key={agent.id} agent={agent} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function AgentRow({ agent }: { agent: Agent }) {
  const { state, namespace, pod, why, layers, version, lastSeen } = agent;
  return (
    <tr>
      <td>
        <Badge tone={TONES[state]}>{sentence(state)}</Badge>
      </td>
      <td>
        {pod ? (
          <a href={link("events", { namespace, pod })}>{agentName(agent)}</a>
        ) : (
          <strong>{agentName(agent)}</strong>
        )}
        {why && <p class="muted small">{why}</p>}
      </td>
      <td>
        {layers.map(({ name, digest, mode }) => (
          <div key={name}>
            {name} <Digest of={digest} /> {mode === "observe" && <span class="muted small">observed</span>}
          </div>
        ))}
        {!layers.length && <span class="muted">No policy</span>}
      </td>
      <td class="muted">{version ?? "unknown"}</td>
      <td class="muted">
        <Time of={lastSeen} as="age" />
      </td>
    </tr>
  );
}
