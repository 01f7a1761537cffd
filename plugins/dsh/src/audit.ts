/** Beside an audited agent: lends the reviewer the harness's model service, and wakes the agent when it may go on. */

import { once } from "node:events";

import { encode, type Question } from "../../shared/gate.ts";
import type { Snapshot } from "../api.ts";
import type { Agent, Context } from "./harness.ts";
import { ask } from "./model.ts";
import { message } from "./payloads.ts";
import type { Child, Program } from "./program.ts";

/** Longer than a last audit takes. */
const LINGER_MS = 400_000;

export class Companion {
  readonly #ctx: Context;
  readonly #program: Program;
  readonly #agent: Agent;
  #relay?: Child;
  #watch?: Child;
  #last?: Snapshot;

  constructor(ctx: Context, program: Program, agent: Agent) {
    [this.#ctx, this.#program, this.#agent] = [ctx, program, agent];
  }

  /** Starts what is not running. A relay that has ended well was not needed. */
  keepUp(): void {
    const hasFailed = (child: Child) => child.signalCode !== null || Boolean(child.exitCode);
    if (!this.#relay || hasFailed(this.#relay)) this.#relay = this.#startRelay();
    if (!this.#watch || hasFailed(this.#watch)) {
      this.#watch = this.#program.start(this.#agent.id, ["audit", "watch", "--json"], (snapshot) => {
        this.#follow(snapshot as Snapshot);
      });
    }
  }

  /** Whether the reviewer is the harness's model service. */
  get isLending(): boolean {
    return this.#relay?.exitCode === null && this.#relay.signalCode === null;
  }

  #startRelay(): Child {
    const models = this.#ctx.get("llm");
    const relay = this.#program.start(this.#agent.id, ["audit", "work", "--relay"], (line) => {
      const { request } = line as { request: Omit<Question, "provider" | "model"> & Record<"provider" | "model", string | null> };
      const { provider = "", model = "" } = this.#agent.options ?? {};
      const question = { ...request, provider: request.provider ?? provider, model: request.model ?? model };
      void ask(models, question).then((returned) => relay.stdin.write(encode(returned)));
    });
    return relay;
  }

  /** Wherever the decision was made. What was decided reaches the agent only through the gate. */
  #follow(now: Snapshot): void {
    const before = this.#last;
    this.#last = now;
    const isQueued = (snapshot: Snapshot) => snapshot.remediation?.phase === "queued";
    const isResumed = !now.paused && (before?.paused === "manual" || before?.paused === "failures");
    const isReleased = isResumed || (before && isQueued(now) && !isQueued(before));
    if (isReleased && this.#agent.status === "idle") this.#agent.steer(message("Continue."));
  }

  /** For a harness that is closing. With no relay, the last audit waits until the session is opened again. */
  stopLending(): void {
    this.#relay?.kill("SIGKILL");
    this.#relay = undefined;
  }

  /** Call it once the gate knows that the session has ended. It waits for the last audit. */
  async end(): Promise<void> {
    this.#watch?.kill();
    const relay = this.#relay;
    if (!relay || !this.isLending) return;
    const timer = setTimeout(() => relay.kill(), LINGER_MS);
    await once(relay, "close").catch(() => undefined);
    clearTimeout(timer);
  }
}
