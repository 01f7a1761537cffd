/** What every route checks, since the harness's own checks cover only its own routes. */

import type { IncomingMessage, ServerResponse } from "node:http";

import { messageOf } from "../../../shared/gate.ts";
import type { Handler } from "../harness.ts";
import { refusal } from "./caller.ts";

const MAX_BODY_BYTES = 100_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export class Refused extends Error {
  readonly status: number;

  constructor(status: number, reason: string) {
    super(reason);
    this.status = status;
  }
}

export function sendJson(response: ServerResponse, json: string, status = 200): void {
  const headers = { "content-type": "application/json", "cache-control": "no-store", "x-content-type-options": "nosniff" };
  response.writeHead(status, headers).end(json);
}

export async function readJson(request: IncomingMessage): Promise<unknown> {
  if (!(Number(request.headers["content-length"]) <= MAX_BODY_BYTES)) {
    throw new Refused(413, `the body must state its length, of at most ${String(MAX_BODY_BYTES)} bytes`);
  }
  try {
    return JSON.parse(Buffer.concat(await request.toArray()).toString());
  } catch {
    throw new Refused(400, "the body is not JSON");
  }
}

/** Another site must not reach a route through the person's browser, by name or by rebinding its own. */
function isFromOwnPage({ method, headers }: IncomingMessage, trustedHosts: string[]): boolean {
  const own = URL.parse(`http://${headers.host ?? ""}`);
  if (!own || !(LOOPBACK.test(own.hostname) || trustedHosts.some((host) => [own.host, own.hostname].includes(host.toLowerCase())))) {
    return false;
  }
  if (headers.origin !== undefined) return URL.parse(headers.origin)?.host === own.host;
  return method === "GET" && headers["sec-fetch-site"] !== "cross-site";
}

export function guarded(method: "GET" | "POST", trustedHosts: () => string[], handler: Handler): Handler {
  return async (request, response) => {
    try {
      if (request.method !== method) throw new Refused(405, `this route takes only ${method}`);
      const refused = await refusal(request.socket);
      if (refused !== undefined) throw new Refused(403, refused);
      if (!isFromOwnPage(request, trustedHosts())) throw new Refused(403, "the request is not from this harness's page");
      await handler(request, response);
    } catch (error) {
      sendJson(response, JSON.stringify({ error: messageOf(error) }), error instanceof Refused ? error.status : 500);
    }
  };
}
