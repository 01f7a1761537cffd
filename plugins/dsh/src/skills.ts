/** Tells the gate which skills there are, and puts its question to a person. */

import type { Choice, Chosen } from "../../shared/gate.ts";
import type { Agent, Context, Execution } from "./harness.ts";

export async function skillsData(ctx: Context, { name, agent, signal }: Execution): Promise<{ skills?: object[] }> {
  if (name !== "skill") return {};
  const lookup = { cwd: agent?.session.header.cwd, signal, scope: agent };
  const all = (await ctx.get("skills")?.list(lookup)) ?? [];
  return { skills: all.filter((skill) => skill.invocation.modelInvocable).map(({ name, description }) => ({ name, description })) };
}

export class Chooser {
  readonly #ctx: Context;
  /** The last question in each conversation. */
  readonly #queues = new WeakMap<Agent, Promise<unknown>>();

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  /** A conversation shows one question at a time, and the time of each runs only while it shows. Never rejects. */
  ask({ agent, signal }: Execution, choice: Choice): Promise<Chosen> {
    if (!agent) return Promise.resolve({ outcome: "nobody" });
    const root = this.#root(agent);
    const chosen = Promise.resolve(this.#queues.get(root)).then(() => this.#show(root, choice, signal));
    this.#queues.set(root, chosen);
    return chosen;
  }

  /** A subagent has no person of its own. */
  #root(agent: Agent): Agent {
    const { origin, parentSession } = agent.session.header;
    const parent = origin === "subagent" && parentSession !== undefined && this.#ctx.get("agents")?.get(parentSession);
    return parent ? this.#root(parent) : agent;
  }

  async #show(agent: Agent, { timeoutMs, ...question }: Choice, cancelled: AbortSignal): Promise<Chosen> {
    const late = AbortSignal.timeout(timeoutMs);
    try {
      const signal = AbortSignal.any([late, cancelled]);
      const reply = await this.#ctx.get("userQuestions")?.ask({ agent, signal, questions: [{ id: "skill", ...question }] });
      if (!reply) return { outcome: "nobody" };
      const [answer] = reply.answers;
      return { outcome: "answer", text: answer?.custom ?? answer?.selected[0] ?? "" };
    } catch (error) {
      if ((error as { code?: string }).code === "ASK_CANCELLED") return { outcome: "answer", text: "" };
      return { outcome: late.aborted ? "late" : "nobody" };
    }
  }
}
