/** The shield chip and `/evidence-gate`, which are a person's and not the agent's. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { get } from "node:http";

import { ROUTES } from "../dsh/api.ts";
import { ADDRESS, events, gatec, inBrowser, lastRequest, post, say, screenshot, shell, slash, write } from "./web.ts";

const GUIDANCE = "Before you state a key conclusion";

const switchOff = post(ROUTES.act, JSON.stringify({ act: "evidence", on: false }));

write("COMMITMENTS.yaml", "evidence: {enabled: true}");
const steps = [
  shell("git status"),
  { tool: "evidence_gate", input: { claim: "The status is clean", basis: "tested", evidence: "git status" } },
  { text: "First reply" },
  { text: "Second reply" },
  shell(`${switchOff} > by-route`),
  shell(`${slash("/evidence-gate off")} > by-command`),
  // One that no longer descends from the harness.
  shell(`( (sleep 0.2; ${switchOff} > by-orphan) & ) | cat`),
  { text: "Third reply" },
];

await inBrowser(steps, async (page) => {
  const chip = (checked: boolean) => page.getByRole("switch", { name: "Evidence gate", checked });
  await chip(true).waitFor();
  await say(page, "Check the status", "First reply");
  assert(lastRequest().includes(GUIDANCE));
  await say(page, "/evidence-gate report", "1 verified");
  await screenshot(page, "chip");

  await chip(true).click();
  await chip(false).waitFor();
  assert.match(gatec("evidence", "status"), /is off/);
  await say(page, "Go on", "Second reply");
  assert(!lastRequest().includes(GUIDANCE));
  await say(page, "/evidence-gate on", "The evidence gate is on");
  await chip(true).waitFor();
  await say(page, "/evidence-gate sideways", "Usage: /evidence-gate on|off|status|report");

  await say(page, "Switch it off yourself", "Third reply");
  assert(lastRequest().includes(GUIDANCE));
  for (const file of ["by-route", "by-command", "by-orphan"]) assert.match(readFileSync(file, "utf8"), /This is for a person/, file);

  const status = async (origin: string, body: string) => (await fetch(ADDRESS + ROUTES.act, { method: "POST", headers: { origin }, body })).status;
  assert.equal(await status("http://elsewhere.example", '{"act":"evidence","on":false}'), 403);
  for (const body of ["{", "null", '{"act":"evidence"}', '{"act":"accept","auditId":"--help"}']) assert.equal(await status(ADDRESS, body), 400);
  assert.equal(await status(ADDRESS, " ".repeat(100_001)), 413);
  const rebound = new Promise((resolve) => {
    get(ADDRESS + ROUTES.state, { headers: { host: "elsewhere.example" } }, ({ statusCode }) => {
      resolve(statusCode);
    });
  });
  assert.equal(await rebound, 403);
  assert.deepEqual(events("evidence").filter(({ change }) => change === "switched").map(({ enabled }) => enabled), [false, true]);

  write("COMMITMENTS.yaml", "evidence: {enabled: true, required: true}");
  await page.getByRole("switch", { name: "Evidence gate", disabled: true }).waitFor();
  write("COMMITMENTS.yaml", "commitments: []");
  await chip(true).waitFor({ state: "detached" });
});
