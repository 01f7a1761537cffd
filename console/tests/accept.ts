// The person in tests/tests/pods/console.rs, which has paused an agent in a pod and checks what then happens there.

import assert from "node:assert/strict";
import { test } from "node:test";
import { card, shows, signIn, visit } from "./support/browser.ts";
import { browser } from "./support/suite.ts";

const given = (name: string) => process.env[`CONSOLE_${name}`] ?? assert.fail(`set CONSOLE_${name}`);

test("a person finds the paused pod, and accepts its remediation with an edit", async (scope) => {
  // The chart's certificate is from an authority of its own.
  const page = await visit(scope, browser, given("URL"), { ignoreHTTPSErrors: true });
  await signIn(page, given("TOKEN"));
  await card(page, "Needs attention")
    .getByRole("listitem")
    .filter({ hasText: "Paused" })
    .getByRole("link", { name: given("POD") })
    .click();
  await shows(page.getByRole("article"), "Paused by a critical verdict", "The agent has drifted.");
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("What the agent will be told").fill(given("REMEDIATION"));
  await page.getByRole("button", { name: "Accept as edited" }).click();
  await shows(
    card(page, "Timeline"),
    "The remediation was accepted by system:serviceaccount:",
    "Delivered",
    "Audit passed",
  );
  await page.getByRole("article").waitFor({ state: "detached" });
});
