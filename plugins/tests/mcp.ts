/** `gatec mcp` against the official SDK's client, which holds every result to its tool's schema. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const GATEC = resolve(import.meta.dirname, "../..", process.env.GATEC_E2E_BIN ?? "target/debug", "gatec");
const POLICY = `
checkpoints: {enabled: true}
evidence: {enabled: true}
commitments:
  - {id: no-keys, statement: Keys stay unread., match: {kinds: fs-read, paths: "**/*.key"}}
`;

await test("every tool answers as its schema says, and those that change something wait for a person", async (context) => {
  const home = mkdtempSync(join(tmpdir(), "gatec-mcp-"));
  const [cwd, env] = [join(home, "app"), { HOME: home, PATH: process.env.PATH ?? "" }];
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd, env, encoding: "utf8" });
  mkdirSync(cwd);
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  const files = { "COMMITMENTS.yaml": POLICY, "a.txt": "one\n", "b.key": "old" };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  for (const args of [["init", "-q"], ["add", "."], ["commit", "-qm", "First"]]) run("git", ...args);

  const client = new Client({ name: "test", version: "0" });
  context.after(async () => {
    await client.close();
    rmSync(home, { recursive: true });
  });
  await client.connect(new StdioClientTransport({ command: GATEC, args: ["mcp"], cwd, env }));
  const call = (name: string, input: Record<string, unknown> = {}) => client.callTool({ name, arguments: input });
  const data = async (name: string, input?: Record<string, unknown>) => {
    const result = await call(name, input);
    assert.ok(!result.isError, JSON.stringify(result));
    return JSON.stringify(result.structuredContent);
  };
  const approved = async (name: string, input?: Record<string, unknown>) => {
    const refusal = await call(name, input);
    assert.equal(refusal.isError, true);
    run(GATEC, "approve", /gatec approve (\w+)/.exec(JSON.stringify(refusal))?.[1] ?? "", "--reason", "It is planned.");
    return data(name, input);
  };

  assert.equal((await client.listTools()).tools.length, 8);
  assert.match(await data("evidence_gate", { claim: "It passes", basis: "tested", evidence: "npm test" }), /"unverified"/);
  await approved("git_checkpoint");
  writeFileSync(join(cwd, "a.txt"), "two\n");
  writeFileSync(join(cwd, "b.key"), "hidden");
  assert.match(await data("git_status"), /a\.txt/);
  assert.match(await data("git_diff"), /\+two/);
  assert.doesNotMatch(await data("git_diff"), /hidden/);
  assert.match(JSON.stringify(await call("git_diff", { paths: ["b.key"] })), /Keys stay unread/);
  await approved("git_checkpoint_restore");
  assert.equal(readFileSync(join(cwd, "a.txt"), "utf8"), "one\n");
  writeFileSync(join(cwd, "a.txt"), "three\n");
  await approved("git_commit", { message: "Second", paths: ["a.txt"] });
  assert.match(await data("git_log"), /Second.*First/);
  writeFileSync(join(cwd, "a.txt"), "four\n");
  await approved("git_restore", { paths: ["a.txt"] });
  assert.equal(readFileSync(join(cwd, "a.txt"), "utf8"), "three\n");

  assert.match(JSON.stringify(await call("git_log", { limit: "many" })), /the arguments are wrong/);
  await assert.rejects(call("git_push"), /no tool called git_push/);
});
