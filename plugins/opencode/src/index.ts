/** gatec for OpenCode, which stops a call when a plugin throws. `gatec install opencode` writes it into place. */

import { type Command, Gate, news } from "../../shared/gate.ts";

/** Set on the first line of the installed file. */
declare const GATEC_COMMAND: Command;

interface Input {
  sessionID: string;
}

/** A built-in tool's result has `output`, and an MCP tool's has `content`. */
interface Result {
  output?: string;
  content?: { type: string; text?: string }[];
  isError?: boolean;
  metadata?: { exit?: unknown };
}

interface Event {
  type: string;
  properties: { sessionID?: string; info?: { parentID?: string } };
}

/** Who spoke last in a session, and so who goes on. */
interface Speaker {
  agent?: string;
  model?: object;
}

interface Part {
  type: "text";
  text: string;
  synthetic: boolean;
}

interface Client {
  session: { promptAsync(request: { path: { id: string }; body: Speaker & { parts: Part[] } }): Promise<unknown> };
  tui: { showToast(request: { body: { title: string; message: string; variant: "info" } }): Promise<unknown> };
}

interface Session {
  parent?: string;
  speaker?: Speaker;
  /** A person or an error has ended the turn, so the agent must not be sent back. */
  isInterrupted?: boolean;
  /** What the gate said at the start. */
  greeting?: string;
}

/**
 * OpenCode loads both the user's copy of this file and the project's, and gives them one client. The later copy takes
 * over, so that a reload never leaves none. An administrator's has another configuration, and stays.
 */
function replaceCopy(client: Client, directory: string, hooks: object): void {
  const key = Symbol.for(JSON.stringify([directory, ...GATEC_COMMAND.slice(1)]));
  const earlier = (Reflect.get(client, key) as object | undefined) ?? {};
  for (const name of Object.keys(earlier)) Reflect.deleteProperty(earlier, name);
  Reflect.set(client, key, hooks);
}

export function Gatec({ directory, client }: { directory: string; client: Client }) {
  const gate = new Gate(GATEC_COMMAND);
  const sessions = new Map<string | undefined, Session>();
  let mcpServers: string[] = [];
  const about = (id?: string) => ({ directory, mcpServers, parent: sessions.get(id)?.parent });
  const send = (id: string | undefined, payload: object) => gate.send(id, { ...payload, ...about(id) });
  const note = (id: string | undefined, change: Session) => Object.assign(sessions.get(id) ?? {}, change);

  const start = async (properties: Event["properties"]) => {
    if (sessions.has(properties.sessionID)) return;
    const session: Session = { parent: properties.info?.parentID };
    sessions.set(properties.sessionID, session);
    const answer = await send(properties.sessionID, { type: "session.created", properties });
    if (answer.kind === "pass") session.greeting = answer.brief;
  };

  const stop = async (id: string, event: Event) => {
    const session = sessions.get(id);
    if (session?.isInterrupted) return;
    const answer = await send(id, event);
    // A subagent's parent has its result already.
    if (answer.kind !== "pass" || answer.sendBack === undefined || session?.parent !== undefined) return;
    const parts: Part[] = [{ type: "text", text: answer.sendBack, synthetic: true }];
    await client.session.promptAsync({ path: { id }, body: { ...session?.speaker, parts } });
  };

  const hooks = {
    config(config: { mcp?: object }) {
      mcpServers = Object.keys(config.mcp ?? {});
      return Promise.resolve();
    },
    async event({ event }: { event: Event }) {
      const id = event.properties.sessionID;
      if (event.type === "session.created") await start(event.properties);
      else if (event.type === "session.idle" && id !== undefined) await stop(id, event);
      else if (event.type === "session.error") note(id, { isInterrupted: true });
      else if (event.type === "session.deleted") await send(id, event);
    },
    async "chat.message"(input: Input & Speaker, { parts }: { parts: Partial<Part>[] }) {
      // A session that is continued was created in another run.
      await start({ sessionID: input.sessionID });
      note(input.sessionID, { speaker: { agent: input.agent, model: input.model }, isInterrupted: false });
      // Words that send the agent back are not the user's.
      if (!parts.every((part) => part.synthetic)) await send(input.sessionID, { input, output: { parts } });
    },
    async "experimental.chat.system.transform"({ sessionID }: Partial<Input>, { system }: { system: string[] }) {
      const session = sessions.get(sessionID);
      if (!session) return;
      const answer = await send(sessionID, { type: "briefing", properties: { sessionID } });
      const brief = answer.kind === "pass" ? answer.brief : undefined;
      session.greeting = news(session.greeting, brief);
      system.push(...[brief, session.greeting].filter((text) => text !== undefined));
    },
    async "tool.execute.before"(input: Input, { args }: { args: unknown }) {
      const answer = await gate.check(input.sessionID, { input, output: { args: args ?? {} }, ...about(input.sessionID) });
      if (answer.kind !== "pass") throw new Error(answer.reason);
      if (answer.notice === undefined) return;
      client.tui.showToast({ body: { title: "gatec", message: answer.notice, variant: "info" } }).catch(() => undefined);
    },
    async "tool.execute.after"(input: Input, result: Result | undefined) {
      if (!result) return;
      const { output, content, isError, metadata } = result;
      const answer = await send(input.sessionID, { input, output: { output, content, isError, metadata: { exit: metadata?.exit } } });
      if (answer.kind !== "pass" || answer.context === undefined) return;
      if (content) content.push({ type: "text", text: answer.context });
      else result.output = `${output ?? ""}\n\n${answer.context}`;
    },
  };
  replaceCopy(client, directory, hooks);
  return Promise.resolve(hooks);
}
