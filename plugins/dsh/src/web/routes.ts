/** The plugin's part of `dsh web`: its script in the page, and the routes behind the chip and the dock. */

import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";

import type { Gate } from "../../../shared/gate.ts";
import { type Act, CLIENT_ID, type EvidenceStatus, ROUTES, type State } from "../../api.ts";
import client from "../../build/client.txt";
import type { Context, Handler } from "../harness.ts";
import type { Program } from "../program.ts";
import { briefing } from "../sessions.ts";
import { noteConnections } from "./caller.ts";
import { guarded, readJson, Refused, sendJson } from "./http.ts";

const MAX_WATCHERS = 32;
const KEEP_ALIVE_MS = 15_000;

/** The harness finds a page's plugins only in npm packages, and `gatec install` writes one file. */
function withClient(html: string): string {
  const rev = createHash("sha256").update(client).digest("hex").slice(0, 12);
  const entry = JSON.stringify({ id: CLIENT_ID, url: `${ROUTES.client}?rev=${rev}`, rev });
  return html.replace("</head>", `<script>window.__DSH_BOOT__?.entries.push(${entry})</script></head>`);
}

const serveClient: Handler = (_, response) => {
  const factory = `(require) => { const module = { exports: {} };\n${client}\nreturn module.exports; }`;
  response.writeHead(200, { "content-type": "text/javascript; charset=utf-8", "cache-control": "no-cache" });
  response.end(`window.__ModuleLoader__.load({ id: "${CLIENT_ID}", factory: ${factory} });`);
};

function command(body: unknown): string[] {
  const act = (body ?? {}) as Act | { act?: undefined };
  switch (act.act) {
    case "evidence":
      if (typeof act.on !== "boolean") throw new Refused(400, "`on` must be true or false");
      return ["evidence", act.on ? "on" : "off"];
    case "now":
      return ["audit", "now", "--no-wait"];
    case "pause":
    case "resume":
      return ["audit", act.act];
    case "accept": {
      if (typeof act.auditId !== "string" || !/^\w[\w-]*$/.test(act.auditId)) throw new Refused(400, "`auditId` must name an audit");
      const edit = act.prompt === undefined ? [] : [`--prompt=${act.prompt}`];
      return ["audit", "accept", act.auditId, ...edit, ...(act.rollBack ? ["--roll-back"] : [])];
    }
    default:
      throw new Refused(400, "`act` must be evidence, now, pause, resume or accept");
  }
}

export function serveWeb(ctx: Context, gate: Gate, program: Program): void {
  const watchers = new Set<() => void>();

  /** By default the session that was opened last. */
  const sessionOf = ({ url = "" }: IncomingMessage): string => {
    const query = new URL(url, "http://host").searchParams;
    const id = query.get("session") ?? query.get("sessionId") ?? ctx.get("agents")?.roots().at(-1)?.id;
    if (!id) throw new Refused(400, "name a session with ?session=ID");
    return id;
  };
  const json = async (session: string, args: string[], statusOnError: number): Promise<string> => {
    const { kind, text } = await program.run(session, [...args, "--json", "--yes"]);
    if (kind === "error") throw new Refused(statusOnError, text);
    return text;
  };

  const state: Handler = async (request, response) => {
    const session = sessionOf(request);
    const agent = ctx.get("agents")?.get(session);
    const { features, isAudited = false } = (agent && (await briefing(gate, agent))) ?? {};
    const evidence = features?.evidence && (JSON.parse(await json(session, ["evidence", "status"], 500)) as EvidenceStatus);
    sendJson(response, JSON.stringify({ evidence, isAudited } satisfies State));
  };
  const act: Handler = async (request, response) => {
    sendJson(response, await json(sessionOf(request), command(await readJson(request)), 409));
  };
  const snapshot: Handler = async (request, response) => {
    sendJson(response, await json(sessionOf(request), ["audit", "status"], 404));
  };
  const watch: Handler = async (request, response) => {
    const session = sessionOf(request);
    await json(session, ["audit", "status"], 404);
    if (watchers.size >= MAX_WATCHERS) throw new Refused(429, `at most ${String(MAX_WATCHERS)} may watch at once`);
    if (request.socket.destroyed) return;
    response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store" });
    const send = (text: string) => response.writableEnded || response.write(`${text}\n\n`);
    const child = program.start(session, ["audit", "watch", "--json"], (now) => send(`data: ${JSON.stringify(now)}`));
    const timer = setInterval(() => send(":"), KEEP_ALIVE_MS);
    const stop = () => {
      watchers.delete(stop);
      clearInterval(timer);
      child.kill();
      response.end();
    };
    watchers.add(stop);
    for (const source of [response, child]) source.on("close", stop);
  };

  ctx.inject(["webServer"], (web) => {
    const trustedHosts = () => ctx.get("webRuntime")?.trustedHosts ?? [];
    const routes: [string, Handler][] = [
      [ROUTES.client, serveClient],
      [ROUTES.state, guarded("GET", trustedHosts, state)],
      [ROUTES.act, guarded("POST", trustedHosts, act)],
      [ROUTES.snapshot, guarded("GET", trustedHosts, snapshot)],
      [ROUTES.watch, guarded("GET", trustedHosts, watch)],
    ];
    web.effect(noteConnections);
    for (const [path, handler] of routes) web.effect(() => web.webServer.register({ kind: "exact", path, handler }));
    web.effect(() => web.webServer.tapIndex(withClient));
    web.effect(() => () => {
      for (const stop of watchers) stop();
    });
  });
}
