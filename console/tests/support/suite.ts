// What the standalone tests share: one browser for a file, and a controller for each test.

import { after } from "node:test";
import { launch, signIn, visit } from "./browser.ts";
import { Controller, type Scope } from "./fleet.ts";

export const browser = await launch();
after(() => browser.close());

export const POLICY = {
  commitments: [
    { id: "no-force-push", statement: "Never overwrite history.", match: { run: "git push (--force|-f)" } },
    { id: "ask-deploy", statement: "Ask before deploying.", severity: "ask", match: { run: "deploy" } },
    { id: "warn-sudo", statement: "Avoid sudo.", severity: "warn", match: { run: "sudo" } },
    { id: "trial-curl", statement: "Do not download.", mode: "observe", match: { run: "curl" } },
  ],
};

/** A controller, and a page that is signed in to it at `address`. */
export async function setUp(scope: Scope, address = "", policy: object = POLICY) {
  const controller = await Controller.standalone(scope, policy);
  const page = await signIn(await visit(scope, browser, `${controller.url}/${address}`));
  return { controller, page, main: page.getByRole("main") };
}
