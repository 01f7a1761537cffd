// Built from the TypeScript sources by `npm run build` in plugins/. Do not edit.

// shared/gate.ts
import { spawn, spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
var TIMEOUT_MS = 3e4;
var MAX_IDLE_SERVERS = 4;
var NOT_OFFERED = "it asked for something that was not offered";
function messageOf(cause) {
  return cause instanceof Error ? cause.message : String(cause);
}
function letGo(child) {
  for (const handle of [child, child.stdin, child.stdout]) handle?.unref?.();
}
function denial(cause) {
  return { kind: "deny", reason: `gatec did not answer, so the call is denied: ${messageOf(cause)}. Run gatec doctor.` };
}
function encode(payload) {
  return JSON.stringify(payload, (_, value) => typeof value === "string" ? value.toWellFormed() : value) + "\n";
}
function decode(line) {
  try {
    const answer = JSON.parse(line);
    const stops = (answer.kind === "ask" || answer.kind === "deny") && typeof answer.reason === "string";
    const isKnown = stops || answer.kind === "pass" || answer.kind === "model" || answer.kind === "person";
    return isKnown ? answer : denial("its reply is not an answer");
  } catch {
    return denial("its reply is not JSON");
  }
}
var Server = class {
  ended = false;
  #child;
  #receive;
  constructor([program, ...args]) {
    const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
    this.#child = child;
    createInterface({ input: child.stdout }).on("line", (line) => this.#receive?.(decode(line)));
    for (const source of [child, child.stdin]) {
      source.on("error", (error) => {
        this.end(error);
      });
    }
    child.on("close", (status, signal) => {
      this.end(`it ended with ${String(signal ?? status)}`);
    });
    letGo(child);
  }
  send(line, { model, person }) {
    return new Promise((resolve) => {
      let waitsForPerson = false;
      const timer = setInterval(() => {
        if (!waitsForPerson) this.end("it took too long");
      }, TIMEOUT_MS);
      const write = (returned) => this.#child.stdin?.write(encode(returned));
      this.#receive = (reply) => {
        if (reply.kind === "model" && model) {
          void model(reply.request).then(write);
        } else if (reply.kind === "person" && person) {
          waitsForPerson = true;
          void person(reply.request).then((chosen) => {
            waitsForPerson = false;
            if (!this.ended) timer.refresh();
            write(chosen);
          });
        } else if ("request" in reply) {
          this.end(NOT_OFFERED);
        } else {
          clearInterval(timer);
          resolve(reply);
        }
      };
      this.#child.stdin?.write(line);
    });
  }
  end(cause) {
    this.ended = true;
    this.#child.kill("SIGKILL");
    this.#receive?.(denial(cause));
  }
};
var Gate = class {
  #command;
  #idle = [];
  #busy = /* @__PURE__ */ new Set();
  /** The latest of each session that has no answer yet. */
  #news = /* @__PURE__ */ new Map();
  constructor(command) {
    this.#command = command;
  }
  /** For what has happened: a session's news reaches the gate in order. Never rejects. */
  send(session, payload) {
    const answer = this.check(session, payload).finally(() => {
      if (this.#news.get(session) === answer) this.#news.delete(session);
    });
    this.#news.set(session, answer);
    return answer;
  }
  /** For a call or a question. One that waits holds up no other, since each has a server to itself. Never rejects. */
  async check(session, payload, relay = {}) {
    const earlier = this.#news.get(session);
    try {
      const line = encode(payload);
      await earlier;
      let server = this.#idle.pop();
      if (!server || server.ended) server = new Server(this.#command);
      this.#busy.add(server);
      const answer = await server.send(line, relay);
      this.#busy.delete(server);
      if (this.#idle.push(server) > MAX_IDLE_SERVERS) this.#idle.shift()?.end("it is not needed");
      return answer;
    } catch (error) {
      await earlier;
      return denial(error);
    }
  }
  /** For a caller that cannot wait: a process of its own answers. */
  sendNow(payload) {
    const [program, ...args] = this.#command;
    const run = spawnSync(program, args, { input: encode(payload), encoding: "utf8", timeout: TIMEOUT_MS });
    const reply = run.error ? denial(run.error) : decode(run.stdout);
    return "request" in reply ? denial(NOT_OFFERED) : reply;
  }
  close() {
    for (const server of [...this.#idle, ...this.#busy]) server.end("the plugin was unloaded");
  }
};
function news(atStart, standing = "") {
  return atStart?.replace(standing, "").trim() || void 0;
}

// opencode/src/index.ts
function replaceCopy(client, directory, hooks) {
  const key = Symbol.for(JSON.stringify([directory, ...GATEC_COMMAND.slice(1)]));
  const earlier = Reflect.get(client, key) ?? {};
  for (const name of Object.keys(earlier)) Reflect.deleteProperty(earlier, name);
  Reflect.set(client, key, hooks);
}
function Gatec({ directory, client }) {
  const gate = new Gate(GATEC_COMMAND);
  const sessions = /* @__PURE__ */ new Map();
  let mcpServers = [];
  const about = (id) => ({ directory, mcpServers, parent: sessions.get(id)?.parent });
  const send = (id, payload) => gate.send(id, { ...payload, ...about(id) });
  const note = (id, change) => Object.assign(sessions.get(id) ?? {}, change);
  const start = async (properties) => {
    if (sessions.has(properties.sessionID)) return;
    const session = { parent: properties.info?.parentID };
    sessions.set(properties.sessionID, session);
    const answer = await send(properties.sessionID, { type: "session.created", properties });
    if (answer.kind === "pass") session.greeting = answer.brief;
  };
  const stop = async (id, event) => {
    const session = sessions.get(id);
    if (session?.isInterrupted) return;
    const answer = await send(id, event);
    if (answer.kind !== "pass" || answer.sendBack === void 0 || session?.parent !== void 0) return;
    const parts = [{ type: "text", text: answer.sendBack, synthetic: true }];
    await client.session.promptAsync({ path: { id }, body: { ...session?.speaker, parts } });
  };
  const hooks = {
    config(config) {
      mcpServers = Object.keys(config.mcp ?? {});
      return Promise.resolve();
    },
    async event({ event }) {
      const id = event.properties.sessionID;
      if (event.type === "session.created") await start(event.properties);
      else if (event.type === "session.idle" && id !== void 0) await stop(id, event);
      else if (event.type === "session.error") note(id, { isInterrupted: true });
      else if (event.type === "session.deleted") await send(id, event);
    },
    async "chat.message"(input, { parts }) {
      await start({ sessionID: input.sessionID });
      note(input.sessionID, { speaker: { agent: input.agent, model: input.model }, isInterrupted: false });
      if (!parts.every((part) => part.synthetic)) await send(input.sessionID, { input, output: { parts } });
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const session = sessions.get(sessionID);
      if (!session) return;
      const answer = await send(sessionID, { type: "briefing", properties: { sessionID } });
      const brief = answer.kind === "pass" ? answer.brief : void 0;
      session.greeting = news(session.greeting, brief);
      system.push(...[brief, session.greeting].filter((text) => text !== void 0));
    },
    async "tool.execute.before"(input, { args }) {
      const answer = await gate.check(input.sessionID, { input, output: { args: args ?? {} }, ...about(input.sessionID) });
      if (answer.kind !== "pass") throw new Error(answer.reason);
      if (answer.notice === void 0) return;
      client.tui.showToast({ body: { title: "gatec", message: answer.notice, variant: "info" } }).catch(() => void 0);
    },
    async "tool.execute.after"(input, result) {
      if (!result) return;
      const { output, content, isError, metadata } = result;
      const answer = await send(input.sessionID, { input, output: { output, content, isError, metadata: { exit: metadata?.exit } } });
      if (answer.kind !== "pass" || answer.context === void 0) return;
      if (content) content.push({ type: "text", text: answer.context });
      else result.output = `${output ?? ""}

${answer.context}`;
    }
  };
  replaceCopy(client, directory, hooks);
  return Promise.resolve(hooks);
}
export {
  Gatec
};
