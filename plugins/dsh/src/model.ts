/** Puts the gate's questions to the harness's own model service. The gate writes the prompt and reads the reply. */

import { messageOf, type Question, type Returned } from "../../shared/gate.ts";
import type { Models } from "./harness.ts";
import { message } from "./payloads.ts";

async function complete(models: Models, question: Question, signal: AbortSignal): Promise<Returned> {
  const { provider, model, system, user, maxTokens, takesTemperature } = question;
  // Unless asked to, a model must not spend the deadline and the tokens on thinking.
  const effort = question.effort ?? "off";
  const { reasoning } = await models.resolveModelInfo(provider, model, signal);
  const chunks = models.stream({
    provider,
    model,
    system,
    messages: [message(user)],
    maxTokens,
    signal,
    ...(takesTemperature && { temperature: 0 }),
    ...(reasoning?.efforts.some(({ id }) => id === effort) && { reasoningEffort: effort }),
  });
  const reply: Returned = { outcome: "reply", text: "", isCut: false };
  for await (const chunk of chunks) {
    if (chunk.type === "text-delta") reply.text += chunk.text;
    if (chunk.type === "usage") {
      const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = chunk.usage;
      Object.assign(reply, { inputTokens: inputTokens + cacheReadTokens + cacheWriteTokens, outputTokens });
    }
    if (chunk.type === "finish") {
      const { kind, failure } = chunk.reason;
      if (failure) return { outcome: "failure", message: failure.message, status: failure.status, retryAfterMs: failure.providerRetryAfterMs };
      reply.isCut = kind === "max-tokens";
    }
  }
  return reply;
}

/** Never rejects, and answers within the question's time even if the service ignores its signal. */
export function ask(models: Models | undefined, question: Question): Promise<Returned> {
  const failure = (error: unknown): Returned => ({ outcome: "failure", message: messageOf(error) });
  if (!models) return Promise.resolve(failure("the harness has no model service"));
  const signal = AbortSignal.timeout(question.timeoutMs);
  return new Promise((resolve) => {
    signal.addEventListener("abort", () => {
      resolve({ outcome: "late" });
    });
    void complete(models, question, signal).catch(failure).then(resolve);
  });
}
