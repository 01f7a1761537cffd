// Makes docs/console.png: `tests/cluster/cluster.sh exec npm --prefix console run screenshot`.

import { join } from "node:path";
import { test } from "node:test";
import { card, shows, signIn, visit } from "./support/browser.ts";
import { demoFleet } from "./support/demo.ts";
import { REPOSITORY } from "./support/fleet.ts";
import { browser } from "./support/suite.ts";

test("the overview is photographed", async (scope) => {
  const { url } = await demoFleet(scope);

  const page = await signIn(
    await visit(scope, browser, url, { colorScheme: "dark", viewport: { width: 1600, height: 940 } }),
  );

  await shows(card(page, "Needs attention"), "Paused", "Canary", "Stale");
  await shows(card(page, "Latest blocks"), "no-skipped-hooks");
  await page.locator(".chart").waitFor();
  await page.screenshot({ path: join(REPOSITORY, "docs/console.png") });
});
