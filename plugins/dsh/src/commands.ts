/** Slash commands, each of which runs gatec's command of that name. What they print, the model never sees. */

import { messageOf } from "../../shared/gate.ts";
import type { Context, Outcome } from "./harness.ts";
import type { Program } from "./program.ts";
import { refusal } from "./web/caller.ts";

const COMMANDS = [
  {
    name: "evidence-gate",
    program: "evidence",
    description: "Switch the evidence gate for this session, or show its ledger",
    verbs: ["status", "on", "off", "report"],
    hint: "on|off|status|report",
  },
  {
    name: "checkpoint",
    program: "checkpoint",
    description: "List this session's checkpoints, or go back to one",
    verbs: ["list", "restore"],
    hint: "list|restore [checkpoint]",
  },
  {
    name: "audit",
    program: "audit",
    description: "Show the reviewer's verdicts, and accept, pause or resume",
    verbs: ["status", "now", "history", "accept", "pause", "resume"],
    hint: "status|now|history|accept [id]|pause|resume",
  },
];

export function addCommands(ctx: Context, program: Program): void {
  ctx.inject(["commands"], ({ commands }) => {
    for (const { name, program: subcommand, description, verbs, hint } of COMMANDS) {
      try {
        commands.register({
          name,
          description,
          input: { hint },
          async handler({ agent, rawInput, signal }): Promise<Outcome> {
            const refused = await refusal();
            if (refused !== undefined) return { kind: "error", text: refused };
            const [verb = verbs[0] ?? "", ...rest] = rawInput.match(/\S+/g) ?? [];
            if (!verbs.includes(verb)) return { kind: "error", text: `Usage: /${name} ${hint}` };
            return program.run(agent.id, [subcommand, verb, "--yes", ...rest], { cwd: agent.session.header.cwd, signal });
          },
        });
      } catch (error) {
        console.error(`error: gatec cannot add /${name}; remove the plugin that has it (${messageOf(error)})`);
      }
    }
  });
}
