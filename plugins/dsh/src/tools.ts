/** gatec's tools under their plain names. `gatec mcp` describes them and runs them. */

import { encode } from "../../shared/gate.ts";
import type { Agent } from "./harness.ts";
import type { Program } from "./program.ts";

const LIST_TIMEOUT_MS = 30_000;
const CALL_TIMEOUT_MS = 600_000;
const CLIENT = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "dsh-gatec", version: "1" } };

interface Listing {
  tools: { name: string; description: string; inputSchema: object }[];
}

interface Returned {
  isError?: boolean;
  content: { text?: string }[];
  structuredContent?: unknown;
}

/** One request to a server of its own, which starts in milliseconds. An idle session then costs no process. */
function request<T>(program: Program, session: string, method: string, params: object, timeoutMs: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const send = (message: object) => server.stdin.write(encode({ jsonrpc: "2.0", ...message }));
    const server = program.start(session, ["mcp", ...program.config], (line) => {
      const { id, result, error } = line as { id?: unknown; result: T; error?: { message: string } };
      if (error) {
        reject(new Error(error.message));
        server.stdin.end();
      } else if (id === "hello") {
        send({ method: "notifications/initialized" });
        send({ id: "request", method, params });
      } else if (id === "request") {
        resolve(result);
        server.stdin.end();
      }
    });
    const timer = setTimeout(() => server.kill(), timeoutMs);
    server.on("close", () => {
      clearTimeout(timer);
      reject(new Error("gatec mcp did not answer. Run gatec doctor."));
    });
    send({ id: "hello", method: "initialize", params: CLIENT });
  });
}

/** Gives `agent` the tools called `names`. Returns what takes each away. */
export async function registerTools(program: Program, agent: Agent, names: string[]): Promise<(() => void)[]> {
  const registry = agent.ctx.get("tools");
  if (!registry || names.length === 0) return [];
  const { tools } = await request<Listing>(program, agent.id, "tools/list", {}, LIST_TIMEOUT_MS);
  const wanted = tools.filter(({ name }) => names.includes(name));
  return wanted.map(({ name, description, inputSchema }) =>
    registry.register({
      name,
      description,
      parameters: inputSchema,
      // The harness takes only part of JSON Schema for an output.
      output: { schema: { type: "object" }, render: (_, value) => [{ type: "text", text: JSON.stringify(value) }] },
      // A commit or a restore is not cancelled half way.
      async execute(args, exec) {
        const params = { name, arguments: args };
        const result = await request<Returned>(program, (exec.agent ?? agent).id, "tools/call", params, CALL_TIMEOUT_MS);
        if (result.isError) throw new Error(result.content.map(({ text }) => text).join("\n"));
        return result.structuredContent;
      },
    }),
  );
}
