import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, card, openPage, shows, signIn, tileIs, visit } from "./support/browser.ts";
import { Agent, eventually, kill } from "./support/fleet.ts";
import { POLICY, browser, setUp } from "./support/suite.ts";

const numbered = (from: number, count: number) =>
  Array.from({ length: count }, (_, index) => ({
    type: "failure",
    reason: `number ${from + index}.`,
    time: new Date(Date.UTC(2027, 0, 1) + 1000 * (from + index)).toISOString(),
  }));

test("a block leads from the overview to its explanation and its session", async (scope) => {
  const { controller, page, main } = await setUp(scope);
  await shows(main, "No call met a commitment", "All is well", "Nothing has been blocked");

  const agent = new Agent(controller).syncOnce();
  agent.hook("first", "SessionStart", { source: "startup" });
  for (const command of ["git push -f origin main", "git push --force", "deploy", "curl example.com", "ls"]) {
    agent.call("first", command);
  }
  for (let times = 0; times < 3; times++) agent.call("second", "sudo ls");
  agent.hook("first", "SessionEnd", { reason: "other" });
  agent.syncOnce();

  for (const [label, value] of Object.entries({ Blocked: 2, Asked: 1, Warned: 3, Observed: 1 })) {
    await tileIs(page, label, value);
  }
  const ranking = card(page, "Commitments that stop work most").getByRole("link");
  assert.deepEqual(await ranking.allInnerTexts(), ["no-force-push", "ask-deploy", "warn-sudo", "trial-curl"]);
  await shows(card(page, "Latest blocks"), "git push --force", agent.workspace);
  await assertAccessible(page);

  await ranking.first().click();
  await shows(main, "commitment: no-force-push", "2 events on this page");
  await assertAccessible(page);
  await page.getByRole("link", { name: "git push -f origin main" }).click();
  await shows(main, "Blocked Never overwrite history.", "matches the rule", "git push (--force|-f)", "shared-token");
  await assertAccessible(page);

  await page.getByRole("link", { name: "first" }).click();
  await shows(card(page, "Summary"), "Blocked 2 Asked 1 Warned 0 Observed 1");
  const steps = await card(page, "Timeline").locator(".badge").allInnerTexts();
  assert.deepEqual(steps, ["Session start", "Blocked", "Blocked", "Asked", "Would block", "Session end"]);
  await assertAccessible(page);
});

test("the chart puts each verdict at its time, and leads to it by keyboard", async (scope) => {
  const { controller, page, main } = await setUp(scope);
  const block = (hours: number) => ({
    type: "contradiction",
    outcome: "block",
    mode: "enforce",
    commitmentId: "a",
    statement: `${hours} hours ago`,
    time: new Date(Date.now() - hours * 3_600_000).toISOString(),
  });
  await controller.deliver([block(2), block(2), block(10), block(100)]);
  await tileIs(page, "Blocked", 3);
  const height = async (name: RegExp) =>
    (await page.getByRole("link", { name }).locator("i").first().boundingBox())?.height ?? 0;
  assert.equal(Math.round((await height(/: 2 blocked/)) / (await height(/: 1 blocked/))), 2);

  for (const [range, blocked] of Object.entries({ "6h": 2, "7d": 4, "1h": 0, "30d": 4, "24h": 3 })) {
    await page.getByRole("link", { name: range, exact: true }).click();
    await tileIs(page, "Blocked", blocked);
  }

  const focused = page.locator(":focus");
  await page.getByRole("link", { name: /^Paused sessions/ }).press("Tab");
  await eventually("the arrow key reaches the column", async () => {
    await page.keyboard.press("ArrowLeft");
    return (await focused.getAttribute("aria-label"))?.includes(": 2 blocked");
  });
  await page.keyboard.press("Enter");
  await shows(main, "2 hours ago", "2 events on this page");
  await shows(focused, "Events");
});

test("the list follows a running agent, under filters that a link shares", async (scope) => {
  const { controller, page, main } = await setUp(scope, "#/events");
  await shows(main, "No events yet");
  const agent = new Agent(controller);
  await agent.follow(scope);
  agent.call("s", "git push -f origin topic");
  agent.call("s", "sudo make topic");
  await shows(main, "Activation", "git push -f origin topic", "sudo make topic");

  await page.keyboard.press("/");
  await page.keyboard.type("TOPIC");
  await shows(main, "2 events on this page");
  await page.getByLabel("Outcome").selectOption("Blocked");
  await shows(main, "1 event on this page");
  for (const command of ["git push -f origin other", "sudo ls topic", "git push -f fork topic"])
    agent.call("s", command);
  await shows(main, "git push -f fork topic", "2 events on this page");

  const shared = await signIn(await visit(scope, browser, page.url()));
  await shows(shared.getByRole("main"), "git push -f fork topic", "2 events on this page");
  assert.equal(await shared.getByRole("searchbox").inputValue(), "TOPIC");

  await page.getByLabel("Type").selectOption("loss");
  await page.getByRole("link", { name: "Clear the filters" }).click();
  await shows(main, "git push -f origin other");
  assert.equal(await page.getByRole("searchbox").inputValue(), "");

  await page.getByRole("button", { name: "Pause updates" }).click();
  agent.call("s", "git push -f later topic");
  await shows(shared.getByRole("main"), "git push -f later topic");
  assert.doesNotMatch(await main.innerText(), /later/);
  await page.getByRole("button", { name: "Resume updates" }).click();
  await shows(main, "git push -f later topic");
});

test("a flood leaves one page in the list, and paging back misses no event", async (scope) => {
  const { controller, page, main } = await setUp(scope, "#/events");
  await controller.deliver(numbered(0, 120));
  await page.reload();
  await shows(main, "number 119.");
  await controller.deliver(numbered(120, 130));
  await shows(main, "number 249.", "100 events on this page");

  const rows = () => page.locator("tbody a.cover").allInnerTexts();
  const seen = await rows();
  for (const first of ["number 149.", "number 49."]) {
    await page.getByRole("button", { name: "Older" }).click();
    await shows(main, first);
    seen.push(...(await rows()));
  }
  assert.deepEqual(
    seen.reverse(),
    numbered(0, 250).map(({ reason }) => reason),
  );
  assert.equal(await page.getByRole("button", { name: "Older" }).count(), 0);
});

test("an agent that misses a change shows as stale, and a broken file as failed", async (scope) => {
  const { controller, page, main } = await setUp(scope);
  const [following, away] = [new Agent(controller), new Agent(controller)];
  await following.follow(scope);
  const sync = await away.follow(scope);
  await shows(main, "2 current");
  await kill(sync);
  controller.serve({ commitments: POLICY.commitments.slice(1) });
  await shows(main, "Stale agents 1 1 current");
  await shows(card(page, "Needs attention"), "Stale");

  await page.getByRole("link", { name: /^Stale agents/ }).click();
  await shows(card(page, "Sets"), "Active file/base.yaml 3 rules, enforced", "1 of 2 agents current");
  await shows(card(page, "Agents").locator("tbody"), "Stale", "file/base.yaml");
  assert.equal(await card(page, "Agents").locator("tbody tr").count(), 1);
  await away.follow(scope);
  await shows(main, "No agent is stale", "2 of 2 agents current");

  controller.serve({ commitments: [{ id: "a", statement: "A.", macth: {} }] });
  await page.getByRole("link", { name: "All", exact: true }).click();
  await shows(card(page, "Sets"), "Failed file/base.yaml 3 rules, enforced", "does not compile");
  await assertAccessible(page);
  await openPage(page, "Overview");
  await shows(card(page, "Needs attention"), "Failed file/base.yaml");
});

test("every page fits a phone, a laptop and a wall, where the overview does not scroll", async (scope) => {
  const { controller, page, main } = await setUp(scope);
  const agent = new Agent(controller).syncOnce();
  agent.call("s".repeat(120), `git push -f origin ${"x".repeat(300)}`);
  agent.syncOnce();
  for (const [name, text] of Object.entries({
    Overview: "xxx",
    Events: "xxx",
    Rollouts: "Last heard",
    Inbox: "No session",
  })) {
    await openPage(page, name);
    await shows(main, text);
    for (const [width, height] of [
      [390, 800],
      [1280, 720],
      [1920, 1080],
      [3840, 2160],
    ] as const) {
      await page.setViewportSize({ width, height });
      const size = await page.evaluate(() => [
        document.documentElement.scrollWidth,
        document.documentElement.scrollHeight,
      ]);
      assert.equal(size[0], width, `${name} at ${width}`);
      if (name === "Overview" && width > 1280) assert.equal(size[1], height);
    }
  }
});

test("the theme follows the system until it is switched", async (scope) => {
  const { page } = await setUp(scope);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.getByRole("button", { name: "Switch theme" }).click();
  await page.reload();
  assert.equal(await background(), light);
});
