/** The client of `gatec serve`: a JSON line in, a JSON line out. Whatever goes wrong is a denial. */

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";

/** Longer than the gate's own deadline, so its answer comes first and says more. */
const TIMEOUT_MS = 30_000;

const MAX_IDLE_SERVERS = 4;
const NOT_OFFERED = "it asked for something that was not offered";

/** The call that an answer's events are about, with secrets masked. */
export interface Action {
  kind: string;
  tool: string;
  paths?: string[];
  command?: string;
  summary: string;
}

export interface GateEvent {
  type: string;
  time: string;
  [field: string]: unknown;
}

/** What is switched on for a session, and what its system prompt should say. */
export interface Briefing {
  features?: Partial<Record<"checkpoints" | "evidence" | "skills" | "audit", object>>;
  isAudited?: boolean;
  tools?: string[];
  brief?: string;
}

export type Answer = (
  | ({ kind: "pass"; context?: string; notice?: string; sendBack?: string } & Briefing)
  | { kind: "ask" | "deny"; reason: string }
) & { action?: Action; events?: GateEvent[] };

/** What the gate may ask a harness's model before it answers. */
export interface Question {
  provider: string;
  model: string;
  effort?: string | null;
  system: string;
  user: string;
  maxTokens: number;
  takesTemperature: boolean;
  timeoutMs: number;
}

export type Returned =
  | { outcome: "reply"; text: string; isCut: boolean; inputTokens?: number; outputTokens?: number }
  | { outcome: "failure"; message: string; status?: number; retryAfterMs?: number }
  | { outcome: "late" };

/** What the gate may ask a person before it answers. */
export interface Choice {
  header: string;
  question: string;
  options: { label: string; description: string }[];
  timeoutMs: number;
}

export type Chosen = { outcome: "answer"; text: string } | { outcome: "late" | "nobody" };

/** Whom the gate can reach through the harness. Neither may reject. */
export interface Relay {
  model?: (question: Question) => Promise<Returned>;
  person?: (choice: Choice) => Promise<Chosen>;
}

type Request = { kind: "model"; request: Question } | { kind: "person"; request: Choice };

export type Command = [program: string, ...args: string[]];

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}

/** An idle child must not keep the harness alive. */
export function letGo(child: ChildProcess): void {
  for (const handle of [child, child.stdin, child.stdout]) (handle as Partial<Socket> | null)?.unref?.();
}

function denial(cause: unknown): Answer {
  return { kind: "deny", reason: `gatec did not answer, so the call is denied: ${messageOf(cause)}. Run gatec doctor.` };
}

/** Half a surrogate pair, as left by cutting text, is not valid in the gate's JSON. */
export function encode(payload: object): string {
  return JSON.stringify(payload, (_, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value)) + "\n";
}

function decode(line: string): Answer | Request {
  try {
    const answer = JSON.parse(line) as { kind?: unknown; reason?: unknown };
    const stops = (answer.kind === "ask" || answer.kind === "deny") && typeof answer.reason === "string";
    const isKnown = stops || answer.kind === "pass" || answer.kind === "model" || answer.kind === "person";
    return isKnown ? (answer as Answer) : denial("its reply is not an answer");
  } catch {
    return denial("its reply is not JSON");
  }
}

/** One running `gatec serve`, which is given one payload at a time. */
class Server {
  ended = false;
  readonly #child: ChildProcess;
  #receive?: (reply: ReturnType<typeof decode>) => void;

  constructor([program, ...args]: Command) {
    const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
    this.#child = child;
    createInterface({ input: child.stdout }).on("line", (line) => this.#receive?.(decode(line)));
    for (const source of [child, child.stdin]) {
      source.on("error", (error) => {
        this.end(error);
      });
    }
    child.on("close", (status, signal) => {
      this.end(`it ended with ${String(signal ?? status)}`);
    });
    // While someone waits, their timer keeps the harness alive.
    letGo(child);
  }

  send(line: string, { model, person }: Relay): Promise<Answer> {
    return new Promise((resolve) => {
      let waitsForPerson = false;
      const timer = setInterval(() => {
        if (!waitsForPerson) this.end("it took too long");
      }, TIMEOUT_MS);
      const write = (returned: object) => this.#child.stdin?.write(encode(returned));
      this.#receive = (reply) => {
        if (reply.kind === "model" && model) {
          void model(reply.request).then(write);
        } else if (reply.kind === "person" && person) {
          waitsForPerson = true;
          void person(reply.request).then((chosen) => {
            waitsForPerson = false;
            if (!this.ended) timer.refresh();
            write(chosen);
          });
        } else if ("request" in reply) {
          this.end(NOT_OFFERED);
        } else {
          clearInterval(timer);
          resolve(reply);
        }
      };
      this.#child.stdin?.write(line);
    });
  }

  end(cause: unknown): void {
    this.ended = true;
    this.#child.kill("SIGKILL");
    this.#receive?.(denial(cause));
  }
}

export class Gate {
  readonly #command: Command;
  readonly #idle: Server[] = [];
  readonly #busy = new Set<Server>();
  /** The latest of each session that has no answer yet. */
  readonly #news = new Map<string | undefined, Promise<unknown>>();

  constructor(command: Command) {
    this.#command = command;
  }

  /** For what has happened: a session's news reaches the gate in order. Never rejects. */
  send(session: string | undefined, payload: object): Promise<Answer> {
    const answer = this.check(session, payload).finally(() => {
      if (this.#news.get(session) === answer) this.#news.delete(session);
    });
    this.#news.set(session, answer);
    return answer;
  }

  /** For a call or a question. One that waits holds up no other, since each has a server to itself. Never rejects. */
  async check(session: string | undefined, payload: object, relay: Relay = {}): Promise<Answer> {
    const earlier = this.#news.get(session);
    try {
      const line = encode(payload);
      await earlier;
      let server = this.#idle.pop();
      if (!server || server.ended) server = new Server(this.#command);
      this.#busy.add(server);
      const answer = await server.send(line, relay);
      this.#busy.delete(server);
      if (this.#idle.push(server) > MAX_IDLE_SERVERS) this.#idle.shift()?.end("it is not needed");
      return answer;
    } catch (error) {
      await earlier;
      return denial(error);
    }
  }

  /** For a caller that cannot wait: a process of its own answers. */
  sendNow(payload: object): Answer {
    const [program, ...args] = this.#command;
    const run = spawnSync(program, args, { input: encode(payload), encoding: "utf8", timeout: TIMEOUT_MS });
    const reply = run.error ? denial(run.error) : decode(run.stdout);
    return "request" in reply ? denial(NOT_OFFERED) : reply;
  }

  close(): void {
    for (const server of [...this.#idle, ...this.#busy]) server.end("the plugin was unloaded");
  }
}

/** What a start's `brief` says beyond the standing one, which the system prompt carries. */
export function news(atStart: string | undefined, standing = ""): string | undefined {
  return atStart?.replace(standing, "").trim() || undefined;
}
