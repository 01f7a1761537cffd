import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { assertAccessible, card, openPage, shows, signIn, tileIs, visit } from "./support/browser.ts";
import { Agent, type Controller, type Scope, defer, eventually, kill } from "./support/fleet.ts";
import { browser, setUp } from "./support/suite.ts";

const AUDITED = {
  commitments: [],
  checkpoints: { enabled: true },
  audit: { enabled: true, firstAfterSeconds: 9999, minSecondsApart: 9999 },
};

/** An agent in a repository, whose reviewer is a scripted model that gives `verdict.now`. */
async function auditedAgent(scope: Scope, controller: Controller) {
  const verdict = { now: "critical" };
  const model = createServer((request, response) => {
    const finding = { message: "It drifts.", evidence: "stray", recommendation: "Remove the stray file." };
    const content = JSON.stringify({ verdict: verdict.now, summary: "Off the task.", findings: [finding] });
    void text(request).then(() => response.end(JSON.stringify({ choices: [{ message: { content } }] })));
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  defer(scope, () => model.close());

  const agent = new Agent(controller);
  agent.env.GATEC_AUDIT_URL = `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`;
  agent.env.GATEC_AUDIT_MODEL = "scripted";
  execFileSync("git", ["init", "--quiet", agent.workspace]);
  const sync = await agent.follow(scope);
  agent.hook("s", "SessionStart", { source: "startup" });
  const stray = join(agent.workspace, "stray");
  const call = { tool_name: "Write", tool_input: { file_path: stray, content: "x" } };
  agent.hook("s", "PreToolUse", call);
  writeFileSync(stray, "x");
  agent.hook("s", "PostToolUse", { ...call, tool_response: {} });
  return {
    agent,
    sync,
    verdict,
    stray,
    audit: (...words: string[]) => agent.run("audit", ...words, "--session", "s", "--yes"),
  };
}

test("an edited remediation with a rollback reaches the paused agent, which goes on", async (scope) => {
  const { controller, page, main } = await setUp(scope, "", AUDITED);
  const { agent, stray, audit } = await auditedAgent(scope, controller);
  audit("now", "--no-wait");
  await tileIs(page, "Paused sessions", 1);
  assert.equal(await page.title(), "(1) Overview · gatec");
  assert.match(agent.call("s", "ls"), /"deny".*critical/);

  await openPage(page, "Inbox");
  await shows(main, "Paused by a critical verdict", "Off the task.", "Remove the stray file.");
  assert.equal(await page.getByRole("button", { name: "Resume" }).count(), 0);
  await page.getByRole("button", { name: "Edit" }).press("Enter");
  await page.locator("textarea:focus").fill(" ");
  assert(await page.getByRole("button", { name: "Accept as edited" }).isDisabled());
  await page.getByRole("textbox").fill("Only fix the typo.");
  await page.getByLabel("roll the workspace back").check();
  await assertAccessible(page);
  await page.getByRole("button", { name: "Accept as edited" }).dblclick();
  await shows(main, "the agent gets it at its next step");

  const told = agent.call("s", "ls");
  assert.match(told, /Only fix the typo\./);
  assert.doesNotMatch(told, /Remove the stray file/);
  assert(!existsSync(stray));
  assert.doesNotMatch(agent.call("s", "ls"), /"deny"/);
  await shows(main, "No session is waiting");
  await page.goto(`${controller.url}/#/session?id=s`);
  await shows(
    card(page, "Timeline"),
    "Checkpoint",
    "Audit critical",
    "accepted by admin-token",
    "Rolled back",
    "Delivered",
  );
});

test("a pause is resumed once, also when two people try and the agent is away", async (scope) => {
  const { controller, page, main } = await setUp(scope, "#/inbox", AUDITED);
  const { agent, sync, audit } = await auditedAgent(scope, controller);
  audit("pause");
  await shows(main, "Paused by a person");
  await kill(sync);

  const late = await signIn(await visit(scope, browser, page.url()));
  await late.getByRole("button", { name: "Resume" }).waitFor();
  await late.route("**/audit/inbox*", () => undefined);
  await page.getByRole("button", { name: "Resume" }).click();
  await shows(main, "Resumed by admin-token. It takes effect when it reaches the agent.");
  await late.getByRole("button", { name: "Resume" }).click();
  await shows(late.getByRole("alert"), "someone has decided this already");
  assert.match(agent.call("s", "ls"), /"deny"/);

  await agent.follow(scope);
  await shows(main, "No session is waiting");
  assert.doesNotMatch(agent.call("s", "ls"), /"deny"/);
});

test("a draft outlives a newer audit, which is pointed out", async (scope) => {
  const { controller, page, main } = await setUp(scope, "#/inbox", AUDITED);
  const { agent, verdict, audit } = await auditedAgent(scope, controller);
  verdict.now = "warning";
  audit("now", "--no-wait");
  await shows(main, "Warning", "The agent goes on");
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByRole("textbox").fill("Run the tests.");
  verdict.now = "critical";
  audit("now", "--no-wait");
  await shows(main, "Paused by a critical verdict", "A newer audit has arrived");
  await page.getByRole("button", { name: "Accept as edited" }).click();
  await eventually("the agent hears the draft", () => agent.call("s", "ls").includes("Run the tests."));
});
