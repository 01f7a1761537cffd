/** Hands on each session's start, prompts, steps, results and end, and gives the session what its policy switches on. */

import { type Briefing, type Gate, messageOf, news } from "../../shared/gate.ts";
import { Companion } from "./audit.ts";
import { type Config, serviceData } from "./config.ts";
import type { Agent, Context, Execution } from "./harness.ts";
import { agentData, callData, lastWords, message } from "./payloads.ts";
import type { Program } from "./program.ts";
import { registerTools } from "./tools.ts";

/** Among the harness's own guidance on tools. */
const SECTION_ORDER = 150;

/** `undefined` if the gate fails. */
export async function briefing(gate: Gate, agent: Agent): Promise<Briefing | undefined> {
  const answer = await gate.check(agent.id, { agent: agentData(agent), briefing: true });
  return answer.kind === "pass" ? answer : undefined;
}

class Session {
  brief = "";
  /** What the gate said at the start, until the model has heard it. */
  greeting?: string;
  readonly companion: Companion;
  /** The briefing for which the tools were registered. */
  #equippedFor = JSON.stringify([[], ""]);
  #removers: (() => void)[] = [];
  readonly #program: Program;
  readonly #agent: Agent;

  constructor(ctx: Context, program: Program, agent: Agent) {
    [this.#program, this.#agent, this.companion] = [program, agent, new Companion(ctx, program, agent)];
  }

  /** Returns whether the prompt or the tools have changed. */
  async follow({ isAudited, brief = "", tools = [] }: Briefing): Promise<boolean> {
    const greeting = news(this.greeting, brief);
    this.greeting = undefined;
    if (greeting !== undefined) this.#agent.inject(message(greeting));
    this.accompany({ isAudited });

    const wanted = JSON.stringify([tools, brief]);
    if (wanted === this.#equippedFor) return false;
    [this.#equippedFor, this.brief] = [wanted, brief];
    this.removeTools();
    try {
      this.#removers = await registerTools(this.#program, this.#agent, tools);
    } catch (error) {
      console.error(`error: gatec cannot offer its tools: ${messageOf(error)}`);
    }
    return true;
  }

  accompany({ isAudited }: Briefing = {}): void {
    if (isAudited && this.#agent.session.header.origin !== "subagent") this.companion.keepUp();
  }

  removeTools(): void {
    for (const remove of this.#removers.splice(0)) remove();
  }
}

/** `admitted` holds the calls that the guard has let through. */
export function followSessions(ctx: Context, gate: Gate, program: Program, config: Config, admitted: WeakSet<Execution>): void {
  const open = new Map<Agent, Session>();
  const ending = new Set<Promise<void>>();
  let isUnloading = false;

  const begin = (agent: Agent, source: string): Session => {
    const session = new Session(ctx, program, agent);
    open.set(agent, session);
    void gate.send(agent.id, { agent: agentData(agent), source }).then(async (answer) => {
      if (answer.kind === "pass") session.greeting = answer.brief;
      const trouble = answer.kind === "pass" ? answer.notice : answer.reason;
      if (trouble !== undefined) console.error(`error: ${trouble}`);
      // An audit may have waited for the reviewer.
      const now = source === "startup" ? undefined : await briefing(gate, agent);
      if (open.has(agent)) session.accompany(now);
    });
    return session;
  };
  const end = (agent: Agent) => {
    const session = open.get(agent);
    if (!session) return;
    open.delete(agent);
    session.removeTools();
    if (isUnloading || !ctx.get("llm")) session.companion.stopLending();
    gate.sendNow({ agent: agentData(agent), disposed: true });
    const ended = session.companion.end().finally(() => ending.delete(ended));
    ending.add(ended);
  };
  /** Returns whether the agent is sent back. */
  const tell = async (agent: Agent | undefined, payload: object) => {
    const answer = await gate.send(agent?.id, payload);
    if (answer.kind !== "pass") return false;
    if (answer.context !== undefined) agent?.inject(message(answer.context));
    if (answer.sendBack !== undefined) agent?.steer(message(answer.sendBack));
    return answer.sendBack !== undefined;
  };

  ctx.on("agent/session-start", ({ agent, source }) => {
    if (!open.has(agent)) begin(agent, source);
  });
  ctx.inject(["systemPrompt"], (scope) => {
    // Through a variable, since the harness would take `{{` in a section's own text for one.
    scope.systemPrompt.variable("gatec", ({ agent }) => (agent && open.get(agent)?.brief) ?? "");
    scope.systemPrompt.section({ name: "gatec", order: SECTION_ORDER, text: "{{gatec}}" });
    // The one place where waiting is allowed before a step's tools are fixed. They were listed already, so a change
    // means assembling again.
    scope.on("system-prompt/assemble", async (_, context, next) => {
      const { agent } = context;
      if (!agent) return next();
      // The plugin may have been loaded during the session.
      const session = open.get(agent) ?? begin(agent, "resume");
      const now = await briefing(gate, agent);
      return now && (await session.follow(now)) ? scope.systemPrompt.assemble(context) : next();
    });
  });
  ctx.on("agent/pre-step", async ({ agent, messages }, next) => {
    const said = messages.map(({ source, content }) => ({ source, content }));
    await tell(agent, { agent: agentData(agent), messages: said, ...serviceData(config, agent) });
    return next();
  });
  ctx.on("tools/result", (exec, { isError, content, value }) => {
    // A denial is no failed run. That of a Git tool tells the gate that a person has declined it.
    if (!admitted.has(exec) && !exec.name.startsWith("git_")) return;
    void tell(exec.agent, { ...callData(exec), result: { isError, content, value: { exitCode: value?.exitCode } } });
  });
  ctx.on("agent/turn-stopping", async ({ agent, turn }) => {
    const goesOn = await tell(agent, { agent: agentData(agent), turn, statement: lastWords(agent) });
    // A headless run exits after this turn, and its models go first: the final audit must have them now.
    const isLast = !goesOn && !ctx.get("webServer") && agent.session.header.origin !== "subagent";
    if (isLast && open.get(agent)?.companion.isLending) {
      end(agent);
      await Promise.all(ending);
    }
  });
  ctx.on("agent/disposed", ({ agent }) => {
    end(agent);
  });
  ctx.effect(() => () => {
    isUnloading = true;
    [...open.keys()].forEach(end);
    gate.close();
    return Promise.all(ending);
  });
}
