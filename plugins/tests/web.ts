/** `dsh web`, a scripted model and Chromium. Run a test through `tests/harness/run.sh exec`, which gives it its own network. */

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium, type Page } from "playwright-core";

export const ADDRESS = "http://127.0.0.1:3080";
const MODEL_PORT = "18080";
export const MODEL = `http://127.0.0.1:${MODEL_PORT}`;
const PATIENCE_MS = 60_000;
const REQUESTS = join(homedir(), "requests.jsonl");

export function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function shell(command: string): object {
  return { tool: "bash", input: { command, description: "Run it" } };
}

export function gatec(...args: string[]): string {
  return execFileSync("gatec", args, { encoding: "utf8" });
}

function jsonLines<T>(text: string): T[] {
  return text.split("\n").slice(0, -1).map((line) => JSON.parse(line) as T);
}

export function events(type: string): Record<string, unknown>[] {
  return jsonLines<Record<string, unknown>>(gatec("events", "--json")).filter((event) => event.type === type);
}

/** What the agent's model was last sent. */
export function lastRequest(): string {
  const requests = jsonLines<{ body: { tools?: unknown } }>(readFileSync(REQUESTS, "utf8"));
  return JSON.stringify(requests.findLast(({ body }) => body.tools));
}

export async function until(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !(await holds()); ) {
    assert(Date.now() < deadline, `it never happened that ${what}`);
    await sleep(100);
  }
}

/** A call to the harness's own route. */
function rpc(method: string, payload: object): string {
  return JSON.stringify({ type: "client-request", rpcId: "test", method, payload });
}

/** The agent's own try at a route, with the headers that the page would send. */
export function post(route: string, body: string): string {
  return `curl -s "$DSH_WEB_URL${route}" -H "origin: $DSH_WEB_URL" -H 'content-type: application/json' -d '${body}'`;
}

export function slash(line: string): string {
  return post("/api/commands/execute", rpc("commands/execute", { args: { agentId: "'$DSH_SESSION_ID'", line, images: [] } }));
}

/** Types a prompt or a slash command, and waits for `reply` to show. */
export async function say(page: Page, text: string, reply: string | RegExp): Promise<void> {
  const composer = page.locator("textarea").last();
  await composer.pressSequentially(text);
  await composer.press("Enter");
  await page.getByText(reply).last().waitFor();
}

/** `GATEC_SCREENSHOTS` names a folder for them. */
export async function screenshot(page: Page, name: string): Promise<void> {
  const folder = process.env.GATEC_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

/** Opens a session in the working directory. The sandbox ends every process when the test does. */
export async function inBrowser(steps: unknown[], test: (page: Page, harness: ChildProcess) => Promise<void>, modelAddress = MODEL): Promise<never> {
  write("../script.json", JSON.stringify(steps));
  spawn("python3", [join(import.meta.dirname, "../../tests/harness/mock_model.py"), "../script.json", MODEL_PORT, REQUESTS]);
  const model = { DEEPSEEK_API_KEY: "dummy", DEEPSEEK_BASE_URL: modelAddress, DSH_TELEMETRY_DISABLED: "1" };
  const harness = spawn("dsh", ["web", "--no-open"], { env: { ...process.env, ...model } });
  let printed = "";
  for (const stream of [harness.stdout, harness.stderr]) stream.on("data", (text) => (printed += String(text)));
  // Chromium keeps a socket in its temporary folder, whose path must be short.
  const launch = chromium.launch({ executablePath: "/usr/bin/chromium", env: { ...process.env, TMPDIR: "/tmp" } });
  const [browser] = await Promise.all([launch, once(harness.stdout, "data")]);
  const page = await browser.newPage({ locale: "en-US", viewport: { width: 1200, height: 800 } });
  page.setDefaultTimeout(PATIENCE_MS);
  const faults: Error[] = [];
  page.on("pageerror", (fault) => faults.push(fault));
  try {
    const headers = { "content-type": "application/json" };
    await fetch(`${ADDRESS}/api/workspace.create`, { method: "POST", headers, body: rpc("workspace.create", { path: process.cwd() }) });
    await page.goto(ADDRESS);
    await page.getByRole("button", { name: "Continue" }).click();
    await page.getByRole("button", { name: "Commands", disabled: false }).waitFor();
    await test(page, harness);
    assert.deepEqual([printed, faults], [`dsh web: ${ADDRESS}\n`, []]);
  } catch (error) {
    await screenshot(page, "failure");
    console.error(printed, faults, await page.locator("body").ariaSnapshot());
    throw error;
  } finally {
    await browser.close();
  }
  process.exit();
}
