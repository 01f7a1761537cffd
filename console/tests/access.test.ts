import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, shows, signIn, submitToken, visit } from "./support/browser.ts";
import { ADMIN_TOKEN, AGENT_TOKEN, Controller } from "./support/fleet.ts";
import { POLICY, browser, setUp } from "./support/suite.ts";

test("only a reader's token signs in, and it is kept only as asked", async (scope) => {
  const { url } = await Controller.standalone(scope, POLICY);
  const page = await visit(scope, browser, `${url}/#/rollouts`);
  for (const [token, cause] of [
    ["wrong", "GATEC_ADMIN_TOKEN"],
    ["tökén", "ASCII"],
    [AGENT_TOKEN, "GATEC_ADMIN_TOKEN"],
  ] as const) {
    await submitToken(page, token);
    await shows(page.getByRole("alert"), cause);
  }
  await assertAccessible(page);
  await signIn(page, ` ${ADMIN_TOKEN} `);
  await page.reload();
  await shows(page.getByRole("heading", { level: 1 }), "Rollouts");

  const second = await page.context().newPage();
  await second.goto(url);
  await second.getByLabel("Stay signed in").check();
  await signIn(second);
  const third = await page.context().newPage();
  await third.goto(url);
  await third.getByRole("button", { name: "Sign out" }).click();
  await shows(second.getByRole("main"), "Sign in to the console");
  assert.equal(await third.evaluate(() => localStorage.length + sessionStorage.length), 0);
});

test("a wall screen says when the controller is away, catches up, and blanks when its token ends", async (scope) => {
  const { controller, page, main } = await setUp(scope, "#/events?type=failure");
  await controller.deliver([{ type: "failure", reason: "before the outage" }]);
  await shows(main, "before the outage");

  await controller.kill();
  await shows(page.getByRole("alert"), "has not answered since");
  await shows(main, "before the outage");
  await controller.start();
  await controller.deliver([{ type: "failure", reason: "after the outage" }]);
  await shows(main, "after the outage", "2 events on this page");
  assert.equal(await page.getByRole("alert").count(), 0);

  await controller.kill();
  await controller.start("a-new-token");
  await shows(main, "Signed out on", "GATEC_ADMIN_TOKEN");
  assert.doesNotMatch(await page.content(), /the outage/);
  await signIn(page, "a-new-token");
  await shows(main, "2 events on this page");
});

test("a wrong address gets an answer that says so", async (scope) => {
  const { controller, page, main } = await setUp(scope);
  for (const [address, answer] of Object.entries({
    constructor: "no such page",
    "event?id=absent": "no such event",
    "session?id=absent": "has no events",
    "events?since=yesterday": "Cannot load this",
    "?range=%E0%A4": "Last 24 hours",
  })) {
    await page.goto(`${controller.url}/#/${address}`);
    await shows(main, answer);
  }
});

test("the page cannot run inline script, make markup from a string or be framed", async (scope) => {
  const { url } = await Controller.standalone(scope, POLICY);
  const page = await browser.newPage();
  scope.after(() => page.close());
  const headers = (await page.goto(url))?.headers() ?? {};
  assert.match(
    headers["content-security-policy"] ?? "",
    /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b>")),
    /TrustedHTML/,
  );
  assert.equal((await fetch(url, { headers: { "if-none-match": headers.etag ?? "" } })).status, 304);
});
