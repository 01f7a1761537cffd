/**
 * Who is behind a request. `dsh web` has no log-in, and tells the agent its address. So the connection's other end is
 * traced to its processes, and none of them may be the harness, descend from it, or have the environment of its shells.
 */

import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";

import { messageOf } from "../../../shared/gate.ts";
import { processes } from "./processes.ts";

const REQUEST_START = "http.server.request.start";
const FOR_PEOPLE = "This is for a person, and the request came from the agent's own process.";

const connection = new AsyncLocalStorage<Socket>();
const verdicts = new WeakMap<Socket, Promise<string | undefined>>();

/** Slash commands come through the harness's own route, which does not pass the request on. Returns what stops this. */
export function noteConnections(): () => void {
  const note = (started: unknown) => {
    connection.enterWith((started as { socket: Socket }).socket);
  };
  subscribe(REQUEST_START, note);
  return () => unsubscribe(REQUEST_START, note);
}

async function descendsFromHarness(pid: number): Promise<boolean> {
  return pid === process.pid || (pid > 1 && descendsFromHarness(await processes.parent(pid)));
}

async function trace({ localPort, remotePort }: Socket): Promise<string | undefined> {
  if (localPort === undefined || remotePort === undefined) throw new Error("the connection has closed");
  const mark = `DSH_WEB_URL=http://127.0.0.1:${String(localPort)}`;
  for (const pid of await processes.atOtherEnd(localPort, remotePort)) {
    if ((await descendsFromHarness(pid)) || (await processes.environment(pid)).includes(mark)) return FOR_PEOPLE;
  }
  return undefined;
}

/** Why the request must be refused, if it must. By default the one that is being served, if there is one. */
export async function refusal(socket = connection.getStore()): Promise<string | undefined> {
  if (!socket) return undefined;
  const verdict = verdicts.get(socket) ?? trace(socket);
  verdicts.set(socket, verdict);
  return verdict.catch((error: unknown) => {
    verdicts.delete(socket);
    return `gatec cannot tell who sent this (${messageOf(error)}). Run the gatec command in a terminal.`;
  });
}
