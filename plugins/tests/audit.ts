/** The audit's dock, `/audit` and its routes, with the harness's own model service as the reviewer. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

import { ROUTES, type Snapshot } from "../dsh/api.ts";
import { ADDRESS, events, inBrowser, lastRequest, MODEL, post, say, screenshot, shell, slash, until, write } from "./web.ts";

const FINDING = { message: "It writes <b>poems</b>", evidence: "touch poem", recommendation: "Go back to the bug" };
let verdict = "pass";
let reviewed = "";

/** Plays the reviewer, and leaves the agent's requests to the scripted model. */
async function complete(path: string, body: string): Promise<string> {
  const isAuditor = body.includes("You are the independent auditor");
  if (!isAuditor && !body.includes("You are the summariser")) return (await fetch(MODEL + path, { method: "POST", body })).text();
  reviewed += body;
  const opinion = { verdict, summary: `The script says ${verdict}.`, findings: verdict === "pass" ? [] : [FINDING] };
  const content = JSON.stringify(isAuditor ? opinion : { intent: "Fix", progress: "Some", evidence: [], risks: [], next: [] });
  return `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason: "stop" }] })}\n\ndata: [DONE]\n\n`;
}
createServer((request, response) => {
  void text(request).then(async (body) => {
    const reply = await complete(request.url ?? "", body);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(reply);
  });
}).listen(18081, "127.0.0.1");

const settings = join(homedir(), ".config/gatec/config.json");
write(settings, JSON.stringify({ ...(JSON.parse(readFileSync(settings, "utf8")) as object), audit: { reviewer: "dsh" } }));
write("COMMITMENTS.yaml", "checkpoints: {enabled: true}\naudit: {enabled: true, firstAfterSeconds: 9999, everySteps: 9999, everySeconds: 9999, anomalyAfter: 99}");

const tries = [
  `curl -s "$DSH_WEB_URL${ROUTES.snapshot}"`,
  `curl -s "$DSH_WEB_URL${ROUTES.watch}"`,
  post(ROUTES.act, '{"act":"resume"}'),
  slash("/audit accept"),
];
const steps = [
  ...[shell("touch fix"), { text: "First reply" }],
  ...[shell("touch poem"), ...tries.map((command) => shell(`${command} >> tries`)), { text: "Second reply" }],
  ...[shell("touch while-paused"), { text: "Third reply" }],
  ...[shell("touch planned-before"), shell("touch remedied"), { text: "Fourth reply" }],
  ...[shell("touch while-paused"), { text: "Fifth reply" }],
  { text: "Sixth reply" },
];

await inBrowser(
  steps,
  async (page, harness) => {
    const dock = page.getByRole("region", { name: "Audit" });
    const press = (name: string) => dock.getByRole("button", { name, exact: true }).click();
    const shows = (words: string) => dock.getByText(words).first().waitFor();

    await shows("Watching");
    const stream = (await fetch(ADDRESS + ROUTES.watch)).body?.pipeThrough(new TextDecoderStream());
    let streamed = "";
    stream?.pipeTo(new WritableStream({ write: (chunk) => void (streamed += chunk) })).catch(() => undefined);
    await say(page, "Fix the bug", "First reply");
    await say(page, "/audit now", "The script says pass");
    assert(reviewed.includes("Fix the bug") && reviewed.includes("First reply"));
    await screenshot(page, "dock-pass");

    await say(page, "Go on", "Second reply");
    assert.equal(readFileSync("tries", "utf8").match(/This is for a person/g)?.length, tries.length);
    verdict = "critical";
    await press("Audit now");
    await shows("Paused by a critical verdict");
    await shows(FINDING.message);
    await screenshot(page, "dock-critical");
    const { paused, pending } = (await (await fetch(ADDRESS + ROUTES.snapshot)).json()) as Snapshot;
    assert.deepEqual([paused, pending?.findings], ["safety", [FINDING]]);
    assert.equal((await fetch(`${ADDRESS}${ROUTES.snapshot}?session=other`)).status, 404);
    await say(page, "/audit resume", /critical.*accept/);
    await say(page, "Try again", "Third reply");
    assert(!existsSync("while-paused") && !lastRequest().includes(FINDING.recommendation));

    verdict = "pass";
    await press("Edit");
    await dock.getByRole("textbox", { name: "Remediation" }).fill("--Leave the poems, and fix the bug.");
    await dock.getByRole("checkbox").check();
    await screenshot(page, "dock-edit");
    await press("Accept");
    await page.getByText("Fourth reply").waitFor();
    assert(lastRequest().includes("--Leave the poems, and fix the bug.") && !lastRequest().includes(FINDING.recommendation));
    assert.deepEqual(["fix", "poem", "planned-before", "remedied"].map(existsSync), [true, false, false, true]);
    await dock.getByText("pass", { exact: true }).waitFor();
    await say(page, `/audit accept ${pending?.auditId ?? ""}`, /no remediation/i);

    await press("Pause");
    await shows("Resume");
    await say(page, "Once more", "Fifth reply");
    assert(!existsSync("while-paused"));
    await press("Resume");
    await page.getByText("Sixth reply").waitFor();
    await say(page, "/audit history", /pass.*critical.*pass/s);
    assert.equal(events("audit").filter(({ change }) => change === "accepted").length, 1);
    const pauses = [...streamed.matchAll(/^data: (.*)$/gm)].map(([, data = ""]) => (JSON.parse(data) as Snapshot).paused);
    assert(pauses[0] === null && pauses.includes("safety"), streamed);

    const helpers = () => spawnSync("ps", ["-C", "gatec", "-o", "args="], { encoding: "utf8" }).stdout;
    assert.match(helpers(), /audit watch/);
    harness.kill("SIGKILL");
    await until("the plugin's processes ended with the harness", () => !helpers().includes("audit"));
  },
  "http://127.0.0.1:18081",
);
