/** Runs gatec's own commands on a session. */

import { type ChildProcessByStdio, execFile, spawn } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";

import { type Command, letGo } from "../../shared/gate.ts";
import type { Outcome } from "./harness.ts";

const MAX_OUTPUT_BYTES = 64 << 20;

export type Child = ChildProcessByStdio<Writable, Readable, null>;

export class Program {
  readonly #path: string;
  /** Names the configuration that the gate runs with. */
  readonly config: string[];

  constructor([path, ...args]: Command) {
    const at = args.indexOf("--config");
    // Commands run in each session's own folder.
    this.#path = path.includes("/") ? resolve(path) : path;
    this.config = at < 0 ? [] : args.slice(at, at + 2);
  }

  /** Never rejects. */
  run(session: string, args: string[], within: { cwd?: string; signal?: AbortSignal } = {}): Promise<Outcome> {
    return new Promise<Outcome>((resolve) => {
      const options = { ...within, maxBuffer: MAX_OUTPUT_BYTES };
      execFile(this.#path, [...args, `--session=${session}`], options, (error, output, errors) => {
        const text = error ? errors.replace(/^error: /, "") || output || error.message : output || errors;
        resolve({ kind: error ? "error" : "success", text: text.trimEnd() });
      }).stdin?.end();
    }).catch(() => ({ kind: "error", text: "gatec cannot be started with that text" }));
  }

  /** For a command that prints a line of JSON at a time. Its failure shows only as `close`. */
  start(session: string, args: string[], hear: (value: unknown) => void): Child {
    const child = spawn(this.#path, [...args, `--session=${session}`], { stdio: ["pipe", "pipe", "ignore"] });
    for (const source of [child, child.stdin]) source.on("error", () => undefined);
    createInterface({ input: child.stdout }).on("line", (line) => {
      try {
        hear(JSON.parse(line));
      } catch {
        child.kill();
      }
    });
    letGo(child);
    return child;
  }
}
