// Against a real API server: `tests/cluster/cluster.sh exec npm --prefix console run test:cluster`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, card, openPage, shows, signIn, submitToken, tileIs, visit } from "./support/browser.ts";
import { accountToken, apply, controllerFor, kubectl, podToken, set } from "./support/cluster.ts";
import { Agent } from "./support/fleet.ts";
import { critical } from "./support/samples.ts";
import { POLICY, browser } from "./support/suite.ts";

test("a tenant sees and decides only what its rights allow, and follows a canary", async (scope) => {
  const [shop, bank] = [`shop-${process.pid}`, `bank-${process.pid}`];
  const controller = await controllerFor(scope, shop, bank);
  apply(set(`${shop}/own`, POLICY), set(`${bank}/own`, POLICY));
  for (const namespace of [shop, bank]) {
    kubectl(`wait -n ${namespace} --for condition=Ready commitmentset/own`);
    const token = podToken(namespace, "agent-0");
    const agent = new Agent(controller, token);
    await agent.follow(scope);
    agent.call("s", `git push -f origin ${namespace}`);
    await controller.deliver([critical(`audited-${namespace}`)], podToken(namespace, "away"));
  }

  const everything = await signIn(await visit(scope, browser, controller.url));
  await tileIs(everything, "Blocked", 2);
  await shows(card(everything, "By namespace"), shop, bank);
  await card(everything, "By namespace").getByRole("link", { name: bank }).click();
  await tileIs(everything, "Blocked", 1);

  const page = await visit(scope, browser, controller.url);
  const main = page.getByRole("main");
  await submitToken(page, accountToken(shop, "nobody", ["get rulebundles"]));
  await shows(page.getByRole("alert"), "Cannot sign in", "events.gatec.dev");
  await signIn(page, accountToken(shop, "reader", ["list events"], "10m"));
  await shows(page.getByRole("status"), "Your token expires in");
  assert.deepEqual(await page.getByLabel("Namespace").locator("option").allInnerTexts(), [shop]);
  for (const [name, text] of Object.entries({
    Overview: `origin ${shop}`,
    Events: `origin ${shop}`,
    Rollouts: `${shop}/agent-0`,
    Inbox: `audited-${shop}`,
  })) {
    await openPage(page, name);
    await shows(main, text);
    assert(!(await page.content()).includes(bank), name);
    assert.equal(await page.getByRole("alert").count(), 0, name);
  }
  assert(await page.getByRole("button", { name: "Accept" }).isDisabled());
  await page.goto(`${controller.url}/#/events?namespace=${bank}`);
  await shows(main, "Cannot load this", "may not");

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.goto(`${controller.url}/#/inbox`);
  await signIn(page, accountToken(shop, "lead", ["list events", "create auditdecisions"]));
  await page.getByRole("button", { name: "Accept" }).click();
  await shows(main, `Accepted by system:serviceaccount:${shop}:lead`);

  const rollout = {
    steps: [
      { mode: "observe", for: "1h" },
      { percent: 10, for: "2h" },
    ],
  };
  apply(set(`${shop}/own`, { commitments: POLICY.commitments.slice(1), rollout }));
  await openPage(page, "Rollouts");
  await shows(card(page, "Sets"), "Observing", "→", "Enforce on 10% for 2h", "1 pod activated it");
  await shows(page.locator("[aria-current=step]"), "Observe on 100% for 1h");
  await assertAccessible(page);
});
