/** A Git tool's approval, and `/checkpoint`. */

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";

import { inBrowser, say, shell, write } from "./web.ts";

write("COMMITMENTS.yaml", "checkpoints: {enabled: true}");
write("note", "first\n");
execSync("git config user.name Test && git config user.email test@example.com");
const commit = { tool: "git_commit", input: { message: "Change the note", paths: ["note"] } };

await inBrowser([shell("echo second > note"), commit, { text: "First reply" }], async (page) => {
  await say(page, "Change the note", "A person approves each Git tool");
  await page.getByRole("button", { name: "Allow once" }).click();
  await page.getByText("First reply").waitFor();
  assert.equal(execSync("git show HEAD:note", { encoding: "utf8" }), "second\n");

  await say(page, "/checkpoint list", /1 .* echo second > note/);
  await say(page, "/checkpoint restore 1", "Went back to checkpoint 1");
  assert.equal(readFileSync("note", "utf8"), "first\n");
  await say(page, "/audit status", "Audit is off for this session");
});
