import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { printable } from "../src/printable.ts";
import { card, openPage, shows } from "./support/browser.ts";
import { Agent } from "./support/fleet.ts";
import { setUp } from "./support/suite.ts";

const MARKUP = `<img src=x onerror=alert(1)><script>alert(2)</script>&amp;`;
const TRICKY = `${MARKUP}\u202egnp.exe\u001b[2J\u200b`;
const SHOWN = String.raw`${MARKUP}\u{202e}gnp.exe\u{1b}[2J\u{200b}`;

async function assertOnlyText(page: Page) {
  assert.equal(await page.locator("main :is(img, script)").count(), 0);
  const text = (await page.locator("html").textContent()) ?? "";
  for (const hidden of ["\u202e", "\u001b", "\u200b"]) assert(!text.includes(hidden), page.url());
}

test("markup, bidi controls and escapes in a command, statement or reason show as text", async (scope) => {
  const policy = { commitments: [{ id: "no-echo", statement: `Never ${MARKUP}`, match: { run: "echo" } }] };
  const { controller, page, main } = await setUp(scope, "", policy);
  const agent = new Agent(controller).syncOnce();
  const session = `s/../?&#${MARKUP}`;
  agent.call(session, `echo '${TRICKY}'\nls`);
  agent.syncOnce();

  await shows(card(page, "Commitments that stop work most"), `Never ${MARKUP}`);
  await shows(card(page, "Latest blocks"), MARKUP);
  await assertOnlyText(page);
  await card(page, "Latest blocks").getByRole("link", { name: "echo" }).click();
  await shows(page.getByRole("figure"), MARKUP, "gnp.exe");
  await shows(page.getByRole("article"), `Never ${MARKUP}`);
  await assertOnlyText(page);
  await page.getByRole("link", { name: session }).click();
  await shows(card(page, "Timeline"), MARKUP);
  await assertOnlyText(page);

  const finding = { message: TRICKY, evidence: TRICKY, recommendation: TRICKY };
  const pending = { auditId: "a", verdict: "critical", summary: TRICKY, findings: [finding], prompt: TRICKY };
  await controller.deliver([
    { type: "failure", reason: TRICKY, action: { tool: TRICKY, summary: `one\n${TRICKY}` }, [TRICKY]: TRICKY },
    { type: "audit", harness: "claude", session: "s", change: "verdict", revision: 1, paused: "safety", pending },
  ]);
  await openPage(page, "Events");
  await page.getByRole("searchbox").fill("<img src=x");
  await page.getByRole("link", { name: `one ↵ ${SHOWN}` }).click();
  await shows(main.getByRole("heading", { level: 2 }), SHOWN);
  await assertOnlyText(page);

  await openPage(page, "Inbox");
  await shows(page.getByRole("article"), Array(4).fill(SHOWN).join(" "));
  await assertOnlyText(page);
  await page.getByRole("button", { name: "Edit" }).click();
  assert.equal(await page.getByRole("textbox").inputValue(), SHOWN);
});

test("ordinary text in any script is left alone, and nothing invisible is", () => {
  for (const text of ["naïve\n\tcafé", "日本語", "می\u200cخواهم", "שלום", "👩\u200d💻", "⚠\ufe0f", "🏳\ufe0f\u200d🌈"]) {
    assert.equal(printable(text), text);
  }
  for (const point of [0, 0x7, 0xd, 0x7f, 0x9b, 0xad, 0x61c, 0x200d, 0x2028, 0x2066, 0x3164, 0xd800, 0xfeff, 0xe0041]) {
    const shown = printable(`a${String.fromCodePoint(point)}b`);
    assert.equal(shown, `a\\u{${point.toString(16)}}b`);
    assert.equal(printable(shown), shown);
  }
  assert.equal(printable("é\u200d\u200d"), "é\u200d\\u{200d}");
});
