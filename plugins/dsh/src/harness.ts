/** The parts of DeepSeek Harness that the plugin uses. It imports none of the harness's packages, so it pins none. */

import type { IncomingMessage, ServerResponse } from "node:http";

export interface Message {
  id: string;
  role: "user";
  content: { type: string; text?: string }[];
  source: { kind: string; plugin?: string };
}

export interface Agent {
  id: string;
  session: {
    header: { cwd?: string; parentSession?: string; origin?: string };
    events: readonly { type: string; data: { message?: Pick<Message, "content"> } }[];
  };
  options?: { provider?: string; model?: string };
  status: string;
  /** What is registered here, only this agent sees. */
  ctx: { get(service: "tools"): Tools | undefined };
  /** For the next step, if there is one. */
  inject(message: Message): void;
  /** For the next step, which there then will be. */
  steer(message: Message): void;
}

export interface Execution {
  callId: string;
  name: string;
  arguments: unknown;
  agent?: Agent;
  signal: AbortSignal;
}

export interface Result {
  isError: boolean;
  content: unknown;
  value?: { exitCode?: unknown } | null;
}

export type Decision = { kind: "allow" } | { kind: "deny" | "ask"; reason: string };

interface Assembly {
  sections: { name: string; text: string }[];
}

interface Listeners {
  "system-prompt/assemble": (assembly: Assembly, context: { agent?: Agent }, next: () => Promise<Assembly>) => Promise<Assembly>;
  "tools/pre-execute": (exec: Execution, next: () => Promise<Decision>) => Promise<Decision>;
  "tools/result": (exec: Execution, result: Result) => void;
  "agent/session-start": (event: { agent: Agent; source: string }) => void;
  "agent/pre-step": (event: { agent: Agent; messages: Message[] }, next: () => Promise<unknown>) => Promise<unknown>;
  "agent/turn-stopping": (event: { agent: Agent; turn: number }) => Promise<void>;
  "agent/disposed": (event: { agent: Agent }) => void;
}

interface Approval {
  request(request: { agent: Agent; toolName: string; callId: string; reason: string; signal: AbortSignal }): Promise<string>;
}

interface Usage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
}

type Chunk =
  | { type: "text-delta"; text: string }
  | { type: "usage"; usage: Usage }
  | { type: "finish"; reason: { kind: string; failure?: { message: string; status?: number; providerRetryAfterMs?: number } } }
  | { type: "block-start" | "block-end" | "reasoning-delta" | "tool-call-delta" };

export interface Models {
  resolveModelInfo(provider: string, model: string, signal: AbortSignal): Promise<{ reasoning?: { efforts: { id: string }[] } }>;
  stream(options: {
    provider: string;
    model: string;
    system: string;
    messages: Message[];
    maxTokens: number;
    signal: AbortSignal;
    temperature?: number;
    reasoningEffort?: string;
  }): AsyncIterable<Chunk>;
}

interface Tools {
  guard(guard: (exec: Execution) => string | undefined): void;
  register(tool: {
    name: string;
    description: string;
    parameters: object;
    output: { schema: object; render(args: unknown, value: unknown): { type: "text"; text: string }[] };
    execute(args: unknown, exec: Execution): Promise<unknown>;
  }): () => void;
}

export interface Outcome {
  kind: "success" | "error";
  text: string;
}

export type Handler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;

export interface Services {
  agents: { get(id: string): Agent | undefined; roots(): Agent[] };
  approval: Approval;
  commands: {
    register(command: {
      name: string;
      description: string;
      input: { hint: string };
      handler(invocation: { agent: Agent; rawInput: string; signal: AbortSignal }): Promise<Outcome>;
    }): void;
  };
  llm: Models;
  skills: {
    list(lookup: { cwd?: string; signal: AbortSignal; scope?: Agent }): Promise<
      { name: string; description: string; invocation: { modelInvocable: boolean } }[]
    >;
  };
  systemPrompt: {
    section(section: { name: string; order: number; text: string }): void;
    variable(name: string, value: (context: { agent?: Agent }) => string): void;
    assemble(context: object): Promise<Assembly>;
  };
  userQuestions: {
    ask(request: { agent: Agent; signal: AbortSignal; questions: object[] }): Promise<{ answers: { selected: string[]; custom?: string }[] }>;
  };
  webRuntime: { trustedHosts: string[] };
  webServer: {
    register(route: { kind: "exact"; path: string; handler: Handler }): () => void;
    tapIndex(change: (html: string) => string): () => void;
  };
}

export interface Context {
  tools: Tools;
  on<Name extends keyof Listeners>(name: Name, listener: Listeners[Name], options?: { prepend: boolean }): void;
  emit(name: string, data: unknown): void;
  get<Name extends keyof Services>(service: Name): Services[Name] | undefined;
  /** Runs `use` once the services are there, if they ever are. */
  inject<Name extends keyof Services>(services: Name[], use: (ctx: Context & Pick<Services, Name>) => void): void;
  effect(setUp: () => () => unknown): void;
}
