/**
 * gatec for DeepSeek Harness. The gate is asked on `tools/pre-execute`, where waiting is allowed. The guard has the
 * last word: it passes only a call that the gate cleared with these very arguments, and else asks the gate itself.
 */

import { appendFileSync } from "node:fs";

import { type Answer, Gate } from "../../shared/gate.ts";
import { addCommands } from "./commands.ts";
import { type Config, gateCommand, serviceData } from "./config.ts";
import { contradictions } from "./contradictions.ts";
import type { Context, Execution } from "./harness.ts";
import { ask } from "./model.ts";
import { callData, message } from "./payloads.ts";
import { Program } from "./program.ts";
import { followSessions } from "./sessions.ts";
import { Chooser, skillsData } from "./skills.ts";
import { serveWeb } from "./web/routes.ts";

export type { Config };

export const name = "gatec";
export const inject = ["tools"];

export function apply(ctx: Context, config?: Config | null): void {
  // First, because a harness may carry on after a plugin fails to mount.
  let lastWord: (exec: Execution) => string | undefined = () => "gatec's plugin failed to start, so the call is denied.";
  ctx.tools.guard((exec) => lastWord(exec));

  const command = gateCommand(config ?? {});
  const [gate, program, chooser] = [new Gate(command), new Program(command), new Chooser(ctx)];
  const log = config?.contradictionsLog ?? "write-gate.contradictions.jsonl";
  const cleared = new WeakMap<Execution, string>();
  const admitted = new WeakSet<Execution>();

  const passOn = (exec: Execution, answer: Answer): Answer => {
    if (answer.kind === "pass" && answer.context !== undefined) exec.agent?.inject(message(answer.context));
    for (const record of contradictions(answer)) {
      try {
        ctx.emit("write-gate/contradiction", record);
        if (log !== false) appendFileSync(log, JSON.stringify(record) + "\n", { mode: 0o600 });
      } catch {
        // The gate has logged it too, and a record that cannot be kept changes no verdict.
      }
    }
    return answer;
  };

  // Asked here, since an `ask` that is returned loses its reason, and another listener could turn it into an allow.
  const isApproved = async ({ agent, name: toolName, callId, signal }: Execution, reason: string) =>
    agent !== undefined && (await ctx.get("approval")?.request({ agent, toolName, callId, reason, signal })) === "allowed-once";

  ctx.on(
    "tools/pre-execute",
    async (exec, next) => {
      const asked = JSON.stringify(callData(exec));
      const payload = { ...callData(exec), ...serviceData(config ?? {}, exec.agent), ...(await skillsData(ctx, exec)) };
      const answer = await gate.check(exec.agent?.id, payload, {
        model: (question) => ask(ctx.get("llm"), question),
        person: (choice) => chooser.ask(exec, choice),
      });
      passOn(exec, answer);
      if (answer.kind !== "pass" && !(answer.kind === "ask" && (await isApproved(exec, answer.reason)))) {
        return { kind: "deny", reason: answer.reason };
      }
      cleared.set(exec, asked);
      return next();
    },
    { prepend: true },
  );

  followSessions(ctx, gate, program, config ?? {}, admitted);
  addCommands(ctx, program);
  serveWeb(ctx, gate, program);

  lastWord = (exec) => {
    if (cleared.get(exec) !== JSON.stringify(callData(exec))) {
      const answer = passOn(exec, gate.sendNow(callData(exec)));
      if (answer.kind !== "pass") return answer.reason;
    }
    admitted.add(exec);
    return undefined;
  };
}
