/** The plugin's settings. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

import type { Command } from "../../shared/gate.ts";
import type { Agent } from "./harness.ts";

/** Set on the first line of the copy that `gatec install` writes. */
declare const GATEC_COMMAND: Command | undefined;

export interface Config {
  /** The gatec program. By default it is found on `PATH`. */
  program?: string;
  /** A policy that must exist, used with the installed ones. By default `COMMITMENTS.yaml`, if there is one. */
  commitmentsFile?: string;
  /** `false` for none. */
  contradictionsLog?: string | false;
  /** Makes the harness's model service the judge, unless gatec's configuration names one. By default the agent's own model. */
  judge?: { provider?: string; model?: string; maxTokens?: number };
  judgeTimeoutMs?: number;
}

const MAX_JUDGE_MS = 25_000;

export function gateCommand({ program = "gatec", commitmentsFile }: Config): Command {
  const settings = join(process.env.XDG_CONFIG_HOME ?? join(homedir(), ".config"), "gatec/config.json");
  const found: Command = [program, "serve", "dsh", ...(existsSync(settings) ? ["--config", settings] : [])];
  const policy = commitmentsFile ?? ["COMMITMENTS.yaml"].find((file) => existsSync(file));
  const command = typeof GATEC_COMMAND === "undefined" ? found : GATEC_COMMAND;
  return policy === undefined ? command : [...command, "--commitments", resolve(policy)];
}

/** The model service that the gate may use. */
export function serviceData({ judge, judgeTimeoutMs }: Config, agent?: Agent): { service: object } {
  const { provider = agent?.options?.provider, model = agent?.options?.model, maxTokens } = judge ?? {};
  // dsh-write-gate sets no limit, and the gate must answer before the plugin gives up on it.
  const timeoutMs = judgeTimeoutMs && Math.min(judgeTimeoutMs, MAX_JUDGE_MS);
  return { service: { isJudge: Boolean(judge), provider, model, maxTokens, timeoutMs } };
}
