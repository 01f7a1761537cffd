import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, type Locator, type Page, chromium } from "playwright-core";
import { ADMIN_TOKEN, DEADLINE, type Scope, defer, eventually } from "./fleet.ts";

export function launch(): Promise<Browser> {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  assert(executablePath, "put chromium on PATH, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: DEADLINE });
}

/** A page in a profile of its own. An exception, a dialog, a breach of the CSP or a request elsewhere fails the test. */
export async function visit(scope: Scope, browser: Browser, url: string, options?: BrowserContextOptions) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, locale: "en-US", ...options });
  context.setDefaultTimeout(DEADLINE);
  const faults: string[] = [];
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on("request", (request) => {
    const foreign = new URL(request.url()).origin !== new URL(url).origin;
    const secret = request.headers().authorization?.replace("Bearer ", "");
    if (foreign || (secret && request.url().includes(secret))) faults.push(`a request for ${request.url()}`);
  });
  defer(scope, async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

export async function submitToken(page: Page, token: string) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

export async function signIn(page: Page, token = ADMIN_TOKEN): Promise<Page> {
  await submitToken(page, token);
  await page.getByRole("navigation", { name: "Pages" }).waitFor();
  return page;
}

/** Waits until the visible text, with its white space collapsed, has each of these. */
export async function shows(within: Locator, ...texts: string[]) {
  let seen = "";
  await eventually(`the page shows ${JSON.stringify(texts)}`, async () => {
    seen = (await within.allInnerTexts()).join(" ").replace(/\s+/g, " ");
    return texts.every((text) => seen.includes(text));
  }).catch((error: unknown) => assert.fail(`${String(error)}; it shows ${JSON.stringify(seen)}`));
}

export const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const tile = (page: Page, label: string) => page.locator(".tile", { hasText: label }).locator("strong");
export const openPage = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();

export const tileIs = (page: Page, label: string, value: number) =>
  eventually(`${label} is ${value}`, async () => (await tile(page, label).innerText()) === String(value));

/** By axe's rules, in both themes. */
export async function assertAccessible(page: Page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary ?? ""}`),
    );
    assert.deepEqual(found, [], `${page.url()} in ${colorScheme}`);
  }
}
