// A real controller and real agents, as processes in a scratch folder.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

export const REPOSITORY = resolve(import.meta.dirname, "../../..");
export const ADMIN_TOKEN = "admin-token-for-tests";
export const AGENT_TOKEN = "agent-token-for-tests";
/** Only a fault reaches it. Shorten it while you work on a test. */
export const DEADLINE = Number(process.env.GATEC_E2E_SECONDS ?? 120) * 1000;

const program = (name: string) => resolve(REPOSITORY, process.env.GATEC_E2E_BIN ?? "target/debug", name);
const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(GATEC|XDG)_/.test(name)));

export async function eventually(what: string, holds: () => unknown) {
  const deadline = Date.now() + DEADLINE;
  while (!(await holds())) {
    assert(Date.now() < deadline, `it never came true that ${what}`);
    await sleep(100);
  }
}

export type Scope = Pick<TestContext, "after">;

const cleanUps = new WeakMap<Scope, (() => unknown)[]>();

/** Unlike a test's own `after` hooks, these run last first, and all run even if one throws. */
export function defer(scope: Scope, cleanUp: () => unknown) {
  const all = cleanUps.get(scope) ?? [];
  if (all.unshift(cleanUp) > 1) return;
  cleanUps.set(scope, all);
  scope.after(async () => {
    const errors: unknown[] = [];
    for (const step of all)
      await Promise.resolve()
        .then(step)
        .catch((error: unknown) => errors.push(error));
    assert.ifError(errors[0]);
  });
}

const scratch = mkdtempSync(join(tmpdir(), "gatec-console-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
export const newFolder = () => mkdtempSync(join(scratch, "t"));

export async function kill(child: ChildProcess | undefined) {
  if (child?.kill("SIGKILL")) await once(child, "exit");
}

export class Controller {
  url = "";
  readonly folder = newFolder();
  #process?: ChildProcess;
  readonly #args: string[];

  constructor(scope: Scope, args: string[]) {
    this.#args = args;
    defer(scope, () => this.kill());
  }

  /** Serves `policy` as its one commitment file. */
  static async standalone(scope: Scope, policy: object): Promise<Controller> {
    const controller = new Controller(scope, ["--standalone", "policy"]);
    mkdirSync(join(controller.folder, "policy"));
    controller.serve(policy);
    return controller.start();
  }

  serve(policy: object, file = "base.yaml") {
    writeFileSync(join(this.folder, "policy", file), JSON.stringify(policy));
  }

  /** A second start takes the first one's port. */
  async start(adminToken = ADMIN_TOKEN): Promise<this> {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const child = spawn(program("gatec-controller"), [...this.#args, "--store", "events.db", "--listen", listen], {
      cwd: this.folder,
      env: { ...inherited, GATEC_TOKEN: AGENT_TOKEN, GATEC_ADMIN_TOKEN: adminToken },
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#process = child;
    let log = "";
    child.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));
    await eventually("the controller is ready", async () => {
      assert.equal(child.exitCode, null, log);
      const url = /"url":"([^"]+)"/.exec(log)?.[1];
      this.url = url ?? this.url;
      return url && (await fetch(`${url}/readyz`)).ok;
    });
    return this;
  }

  kill = () => kill(this.#process);

  /** Delivers events as `gatec sync` does, for those that no hook can be made to write now. Returns their ids. */
  async deliver(bodies: object[], token = AGENT_TOKEN): Promise<string[]> {
    const events = bodies.map((body) => ({ v: 1, id: randomUUID(), time: new Date().toISOString(), ...body }));
    const response = await fetch(`${this.url}/api/v1/events`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "gatec-agent-key": "0".repeat(64) },
      body: events.map((event) => JSON.stringify(event)).join("\n"),
    });
    assert.deepEqual(await response.json(), { stored: events.length, repeated: 0, rejected: [] });
    return events.map(({ id }) => id);
  }
}

/** A machine with a home, a workspace and a token. */
export class Agent {
  readonly folder = newFolder();
  readonly workspace = join(this.folder, "app");
  readonly env: NodeJS.ProcessEnv;
  readonly #server: string;

  constructor(controller: Controller, token = AGENT_TOKEN) {
    mkdirSync(this.workspace);
    this.#server = controller.url;
    const [HOME, GATEC_HOME] = [join(this.folder, "home"), join(this.folder, "state")];
    this.env = { ...inherited, HOME, GATEC_HOME, GATEC_TOKEN: token };
  }

  run(...args: string[]): string {
    return execFileSync(program("gatec"), args, {
      cwd: this.workspace,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  syncOnce(): this {
    this.run("sync", "--server", this.#server, "--once");
    return this;
  }

  /** Starts `gatec sync`, and waits for its first policy. */
  async follow(scope: Scope): Promise<ChildProcess> {
    const child = spawn(program("gatec"), ["sync", "--server", this.#server], { env: this.env });
    defer(scope, () => kill(child));
    let log = "";
    child.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));
    await eventually("the agent has its policy", () => {
      assert.equal(child.exitCode, null, log);
      return log.includes("the policy is current");
    });
    return child;
  }

  /** Sends the hook what Claude Code would, and returns its answer. */
  hook(session: string, event: string, payload: object = {}): string {
    const input = JSON.stringify({ hook_event_name: event, session_id: session, cwd: this.workspace, ...payload });
    const { stdout, stderr } = spawnSync(program("gatec"), ["hook", "claude"], {
      input,
      env: this.env,
      encoding: "utf8",
    });
    return stdout + stderr;
  }

  /** The command is only checked, never run. */
  call(session: string, command: string): string {
    return this.hook(session, "PreToolUse", { tool_name: "Bash", tool_input: { command } });
  }
}
