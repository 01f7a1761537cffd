/** Skill choice in the harness's own question UI. */

import assert from "node:assert/strict";

import { events, inBrowser, lastRequest, say, screenshot, until, write } from "./web.ts";

const SKILLS = {
  deploy: "Release the service to <b>production</b>",
  migrate: "Change the database schema",
  tidy: "Format the code",
  wipe: "Drop the database",
};
const allow = (seconds: number) => {
  const commitments = "[{id: no-wipe, statement: Never wipe., match: {skills: wipe}}]";
  write("COMMITMENTS.yaml", `skills: {enabled: true, timeoutSeconds: ${String(seconds)}}\ncommitments: ${commitments}`);
};
const load = (name: string) => ({ tool: "skill", input: { name } });
const helper = { tool: "subagent", input: { description: "Help", prompt: "Load a skill.", run_in_background: true } };

for (const [name, description] of Object.entries(SKILLS)) {
  write(`.agents/skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: ${description}\n---\nInstructions of ${name}.`);
}
allow(3600);
const steps = [
  ...[load("tidy"), load("migrate"), { text: "First reply" }],
  ...[[load("deploy"), load("tidy")], { text: "Second reply" }],
  // Whichever of the agent and its helper comes first, each takes one of these.
  ...[helper, load("tidy"), load("tidy")],
];

await inBrowser(steps, async (page) => {
  const options = page.getByRole("radio");
  const choose = async (name: string) => {
    await options.filter({ hasText: name }).click();
    await page.getByRole("button", { name: "Submit" }).click();
  };
  const outcomes = () => events("skill").map(({ skill, outcome }) => `${String(skill)} ${String(outcome)}`);

  await say(page, "Add a column to the database", "Which skill should the agent use?");
  const shown = await options.allInnerTexts();
  assert.equal(shown.length, 3);
  [`The model's pick. ${SKILLS.tidy}`, SKILLS.migrate, SKILLS.deploy].forEach((text, at) => {
    assert(shown[at]?.includes(text), shown[at]);
  });
  await screenshot(page, "question");
  await choose("migrate");
  await page.getByText("First reply").waitFor();
  assert(lastRequest().includes("Instructions of migrate.") && !lastRequest().includes("Instructions of tidy."));

  allow(1);
  await say(page, "Ship it", "Second reply");
  assert(lastRequest().includes("Instructions of deploy.") && lastRequest().includes("Instructions of tidy."));
  assert.equal(await options.count(), 0);
  assert.deepEqual(outcomes(), ["tidy switched", "migrate recorded", "deploy timeout", "tidy timeout"]);

  allow(3600);
  await say(page, "Get help", "Which skill should the agent use?");
  for (const answered of [5, 6]) {
    await choose("tidy");
    await until("the answer was recorded", () => outcomes().length === answered);
  }
  const both = events("skill").slice(4);
  assert.deepEqual([both.map(({ outcome }) => outcome), new Set(both.map(({ session }) => session)).size], [["kept", "kept"], 2]);
});
