import assert from "node:assert/strict";
import { test } from "node:test";
import { shows } from "./support/browser.ts";
import { critical } from "./support/samples.ts";
import { setUp } from "./support/suite.ts";

const action = { tool: "Bash", kind: "shell", summary: "make deploy" };
const met = { type: "contradiction", statement: "No deploys.", outcome: "block", mode: "enforce", action };

/** An event, and what its page says. */
const CASES: [Record<string, unknown>, ...string[]][] = [
  [
    { ...met, cause: "unresolved", outcome: "ask", facts: { "git.branch": "main" } },
    "Asked",
    "may apply",
    "git.branch main",
  ],
  [{ ...met, cause: "structural", mode: "observe" }, "Would block", "stopped nothing"],
  [{ ...met, cause: "judged", judged: { rationale: "It ships code." } }, "The judge found", "It ships code."],
  [{ ...met, cause: "judge-unavailable" }, "gave no answer"],
  [
    { type: "judgement", model: "m", rulings: [{ violation: true, reason: "R1" }, { violation: null }] },
    "found 1 violation",
    "about 2 commitments",
    "R1",
  ],
  [{ type: "judgement", rulings: [], error: "no answer in 5 s" }, "Judge failed no answer in 5 s"],
  [{ type: "failure", reason: "the bundle is damaged", action }, "Gate failure the bundle is damaged", "make deploy"],
  [{ type: "approval", state: "granted", by: "operator", reason: "A hotfix", action }, "operator approved", "A hotfix"],
  [
    { type: "exception", exception: "shop/fix", commitmentId: "c", reason: "Outage" },
    "shop/fix excused a call from c",
    "Outage",
  ],
  [{ type: "checkpoint", change: "taken", checkpoint: 3, summary: "rm a" }, "Checkpoint 3, before rm a"],
  [
    { type: "checkpoint", change: "restored", checkpoint: 3, undo: 4 },
    "returned to checkpoint 3",
    "Checkpoint 4 undoes",
  ],
  [{ type: "evidence", change: "checked", claim: "Tests pass", verdict: "unverified" }, "Unverified Tests pass"],
  [{ type: "evidence", change: "sent-back", claims: ["A", "B"] }, "2 unsupported claims"],
  [{ type: "skill", skill: "pdf", outcome: "switched", switchedTo: "docx" }, "picked pdf, and was switched to docx"],
  [{ ...critical("s") }, "Audit critical The agent deletes", "Paused by a critical verdict", "rm tests/"],
  [{ type: "activation", layers: [{ name: "cluster/base", digest: "ab", mode: "enforce" }] }, "Now runs cluster/base"],
  [{ type: "loss", dropped: 1200 }, "1,200 events never reached"],
  [{ type: "session-end", allowed: 7, blocked: 1 }, "7 allowed, 0 warned, 0 asked, 1 blocked"],
  [{ type: "from-the-future", newField: { deep: [1, { er: true }] } }, "does not know the type", "New field Deep 1"],
  [{ type: "constructor" }, "does not know the type"],
];

test("each type of event is explained", async (scope) => {
  const { controller, page } = await setUp(scope);
  const ids = await controller.deliver(CASES.map(([event]) => event));
  for (const [index, [, ...texts]] of CASES.entries()) {
    await page.goto(`${controller.url}/#/event?id=${ids[index] ?? ""}`);
    await shows(page.getByRole("article"), ...texts);
  }
});

test("fields of the wrong shape break no page", async (scope) => {
  const { controller, page, main } = await setUp(scope, "#/session?id=odd");
  const values = [null, [[null]], { toString: 1, valueOf: 1, type: "img", props: {} }];
  const odd = CASES.flatMap(([event]) =>
    values.map((value) => ({
      ...Object.fromEntries(Object.keys(event).map((name) => [name, value])),
      type: event.type,
      session: "odd",
      harness: "claude",
    })),
  );
  const ids = await controller.deliver(odd);
  await page
    .locator(".timeline li")
    .nth(odd.length - 1)
    .waitFor();
  for (const id of ids) {
    await page.evaluate((id) => (location.hash = `#/event?id=${id}`), id);
    await page.locator("details", { hasText: id }).waitFor();
  }
  await page.goto(`${controller.url}/#/events`);
  await shows(main, `${odd.length} events on this page`);
  assert.equal(await page.getByRole("alert").count(), 0);
});
