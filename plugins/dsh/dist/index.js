// Built from the TypeScript sources by `npm run build` in plugins/. Do not edit.

// dsh/src/index.ts
import { appendFileSync } from "node:fs";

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
    return new Promise((resolve3) => {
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
          resolve3(reply);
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
  constructor(command2) {
    this.#command = command2;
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

// dsh/src/web/caller.ts
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe, unsubscribe } from "node:diagnostics_channel";

// dsh/src/web/processes.ts
import { execFile } from "node:child_process";
import { readdir, readFile, readlink } from "node:fs/promises";
import { promisify } from "node:util";
var CLOSED = "the connection has closed";
async function otherEnds(ownPort, otherPort) {
  const tables = await Promise.all([readFile("/proc/net/tcp", "utf8"), readFile("/proc/net/tcp6", "utf8").catch(() => "")]);
  const rows = tables.flatMap((table) => table.split("\n")).map((row) => row.trim().split(/\s+/));
  const port = (address = "") => parseInt(address.split(":")[1] ?? "", 16);
  const between = (from, to) => rows.filter((row) => port(row[1]) === from && port(row[2]) === to);
  const isEstablished = (row) => row[3] === "01";
  const others = between(otherPort, ownPort);
  if (!between(ownPort, otherPort).some(isEstablished) || !others.every(isEstablished)) throw new Error(CLOSED);
  return others.map((row) => `socket:[${row[9] ?? ""}]`);
}
var linux = {
  async atOtherEnd(ownPort, otherPort) {
    const sockets = await otherEnds(ownPort, otherPort);
    const holders = [];
    for (const pid of (await readdir("/proc")).filter((name2) => /^\d+$/.test(name2))) {
      const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
      const files = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => "")));
      if (files.some((file) => sockets.includes(file))) holders.push(Number(pid));
    }
    await otherEnds(ownPort, otherPort);
    return holders;
  },
  async parent(pid) {
    const status = await readFile(`/proc/${String(pid)}/status`, "utf8");
    return Number(/^PPid:\s*(\d+)$/m.exec(status)?.[1]);
  },
  async environment(pid) {
    return (await readFile(`/proc/${String(pid)}/environ`, "utf8")).split("\0");
  }
};
async function output(program, ...args) {
  return (await promisify(execFile)(program, args, { timeout: 1e4 })).stdout;
}
var macos = {
  async atOtherEnd(ownPort, otherPort) {
    const listing = await output("/usr/sbin/lsof", "-nP", "-Fpn", `-iTCP:${String(otherPort)}`, "-sTCP:ESTABLISHED");
    const otherEnd = new RegExp(`^n.*:${String(otherPort)}->.*:${String(ownPort)}$`, "m");
    return listing.split(/^p/m).flatMap((entry) => otherEnd.test(entry) ? [parseInt(entry)] : []);
  },
  async parent(pid) {
    return Number(await output("/bin/ps", "-o", "ppid=", "-p", String(pid)));
  },
  async environment(pid) {
    return (await output("/bin/ps", "-Eww", "-o", "command=", "-p", String(pid))).split(/\s+/);
  }
};
var processes = process.platform === "linux" ? linux : macos;

// dsh/src/web/caller.ts
var REQUEST_START = "http.server.request.start";
var FOR_PEOPLE = "This is for a person, and the request came from the agent's own process.";
var connection = new AsyncLocalStorage();
var verdicts = /* @__PURE__ */ new WeakMap();
function noteConnections() {
  const note = (started) => {
    connection.enterWith(started.socket);
  };
  subscribe(REQUEST_START, note);
  return () => unsubscribe(REQUEST_START, note);
}
async function descendsFromHarness(pid) {
  return pid === process.pid || pid > 1 && descendsFromHarness(await processes.parent(pid));
}
async function trace({ localPort, remotePort }) {
  if (localPort === void 0 || remotePort === void 0) throw new Error("the connection has closed");
  const mark = `DSH_WEB_URL=http://127.0.0.1:${String(localPort)}`;
  for (const pid of await processes.atOtherEnd(localPort, remotePort)) {
    if (await descendsFromHarness(pid) || (await processes.environment(pid)).includes(mark)) return FOR_PEOPLE;
  }
  return void 0;
}
async function refusal(socket = connection.getStore()) {
  if (!socket) return void 0;
  const verdict = verdicts.get(socket) ?? trace(socket);
  verdicts.set(socket, verdict);
  return verdict.catch((error) => {
    verdicts.delete(socket);
    return `gatec cannot tell who sent this (${messageOf(error)}). Run the gatec command in a terminal.`;
  });
}

// dsh/src/commands.ts
var COMMANDS = [
  {
    name: "evidence-gate",
    program: "evidence",
    description: "Switch the evidence gate for this session, or show its ledger",
    verbs: ["status", "on", "off", "report"],
    hint: "on|off|status|report"
  },
  {
    name: "checkpoint",
    program: "checkpoint",
    description: "List this session's checkpoints, or go back to one",
    verbs: ["list", "restore"],
    hint: "list|restore [checkpoint]"
  },
  {
    name: "audit",
    program: "audit",
    description: "Show the reviewer's verdicts, and accept, pause or resume",
    verbs: ["status", "now", "history", "accept", "pause", "resume"],
    hint: "status|now|history|accept [id]|pause|resume"
  }
];
function addCommands(ctx, program) {
  ctx.inject(["commands"], ({ commands }) => {
    for (const { name: name2, program: subcommand, description, verbs, hint } of COMMANDS) {
      try {
        commands.register({
          name: name2,
          description,
          input: { hint },
          async handler({ agent, rawInput, signal }) {
            const refused = await refusal();
            if (refused !== void 0) return { kind: "error", text: refused };
            const [verb = verbs[0] ?? "", ...rest] = rawInput.match(/\S+/g) ?? [];
            if (!verbs.includes(verb)) return { kind: "error", text: `Usage: /${name2} ${hint}` };
            return program.run(agent.id, [subcommand, verb, "--yes", ...rest], { cwd: agent.session.header.cwd, signal });
          }
        });
      } catch (error) {
        console.error(`error: gatec cannot add /${name2}; remove the plugin that has it (${messageOf(error)})`);
      }
    }
  });
}

// dsh/src/config.ts
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
var MAX_JUDGE_MS = 25e3;
function gateCommand({ program = "gatec", commitmentsFile }) {
  const settings = join(process.env.XDG_CONFIG_HOME ?? join(homedir(), ".config"), "gatec/config.json");
  const found = [program, "serve", "dsh", ...existsSync(settings) ? ["--config", settings] : []];
  const policy = commitmentsFile ?? ["COMMITMENTS.yaml"].find((file) => existsSync(file));
  const command2 = typeof GATEC_COMMAND === "undefined" ? found : GATEC_COMMAND;
  return policy === void 0 ? command2 : [...command2, "--commitments", resolve(policy)];
}
function serviceData({ judge, judgeTimeoutMs }, agent) {
  const { provider = agent?.options?.provider, model = agent?.options?.model, maxTokens } = judge ?? {};
  const timeoutMs = judgeTimeoutMs && Math.min(judgeTimeoutMs, MAX_JUDGE_MS);
  return { service: { isJudge: Boolean(judge), provider, model, maxTokens, timeoutMs } };
}

// dsh/src/contradictions.ts
import { createHash } from "node:crypto";
function contradictions({ action, events = [] }) {
  if (!action) return [];
  const { command: command2, kind, paths, summary, tool } = action;
  const digest = createHash("sha256").update(JSON.stringify({ command: command2, kind, paths, summary, tool })).digest("hex");
  return events.filter((event) => event.type === "contradiction").map(({ time, commitmentId, statement, tier, outcome, mode, rationale, judged }) => ({
    at: time,
    commitmentId,
    statement,
    action: { tool, kind, summary, digest },
    tier,
    outcome: outcome === "allow" ? "allow-open" : outcome,
    mode,
    rationale,
    judged
  }));
}

// dsh/src/payloads.ts
import { randomUUID } from "node:crypto";
function agentData(agent) {
  if (!agent) return void 0;
  const { cwd, parentSession, origin } = agent.session.header;
  return { id: agent.id, session: { header: { cwd, parentSession, origin } } };
}
function callData(exec) {
  return { exec: { callId: exec.callId, name: exec.name, arguments: exec.arguments, agent: agentData(exec.agent) } };
}
function message(text) {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source: { kind: "plugin", plugin: "gatec" } };
}
function lastWords({ session }) {
  const content = session.events.findLast(({ type }) => type === "assistant/message")?.data.message?.content;
  return content?.flatMap(({ type, text }) => type === "text" ? [text] : []).join("\n");
}

// dsh/src/model.ts
async function complete(models, question, signal) {
  const { provider, model, system, user, maxTokens, takesTemperature } = question;
  const effort = question.effort ?? "off";
  const { reasoning } = await models.resolveModelInfo(provider, model, signal);
  const chunks = models.stream({
    provider,
    model,
    system,
    messages: [message(user)],
    maxTokens,
    signal,
    ...takesTemperature && { temperature: 0 },
    ...reasoning?.efforts.some(({ id }) => id === effort) && { reasoningEffort: effort }
  });
  const reply = { outcome: "reply", text: "", isCut: false };
  for await (const chunk of chunks) {
    if (chunk.type === "text-delta") reply.text += chunk.text;
    if (chunk.type === "usage") {
      const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = chunk.usage;
      Object.assign(reply, { inputTokens: inputTokens + cacheReadTokens + cacheWriteTokens, outputTokens });
    }
    if (chunk.type === "finish") {
      const { kind, failure } = chunk.reason;
      if (failure) return { outcome: "failure", message: failure.message, status: failure.status, retryAfterMs: failure.providerRetryAfterMs };
      reply.isCut = kind === "max-tokens";
    }
  }
  return reply;
}
function ask(models, question) {
  const failure = (error) => ({ outcome: "failure", message: messageOf(error) });
  if (!models) return Promise.resolve(failure("the harness has no model service"));
  const signal = AbortSignal.timeout(question.timeoutMs);
  return new Promise((resolve3) => {
    signal.addEventListener("abort", () => {
      resolve3({ outcome: "late" });
    });
    void complete(models, question, signal).catch(failure).then(resolve3);
  });
}

// dsh/src/program.ts
import { execFile as execFile2, spawn as spawn2 } from "node:child_process";
import { resolve as resolve2 } from "node:path";
import { createInterface as createInterface2 } from "node:readline";
var MAX_OUTPUT_BYTES = 64 << 20;
var Program = class {
  #path;
  /** Names the configuration that the gate runs with. */
  config;
  constructor([path, ...args]) {
    const at = args.indexOf("--config");
    this.#path = path.includes("/") ? resolve2(path) : path;
    this.config = at < 0 ? [] : args.slice(at, at + 2);
  }
  /** Never rejects. */
  run(session, args, within = {}) {
    return new Promise((resolve3) => {
      const options = { ...within, maxBuffer: MAX_OUTPUT_BYTES };
      execFile2(this.#path, [...args, `--session=${session}`], options, (error, output2, errors) => {
        const text = error ? errors.replace(/^error: /, "") || output2 || error.message : output2 || errors;
        resolve3({ kind: error ? "error" : "success", text: text.trimEnd() });
      }).stdin?.end();
    }).catch(() => ({ kind: "error", text: "gatec cannot be started with that text" }));
  }
  /** For a command that prints a line of JSON at a time. Its failure shows only as `close`. */
  start(session, args, hear) {
    const child = spawn2(this.#path, [...args, `--session=${session}`], { stdio: ["pipe", "pipe", "ignore"] });
    for (const source of [child, child.stdin]) source.on("error", () => void 0);
    createInterface2({ input: child.stdout }).on("line", (line) => {
      try {
        hear(JSON.parse(line));
      } catch {
        child.kill();
      }
    });
    letGo(child);
    return child;
  }
};

// dsh/src/audit.ts
import { once } from "node:events";
var LINGER_MS = 4e5;
var Companion = class {
  #ctx;
  #program;
  #agent;
  #relay;
  #watch;
  #last;
  constructor(ctx, program, agent) {
    [this.#ctx, this.#program, this.#agent] = [ctx, program, agent];
  }
  /** Starts what is not running. A relay that has ended well was not needed. */
  keepUp() {
    const hasFailed = (child) => child.signalCode !== null || Boolean(child.exitCode);
    if (!this.#relay || hasFailed(this.#relay)) this.#relay = this.#startRelay();
    if (!this.#watch || hasFailed(this.#watch)) {
      this.#watch = this.#program.start(this.#agent.id, ["audit", "watch", "--json"], (snapshot) => {
        this.#follow(snapshot);
      });
    }
  }
  /** Whether the reviewer is the harness's model service. */
  get isLending() {
    return this.#relay?.exitCode === null && this.#relay.signalCode === null;
  }
  #startRelay() {
    const models = this.#ctx.get("llm");
    const relay = this.#program.start(this.#agent.id, ["audit", "work", "--relay"], (line) => {
      const { request: request2 } = line;
      const { provider = "", model = "" } = this.#agent.options ?? {};
      const question = { ...request2, provider: request2.provider ?? provider, model: request2.model ?? model };
      void ask(models, question).then((returned) => relay.stdin.write(encode(returned)));
    });
    return relay;
  }
  /** Wherever the decision was made. What was decided reaches the agent only through the gate. */
  #follow(now) {
    const before = this.#last;
    this.#last = now;
    const isQueued = (snapshot) => snapshot.remediation?.phase === "queued";
    const isResumed = !now.paused && (before?.paused === "manual" || before?.paused === "failures");
    const isReleased = isResumed || before && isQueued(now) && !isQueued(before);
    if (isReleased && this.#agent.status === "idle") this.#agent.steer(message("Continue."));
  }
  /** For a harness that is closing. With no relay, the last audit waits until the session is opened again. */
  stopLending() {
    this.#relay?.kill("SIGKILL");
    this.#relay = void 0;
  }
  /** Call it once the gate knows that the session has ended. It waits for the last audit. */
  async end() {
    this.#watch?.kill();
    const relay = this.#relay;
    if (!relay || !this.isLending) return;
    const timer = setTimeout(() => relay.kill(), LINGER_MS);
    await once(relay, "close").catch(() => void 0);
    clearTimeout(timer);
  }
};

// dsh/src/tools.ts
var LIST_TIMEOUT_MS = 3e4;
var CALL_TIMEOUT_MS = 6e5;
var CLIENT = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "dsh-gatec", version: "1" } };
function request(program, session, method, params, timeoutMs) {
  return new Promise((resolve3, reject) => {
    const send = (message2) => server.stdin.write(encode({ jsonrpc: "2.0", ...message2 }));
    const server = program.start(session, ["mcp", ...program.config], (line) => {
      const { id, result, error } = line;
      if (error) {
        reject(new Error(error.message));
        server.stdin.end();
      } else if (id === "hello") {
        send({ method: "notifications/initialized" });
        send({ id: "request", method, params });
      } else if (id === "request") {
        resolve3(result);
        server.stdin.end();
      }
    });
    const timer = setTimeout(() => server.kill(), timeoutMs);
    server.on("close", () => {
      clearTimeout(timer);
      reject(new Error("gatec mcp did not answer. Run gatec doctor."));
    });
    send({ id: "hello", method: "initialize", params: CLIENT });
  });
}
async function registerTools(program, agent, names) {
  const registry = agent.ctx.get("tools");
  if (!registry || names.length === 0) return [];
  const { tools } = await request(program, agent.id, "tools/list", {}, LIST_TIMEOUT_MS);
  const wanted = tools.filter(({ name: name2 }) => names.includes(name2));
  return wanted.map(
    ({ name: name2, description, inputSchema }) => registry.register({
      name: name2,
      description,
      parameters: inputSchema,
      // The harness takes only part of JSON Schema for an output.
      output: { schema: { type: "object" }, render: (_, value) => [{ type: "text", text: JSON.stringify(value) }] },
      // A commit or a restore is not cancelled half way.
      async execute(args, exec) {
        const params = { name: name2, arguments: args };
        const result = await request(program, (exec.agent ?? agent).id, "tools/call", params, CALL_TIMEOUT_MS);
        if (result.isError) throw new Error(result.content.map(({ text }) => text).join("\n"));
        return result.structuredContent;
      }
    })
  );
}

// dsh/src/sessions.ts
var SECTION_ORDER = 150;
async function briefing(gate, agent) {
  const answer = await gate.check(agent.id, { agent: agentData(agent), briefing: true });
  return answer.kind === "pass" ? answer : void 0;
}
var Session = class {
  brief = "";
  /** What the gate said at the start, until the model has heard it. */
  greeting;
  companion;
  /** The briefing for which the tools were registered. */
  #equippedFor = JSON.stringify([[], ""]);
  #removers = [];
  #program;
  #agent;
  constructor(ctx, program, agent) {
    [this.#program, this.#agent, this.companion] = [program, agent, new Companion(ctx, program, agent)];
  }
  /** Returns whether the prompt or the tools have changed. */
  async follow({ isAudited, brief = "", tools = [] }) {
    const greeting = news(this.greeting, brief);
    this.greeting = void 0;
    if (greeting !== void 0) this.#agent.inject(message(greeting));
    this.accompany({ isAudited });
    const wanted = JSON.stringify([tools, brief]);
    if (wanted === this.#equippedFor) return false;
    [this.#equippedFor, this.brief] = [wanted, brief];
    this.removeTools();
    try {
      this.#removers = await registerTools(this.#program, this.#agent, tools);
    } catch (error) {
      console.error(`error: gatec cannot offer its tools: ${messageOf(error)}`);
    }
    return true;
  }
  accompany({ isAudited } = {}) {
    if (isAudited && this.#agent.session.header.origin !== "subagent") this.companion.keepUp();
  }
  removeTools() {
    for (const remove of this.#removers.splice(0)) remove();
  }
};
function followSessions(ctx, gate, program, config, admitted) {
  const open = /* @__PURE__ */ new Map();
  const ending = /* @__PURE__ */ new Set();
  let isUnloading = false;
  const begin = (agent, source) => {
    const session = new Session(ctx, program, agent);
    open.set(agent, session);
    void gate.send(agent.id, { agent: agentData(agent), source }).then(async (answer) => {
      if (answer.kind === "pass") session.greeting = answer.brief;
      const trouble = answer.kind === "pass" ? answer.notice : answer.reason;
      if (trouble !== void 0) console.error(`error: ${trouble}`);
      const now = source === "startup" ? void 0 : await briefing(gate, agent);
      if (open.has(agent)) session.accompany(now);
    });
    return session;
  };
  const end = (agent) => {
    const session = open.get(agent);
    if (!session) return;
    open.delete(agent);
    session.removeTools();
    if (isUnloading || !ctx.get("llm")) session.companion.stopLending();
    gate.sendNow({ agent: agentData(agent), disposed: true });
    const ended = session.companion.end().finally(() => ending.delete(ended));
    ending.add(ended);
  };
  const tell = async (agent, payload) => {
    const answer = await gate.send(agent?.id, payload);
    if (answer.kind !== "pass") return false;
    if (answer.context !== void 0) agent?.inject(message(answer.context));
    if (answer.sendBack !== void 0) agent?.steer(message(answer.sendBack));
    return answer.sendBack !== void 0;
  };
  ctx.on("agent/session-start", ({ agent, source }) => {
    if (!open.has(agent)) begin(agent, source);
  });
  ctx.inject(["systemPrompt"], (scope) => {
    scope.systemPrompt.variable("gatec", ({ agent }) => (agent && open.get(agent)?.brief) ?? "");
    scope.systemPrompt.section({ name: "gatec", order: SECTION_ORDER, text: "{{gatec}}" });
    scope.on("system-prompt/assemble", async (_, context, next) => {
      const { agent } = context;
      if (!agent) return next();
      const session = open.get(agent) ?? begin(agent, "resume");
      const now = await briefing(gate, agent);
      return now && await session.follow(now) ? scope.systemPrompt.assemble(context) : next();
    });
  });
  ctx.on("agent/pre-step", async ({ agent, messages }, next) => {
    const said = messages.map(({ source, content }) => ({ source, content }));
    await tell(agent, { agent: agentData(agent), messages: said, ...serviceData(config, agent) });
    return next();
  });
  ctx.on("tools/result", (exec, { isError, content, value }) => {
    if (!admitted.has(exec) && !exec.name.startsWith("git_")) return;
    void tell(exec.agent, { ...callData(exec), result: { isError, content, value: { exitCode: value?.exitCode } } });
  });
  ctx.on("agent/turn-stopping", async ({ agent, turn }) => {
    const goesOn = await tell(agent, { agent: agentData(agent), turn, statement: lastWords(agent) });
    const isLast = !goesOn && !ctx.get("webServer") && agent.session.header.origin !== "subagent";
    if (isLast && open.get(agent)?.companion.isLending) {
      end(agent);
      await Promise.all(ending);
    }
  });
  ctx.on("agent/disposed", ({ agent }) => {
    end(agent);
  });
  ctx.effect(() => () => {
    isUnloading = true;
    [...open.keys()].forEach(end);
    gate.close();
    return Promise.all(ending);
  });
}

// dsh/src/skills.ts
async function skillsData(ctx, { name: name2, agent, signal }) {
  if (name2 !== "skill") return {};
  const lookup = { cwd: agent?.session.header.cwd, signal, scope: agent };
  const all = await ctx.get("skills")?.list(lookup) ?? [];
  return { skills: all.filter((skill) => skill.invocation.modelInvocable).map(({ name: name3, description }) => ({ name: name3, description })) };
}
var Chooser = class {
  #ctx;
  /** The last question in each conversation. */
  #queues = /* @__PURE__ */ new WeakMap();
  constructor(ctx) {
    this.#ctx = ctx;
  }
  /** A conversation shows one question at a time, and the time of each runs only while it shows. Never rejects. */
  ask({ agent, signal }, choice) {
    if (!agent) return Promise.resolve({ outcome: "nobody" });
    const root = this.#root(agent);
    const chosen = Promise.resolve(this.#queues.get(root)).then(() => this.#show(root, choice, signal));
    this.#queues.set(root, chosen);
    return chosen;
  }
  /** A subagent has no person of its own. */
  #root(agent) {
    const { origin, parentSession } = agent.session.header;
    const parent = origin === "subagent" && parentSession !== void 0 && this.#ctx.get("agents")?.get(parentSession);
    return parent ? this.#root(parent) : agent;
  }
  async #show(agent, { timeoutMs, ...question }, cancelled) {
    const late = AbortSignal.timeout(timeoutMs);
    try {
      const signal = AbortSignal.any([late, cancelled]);
      const reply = await this.#ctx.get("userQuestions")?.ask({ agent, signal, questions: [{ id: "skill", ...question }] });
      if (!reply) return { outcome: "nobody" };
      const [answer] = reply.answers;
      return { outcome: "answer", text: answer?.custom ?? answer?.selected[0] ?? "" };
    } catch (error) {
      if (error.code === "ASK_CANCELLED") return { outcome: "answer", text: "" };
      return { outcome: late.aborted ? "late" : "nobody" };
    }
  }
};

// dsh/src/web/routes.ts
import { createHash as createHash2 } from "node:crypto";

// dsh/api.ts
var ROUTES = {
  client: "/gatec/client.js",
  state: "/api/gatec/state",
  act: "/api/gatec/act",
  snapshot: "/api/audit/snapshot",
  watch: "/api/audit/watch"
};
var CLIENT_ID = "dsh-gatec";

// dsh/build/client.txt
var client_default = '"use strict";\nvar __defProp = Object.defineProperty;\nvar __getOwnPropDesc = Object.getOwnPropertyDescriptor;\nvar __getOwnPropNames = Object.getOwnPropertyNames;\nvar __hasOwnProp = Object.prototype.hasOwnProperty;\nvar __export = (target, all) => {\n  for (var name in all)\n    __defProp(target, name, { get: all[name], enumerable: true });\n};\nvar __copyProps = (to, from, except, \
desc) => {\n  if (from && typeof from === "object" || typeof from === "function") {\n    for (let key of __getOwnPropNames(from))\n      if (!__hasOwnProp.call(to, key) && key !== except)\n        __defProp(to, key, { get: () => from[key], enumerable: !(desc = __getOwnPropDesc(from, key)) || desc.enumerable });\n  }\n  return to;\n};\nvar __toCommonJS = (mod) => __copyProps(__defProp({}, "__esModule", { v\
alue: true }), mod);\n\n// dsh/client/index.tsx\nvar index_exports = {};\n__export(index_exports, {\n  apply: () => apply,\n  inject: () => inject\n});\nmodule.exports = __toCommonJS(index_exports);\n\n// dsh/client/host.ts\nvar import_react = require("react");\n\n// dsh/api.ts\nvar ROUTES = {\n  client: "/gatec/client.js",\n  state: "/api/gatec/state",\n  act: "/api/gatec/act",\n  snapshot: "/api/audit/snapshot",\n\
  watch: "/api/audit/watch"\n};\n\n// dsh/client/host.ts\nvar POLL_MS = 2e3;\nvar changes = new EventTarget();\nfunction address(route, session) {\n  return `${route}?session=${encodeURIComponent(session)}`;\n}\nasync function call(url, options) {\n  const response = await fetch(url, options);\n  const body = await response.json();\n  if (!response.ok) throw new Error(body.error);\n  return body;\n}\nfunction us\
eGateState(session) {\n  const [state, setState] = (0, import_react.useState)();\n  (0, import_react.useEffect)(() => {\n    const closed = new AbortController();\n    const { signal } = closed;\n    let [asked, shown] = [0, 0];\n    const refresh = () => {\n      if (document.hidden) return;\n      const turn = ++asked;\n      const show = (now) => {\n        if (turn < shown) return;\n        shown = turn;\
\n        setState(now);\n      };\n      call(address(ROUTES.state, session), { signal }).then(show, () => void 0);\n    };\n    refresh();\n    const timer = setInterval(refresh, POLL_MS);\n    changes.addEventListener("change", refresh, { signal });\n    return () => {\n      clearInterval(timer);\n      closed.abort();\n    };\n  }, [session]);\n  return state;\n}\nfunction useSnapshot(session) {\n  const [sn\
apshot, setSnapshot] = (0, import_react.useState)();\n  const [isLive, setLive] = (0, import_react.useState)(true);\n  (0, import_react.useEffect)(() => {\n    let stream;\n    const keepUp = () => {\n      if (document.hidden) {\n        stream?.close();\n      } else if (!stream || stream.readyState === EventSource.CLOSED) {\n        stream = new EventSource(address(ROUTES.watch, session));\n        stre\
am.onmessage = ({ data }) => {\n          setSnapshot(JSON.parse(data));\n          setLive(true);\n        };\n        stream.onerror = () => {\n          setLive(false);\n        };\n      }\n    };\n    keepUp();\n    const timer = setInterval(keepUp, POLL_MS);\n    return () => {\n      clearInterval(timer);\n      stream?.close();\n    };\n  }, [session]);\n  return { snapshot, isLive };\n}\nfunction useActs(s\
ession) {\n  const [isBusy, setBusy] = (0, import_react.useState)(false);\n  const [error, setError] = (0, import_react.useState)();\n  const send = (act) => {\n    setBusy(true);\n    setError(void 0);\n    const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(act) };\n    void call(address(ROUTES.act, session), options).catch((failure) => {\n      setErr\
or(failure.message);\n    }).finally(() => {\n      setBusy(false);\n      changes.dispatchEvent(new Event("change"));\n    });\n  };\n  return { send, isBusy, error };\n}\n\n// dsh/client/chip.tsx\nvar import_jsx_runtime = require("react/jsx-runtime");\nfunction Chip({ session }) {\n  const evidence = useGateState(session)?.evidence;\n  const { send, isBusy, error } = useActs(session);\n  if (!evidence) return\
 null;\n  const { enabled, required, ledger } = evidence;\n  const counts = ["verified", "referenced", "unverified"].map((name) => `${String(ledger[name])} ${name}`);\n  const use = required ? "The policy requires it." : `Click to switch it ${enabled ? "off" : "on"} for this session.`;\n  return /* @__PURE__ */ (0, import_jsx_runtime.jsxs)(import_jsx_runtime.Fragment, { children: [\n    /* @__PURE__ */\
 (0, import_jsx_runtime.jsxs)(\n      "button",\n      {\n        type: "button",\n        className: "gatec-chip",\n        role: "switch",\n        "aria-label": "Evidence gate",\n        "aria-checked": enabled,\n        title: `Evidence gate: ${counts.join(", ")}. ${use}`,\n        disabled: required || isBusy,\n        onClick: () => {\n          send({ act: "evidence", on: !enabled });\n        },\n     \
   children: [\n          /* @__PURE__ */ (0, import_jsx_runtime.jsxs)("svg", { viewBox: "0 0 16 16", width: "14", height: "14", "aria-hidden": "true", children: [\n            /* @__PURE__ */ (0, import_jsx_runtime.jsx)("path", { d: "M8 1.5 2.75 3.5v4c0 3.2 2.1 5.6 5.25 7 3.15-1.4 5.25-3.8 5.25-7v-4z" }),\n            enabled && /* @__PURE__ */ (0, import_jsx_runtime.jsx)("path", { d: "m5.6 7.9 1.7 \
1.7 3.1-3.3" })\n          ] }),\n          "Evidence ",\n          enabled ? "on" : "off"\n        ]\n      }\n    ),\n    error !== void 0 && /* @__PURE__ */ (0, import_jsx_runtime.jsx)("span", { className: "gatec-error", role: "alert", children: error })\n  ] });\n}\n\n// dsh/client/dock.tsx\nvar import_react2 = require("react");\nvar import_jsx_runtime2 = require("react/jsx-runtime");\nvar PAUSES = {\n  safe\
ty: "Paused by a critical verdict",\n  failures: "Paused: the reviewer keeps failing",\n  manual: "Paused",\n  remediation: "Paused for a remediation"\n};\nfunction standing({ paused, pending, running, remediation }) {\n  const phase = remediation && remediation.phase !== "completed" && `remediation ${remediation.phase.replace("-", " ")}`;\n  const usual = running ? "Reviewing" : pending ? "A remediation\
 is proposed" : "Watching";\n  return [paused ? PAUSES[paused] : usual, phase].filter(Boolean).join(" \\xB7 ");\n}\nfunction Action({ label, act, send, isBusy }) {\n  const onClick = () => {\n    send(act);\n  };\n  return /* @__PURE__ */ (0, import_jsx_runtime2.jsx)("button", { type: "button", className: act.act === "accept" ? "gatec-main" : void 0, disabled: isBusy, onClick, children: label });\n}\nfuncti\
on Proposal({ pending, ...controls }) {\n  const [draft, setDraft] = (0, import_react2.useState)();\n  const [rollBack, setRollBack] = (0, import_react2.useState)(false);\n  const { auditId, findings, prompt, checkpoint } = pending;\n  return /* @__PURE__ */ (0, import_jsx_runtime2.jsxs)(import_jsx_runtime2.Fragment, { children: [\n    /* @__PURE__ */ (0, import_jsx_runtime2.jsxs)("div", { className: "\
gatec-details", children: [\n      /* @__PURE__ */ (0, import_jsx_runtime2.jsx)("ul", { children: findings.map(({ message, evidence }, at) => /* @__PURE__ */ (0, import_jsx_runtime2.jsxs)("li", { children: [\n        message,\n        " ",\n        /* @__PURE__ */ (0, import_jsx_runtime2.jsx)("span", { className: "gatec-faint", children: evidence })\n      ] }, at)) }),\n      draft === void 0 && /* @__\
PURE__ */ (0, import_jsx_runtime2.jsx)("blockquote", { children: prompt })\n    ] }),\n    draft !== void 0 && /* @__PURE__ */ (0, import_jsx_runtime2.jsx)(\n      "textarea",\n      {\n        "aria-label": "Remediation",\n        autoFocus: true,\n        rows: 5,\n        value: draft,\n        onChange: ({ target }) => {\n          setDraft(target.value);\n        }\n      }\n    ),\n    /* @__PURE__ */ (0,\
 import_jsx_runtime2.jsxs)("div", { className: "gatec-row", children: [\n      /* @__PURE__ */ (0, import_jsx_runtime2.jsx)("span", { className: "gatec-fill gatec-faint", children: "The agent sees none of this until you accept." }),\n      Boolean(checkpoint) && /* @__PURE__ */ (0, import_jsx_runtime2.jsxs)("label", { children: [\n        /* @__PURE__ */ (0, import_jsx_runtime2.jsx)(\n          "input\
",\n          {\n            type: "checkbox",\n            checked: rollBack,\n            onChange: ({ target }) => {\n              setRollBack(target.checked);\n            }\n          }\n        ),\n        "Roll back to the checkpoint"\n      ] }),\n      /* @__PURE__ */ (0, import_jsx_runtime2.jsx)(\n        "button",\n        {\n          type: "button",\n          onClick: () => {\n            setDraft(\
draft === void 0 ? prompt : void 0);\n          },\n          children: draft === void 0 ? "Edit" : "Discard edit"\n        }\n      ),\n      /* @__PURE__ */ (0, import_jsx_runtime2.jsx)(Action, { label: "Accept", act: { act: "accept", auditId, prompt: draft, rollBack }, ...controls })\n    ] })\n  ] });\n}\nfunction Strip({ session }) {\n  const { snapshot, isLive } = useSnapshot(session);\n  const { error\
, ...controls } = useActs(session);\n  if (!snapshot || !(snapshot.enabled || snapshot.paused)) return null;\n  const { paused, pending, last, running } = snapshot;\n  const review = pending ?? last;\n  const verdict = !pending && last?.errorCode ? "failed" : review?.verdict;\n  const summary = verdict === "failed" ? last?.message : review?.summary;\n  return /* @__PURE__ */ (0, import_jsx_runtime2.jsxs\
)("section", { className: "gatec-dock", "aria-label": "Audit", "data-verdict": verdict, children: [\n    /* @__PURE__ */ (0, import_jsx_runtime2.jsxs)("div", { className: "gatec-row", children: [\n      /* @__PURE__ */ (0, import_jsx_runtime2.jsx)("strong", { children: "Audit" }),\n      verdict && /* @__PURE__ */ (0, import_jsx_runtime2.jsx)("span", { className: "gatec-verdict", children: verdict })\
,\n      /* @__PURE__ */ (0, import_jsx_runtime2.jsx)("span", { role: "status", children: isLive ? standing(snapshot) : "Not connected" }),\n      /* @__PURE__ */ (0, import_jsx_runtime2.jsx)("span", { className: "gatec-fill gatec-faint", title: summary, children: !pending && summary }),\n      /* @__PURE__ */ (0, import_jsx_runtime2.jsx)(Action, { label: "Audit now", act: { act: "now" }, ...controls\
, isBusy: controls.isBusy || Boolean(running) }),\n      !paused && /* @__PURE__ */ (0, import_jsx_runtime2.jsx)(Action, { label: "Pause", act: { act: "pause" }, ...controls }),\n      (paused === "manual" || paused === "failures") && /* @__PURE__ */ (0, import_jsx_runtime2.jsx)(Action, { label: "Resume", act: { act: "resume" }, ...controls })\n    ] }),\n    pending && /* @__PURE__ */ (0, import_jsx_\
runtime2.jsx)("p", { children: summary }),\n    pending && /* @__PURE__ */ (0, import_jsx_runtime2.jsx)(Proposal, { pending, ...controls }, pending.auditId),\n    error !== void 0 && /* @__PURE__ */ (0, import_jsx_runtime2.jsx)("p", { className: "gatec-error", role: "alert", children: error })\n  ] });\n}\nfunction Dock({ session }) {\n  return useGateState(session)?.isAudited ? /* @__PURE__ */ (0, impo\
rt_jsx_runtime2.jsx)(Strip, { session }) : null;\n}\n\n// dsh/client/style.css\nvar style_default = `/* The variables are the harness\'s, so its themes apply. */\n\n.gatec-chip,\n.gatec-dock button {\n  flex: none;\n  height: 28px;\n  padding: 0 10px;\n  border: 0;\n  border-radius: 14px;\n  background: none;\n  color: var(--dsw-alias-label-secondary);\n  font: inherit;\n  font-size: 13px;\n  white-space: nowrap;\n \
 cursor: pointer;\n}\n.gatec-chip:hover:enabled,\n.gatec-dock button:hover:enabled {\n  background: var(--dsw-alias-interactive-bg-hover);\n}\n.gatec-chip:disabled,\n.gatec-dock button:disabled {\n  opacity: 0.6;\n  cursor: default;\n}\n\n.gatec-chip {\n  display: inline-flex;\n  align-items: center;\n  gap: 4px;\n}\n.gatec-chip[aria-checked="true"] {\n  color: var(--dsw-alias-state-business-primary);\n}\n.gatec-chip\
 svg {\n  fill: none;\n  stroke: currentColor;\n  stroke-width: 1.4;\n  stroke-linecap: round;\n  stroke-linejoin: round;\n}\n\n.gatec-dock {\n  --verdict: var(--dsw-alias-state-warn-primary);\n  display: grid;\n  grid-template-columns: minmax(0, 1fr);\n  gap: 6px;\n  box-sizing: border-box;\n  width: calc(100% - 2 * var(--dsh-composer-side-clearance) - 4 * var(--dsh-composer-dock-inset));\n  max-width: calc(var\
(--dsh-composer-card-max-width) - 4 * var(--dsh-composer-dock-inset));\n  margin: 0 auto;\n  padding: 4px 6px 4px 12px;\n  border: 1px solid var(--dsw-alias-border-l1);\n  border-radius: 12px;\n  background: var(--dsw-specific-tip);\n  color: var(--dsw-alias-label-primary);\n  font-size: 13px;\n  line-height: 20px;\n  overflow-wrap: anywhere;\n}\n.gatec-dock[data-verdict="pass"] {\n  --verdict: var(--dsw-alia\
s-state-success-primary);\n}\n.gatec-dock[data-verdict="critical"] {\n  --verdict: var(--dsw-alias-state-error-primary);\n  border-color: var(--verdict);\n}\n.gatec-dock :is(p, ul, blockquote) {\n  margin: 0;\n}\n.gatec-dock ul {\n  padding-left: 18px;\n}\n.gatec-dock blockquote {\n  margin-top: 6px;\n  padding-left: 10px;\n  border-left: 2px solid var(--verdict);\n  white-space: pre-wrap;\n}\n.gatec-dock textarea \
{\n  padding: 6px 8px;\n  border: 1px solid var(--dsw-alias-border-l2);\n  border-radius: 6px;\n  background: var(--dsw-alias-bg-base);\n  color: inherit;\n  font: inherit;\n  resize: vertical;\n}\n.gatec-dock button.gatec-main,\n.gatec-dock button.gatec-main:hover:enabled {\n  background: var(--dsw-alias-button-info-fill);\n  color: white;\n}\n.gatec-dock label {\n  display: inline-flex;\n  align-items: center;\n\
  gap: 2px;\n}\n.gatec-row {\n  display: flex;\n  flex-wrap: wrap;\n  align-items: center;\n  gap: 0 8px;\n}\n.gatec-fill {\n  flex: 1 1 0;\n  overflow: hidden;\n  text-overflow: ellipsis;\n  white-space: nowrap;\n}\n.gatec-details {\n  max-height: 30vh;\n  overflow-y: auto;\n}\n.gatec-verdict {\n  padding: 0 8px;\n  border: 1px solid var(--verdict);\n  border-radius: 10px;\n  color: var(--verdict);\n}\n.gatec-faint {\n  \
color: var(--dsw-alias-label-tertiary);\n}\n.gatec-error {\n  color: var(--dsw-alias-state-error-primary);\n  font-size: 12px;\n}\n`;\n\n// dsh/client/index.tsx\nvar import_jsx_runtime3 = require("react/jsx-runtime");\nvar inject = ["slots"];\nfunction apply(ctx) {\n  ctx.effect(() => {\n    const sheet = document.head.appendChild(Object.assign(document.createElement("style"), { textContent: style_default }));\
\n    return () => {\n      sheet.remove();\n    };\n  });\n  for (const [name, View] of [\n    ["conversation.input.left", Chip],\n    ["conversation.input.dock", Dock]\n  ]) {\n    const keyed = ({ sessionId }) => /* @__PURE__ */ (0, import_jsx_runtime3.jsx)(View, { session: sessionId }, sessionId);\n    ctx.slots.inject(name, () => ctx.slots.register({ name, id: "gatec", order: 20 }, keyed));\n  }\n}\n';

// dsh/src/web/http.ts
var MAX_BODY_BYTES = 1e5;
var LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
var Refused = class extends Error {
  status;
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
};
function sendJson(response, json, status = 200) {
  const headers = { "content-type": "application/json", "cache-control": "no-store", "x-content-type-options": "nosniff" };
  response.writeHead(status, headers).end(json);
}
async function readJson(request2) {
  if (!(Number(request2.headers["content-length"]) <= MAX_BODY_BYTES)) {
    throw new Refused(413, `the body must state its length, of at most ${String(MAX_BODY_BYTES)} bytes`);
  }
  try {
    return JSON.parse(Buffer.concat(await request2.toArray()).toString());
  } catch {
    throw new Refused(400, "the body is not JSON");
  }
}
function isFromOwnPage({ method, headers }, trustedHosts) {
  const own = URL.parse(`http://${headers.host ?? ""}`);
  if (!own || !(LOOPBACK.test(own.hostname) || trustedHosts.some((host) => [own.host, own.hostname].includes(host.toLowerCase())))) {
    return false;
  }
  if (headers.origin !== void 0) return URL.parse(headers.origin)?.host === own.host;
  return method === "GET" && headers["sec-fetch-site"] !== "cross-site";
}
function guarded(method, trustedHosts, handler) {
  return async (request2, response) => {
    try {
      if (request2.method !== method) throw new Refused(405, `this route takes only ${method}`);
      const refused = await refusal(request2.socket);
      if (refused !== void 0) throw new Refused(403, refused);
      if (!isFromOwnPage(request2, trustedHosts())) throw new Refused(403, "the request is not from this harness's page");
      await handler(request2, response);
    } catch (error) {
      sendJson(response, JSON.stringify({ error: messageOf(error) }), error instanceof Refused ? error.status : 500);
    }
  };
}

// dsh/src/web/routes.ts
var MAX_WATCHERS = 32;
var KEEP_ALIVE_MS = 15e3;
function withClient(html) {
  const rev = createHash2("sha256").update(client_default).digest("hex").slice(0, 12);
  const entry = JSON.stringify({ id: CLIENT_ID, url: `${ROUTES.client}?rev=${rev}`, rev });
  return html.replace("</head>", `<script>window.__DSH_BOOT__?.entries.push(${entry})</script></head>`);
}
var serveClient = (_, response) => {
  const factory = `(require) => { const module = { exports: {} };
${client_default}
return module.exports; }`;
  response.writeHead(200, { "content-type": "text/javascript; charset=utf-8", "cache-control": "no-cache" });
  response.end(`window.__ModuleLoader__.load({ id: "${CLIENT_ID}", factory: ${factory} });`);
};
function command(body) {
  const act = body ?? {};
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
      const edit = act.prompt === void 0 ? [] : [`--prompt=${act.prompt}`];
      return ["audit", "accept", act.auditId, ...edit, ...act.rollBack ? ["--roll-back"] : []];
    }
    default:
      throw new Refused(400, "`act` must be evidence, now, pause, resume or accept");
  }
}
function serveWeb(ctx, gate, program) {
  const watchers = /* @__PURE__ */ new Set();
  const sessionOf = ({ url = "" }) => {
    const query = new URL(url, "http://host").searchParams;
    const id = query.get("session") ?? query.get("sessionId") ?? ctx.get("agents")?.roots().at(-1)?.id;
    if (!id) throw new Refused(400, "name a session with ?session=ID");
    return id;
  };
  const json = async (session, args, statusOnError) => {
    const { kind, text } = await program.run(session, [...args, "--json", "--yes"]);
    if (kind === "error") throw new Refused(statusOnError, text);
    return text;
  };
  const state = async (request2, response) => {
    const session = sessionOf(request2);
    const agent = ctx.get("agents")?.get(session);
    const { features, isAudited = false } = (agent && await briefing(gate, agent)) ?? {};
    const evidence = features?.evidence && JSON.parse(await json(session, ["evidence", "status"], 500));
    sendJson(response, JSON.stringify({ evidence, isAudited }));
  };
  const act = async (request2, response) => {
    sendJson(response, await json(sessionOf(request2), command(await readJson(request2)), 409));
  };
  const snapshot = async (request2, response) => {
    sendJson(response, await json(sessionOf(request2), ["audit", "status"], 404));
  };
  const watch = async (request2, response) => {
    const session = sessionOf(request2);
    await json(session, ["audit", "status"], 404);
    if (watchers.size >= MAX_WATCHERS) throw new Refused(429, `at most ${String(MAX_WATCHERS)} may watch at once`);
    if (request2.socket.destroyed) return;
    response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store" });
    const send = (text) => response.writableEnded || response.write(`${text}

`);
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
    const routes = [
      [ROUTES.client, serveClient],
      [ROUTES.state, guarded("GET", trustedHosts, state)],
      [ROUTES.act, guarded("POST", trustedHosts, act)],
      [ROUTES.snapshot, guarded("GET", trustedHosts, snapshot)],
      [ROUTES.watch, guarded("GET", trustedHosts, watch)]
    ];
    web.effect(noteConnections);
    for (const [path, handler] of routes) web.effect(() => web.webServer.register({ kind: "exact", path, handler }));
    web.effect(() => web.webServer.tapIndex(withClient));
    web.effect(() => () => {
      for (const stop of watchers) stop();
    });
  });
}

// dsh/src/index.ts
var name = "gatec";
var inject = ["tools"];
function apply(ctx, config) {
  let lastWord = () => "gatec's plugin failed to start, so the call is denied.";
  ctx.tools.guard((exec) => lastWord(exec));
  const command2 = gateCommand(config ?? {});
  const [gate, program, chooser] = [new Gate(command2), new Program(command2), new Chooser(ctx)];
  const log = config?.contradictionsLog ?? "write-gate.contradictions.jsonl";
  const cleared = /* @__PURE__ */ new WeakMap();
  const admitted = /* @__PURE__ */ new WeakSet();
  const passOn = (exec, answer) => {
    if (answer.kind === "pass" && answer.context !== void 0) exec.agent?.inject(message(answer.context));
    for (const record of contradictions(answer)) {
      try {
        ctx.emit("write-gate/contradiction", record);
        if (log !== false) appendFileSync(log, JSON.stringify(record) + "\n", { mode: 384 });
      } catch {
      }
    }
    return answer;
  };
  const isApproved = async ({ agent, name: toolName, callId, signal }, reason) => agent !== void 0 && await ctx.get("approval")?.request({ agent, toolName, callId, reason, signal }) === "allowed-once";
  ctx.on(
    "tools/pre-execute",
    async (exec, next) => {
      const asked = JSON.stringify(callData(exec));
      const payload = { ...callData(exec), ...serviceData(config ?? {}, exec.agent), ...await skillsData(ctx, exec) };
      const answer = await gate.check(exec.agent?.id, payload, {
        model: (question) => ask(ctx.get("llm"), question),
        person: (choice) => chooser.ask(exec, choice)
      });
      passOn(exec, answer);
      if (answer.kind !== "pass" && !(answer.kind === "ask" && await isApproved(exec, answer.reason))) {
        return { kind: "deny", reason: answer.reason };
      }
      cleared.set(exec, asked);
      return next();
    },
    { prepend: true }
  );
  followSessions(ctx, gate, program, config ?? {}, admitted);
  addCommands(ctx, program);
  serveWeb(ctx, gate, program);
  lastWord = (exec) => {
    if (cleared.get(exec) !== JSON.stringify(callData(exec))) {
      const answer = passOn(exec, gate.sendNow(callData(exec)));
      if (answer.kind !== "pass") return answer.reason;
    }
    admitted.add(exec);
    return void 0;
  };
}
export {
  apply,
  inject,
  name
};
