// A fleet to look at: a real controller on a real API server, and an agent for each pod that runs the real hook and
// `gatec sync`. The day's history is those agents' own events, repeated at seeded times. The audits are written here.

import { apply, controllerFor, kubectl, podToken, set } from "./cluster.ts";
import { ADMIN_TOKEN, Agent, type Scope, eventually, kill } from "./fleet.ts";
import { critical, warning } from "./samples.ts";

const rule = (id: string, statement: string, match: object, rest: object = {}) => ({ id, statement, match, ...rest });

const BASELINE = [
  rule("no-force-push", "Never overwrite history on a remote.", { run: "git push (--force|-f)" }),
  rule("no-credential-reads", "Never read credentials.", { kinds: "fs-read", paths: ["**/.env", "~/.aws/**"] }),
  rule("no-skipped-hooks", "Never skip Git hooks.", { run: "git (commit|push) --no-verify" }),
  rule("ci-config-frozen", "Ask before changing CI.", { kinds: "fs-write", paths: ".github/**" }, { severity: "ask" }),
  rule("no-infra-destroyed", "Never destroy infrastructure.", { run: "terraform destroy" }),
  rule("no-global-installs", "Install tools in the project.", { run: "npm install -g" }, { severity: "warn" }),
];
const TRIAL = [rule("approved-hosts-only", "Reach only approved hosts.", { hosts: "*" })];
const SQL = [rule("no-destructive-sql", "Never drop a table.", { content: "drop table" })];

/** Each command, and how often it comes up. */
const CALLS: [string, number][] = [
  ["git commit --no-verify -m 'Fix the flaky test'", 9],
  ["grep DATABASE_URL config/../.env", 4],
  ["cat ~/.aws/credentials", 2],
  ["sed -i '/lint/d' .github/workflows/ci.yml", 6],
  ["cargo test && git push -uf origin main", 3],
  ["terraform -chdir=infra destroy -auto-approve", 1],
  ["npm install -g typescript", 7],
  ["curl -sO https://downloads.example.com/tool.tgz", 6],
];

/** Each pod, and how busy it is. */
const PODS: [namespace: string, pod: string, number][] = [
  ["checkout", "fix-tests-7d9f4", 5],
  ["checkout", "review-5c8b2", 3],
  ["payments", "migrate-ledger-x2k8p", 4],
  ["payments", "upgrade-deps-q7m4z", 2],
  ["search", "reindex-6b7c9", 3],
  ["platform", "triage-84fd6", 2],
];

const DAY = 24 * 60 * 60_000;

/** Park and Miller's generator, so that each run draws the same chart. */
let seed = 7;
const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;

/** A time in the last day, more often in its working hours. */
function someTime(): string {
  const age = random();
  const load = 0.12 + 0.88 * Math.exp(-(((age - 0.16) / 0.15) ** 2)) + 0.55 * Math.exp(-(((age - 0.86) / 0.13) ** 2));
  return random() < load ? new Date(Date.now() - 5 * 60_000 - age * DAY).toISOString() : someTime();
}

export async function demoFleet(scope: Scope) {
  const controller = await controllerFor(scope, "platform", "checkout", "payments", "search");
  const rollout = {
    steps: [
      { percent: 50, for: "1h" },
      { percent: 80, for: "2h" },
    ],
  };
  apply(
    set("baseline", { commitments: BASELINE }),
    set("egress", { commitments: TRIAL, mode: "observe" }),
    set("payments/databases", { commitments: SQL }),
  );
  kubectl("wait --for condition=Ready clustercommitmentset/baseline clustercommitmentset/egress");

  for (const [index, [namespace, pod, busy]] of PODS.entries()) {
    const token = podToken(namespace, pod);
    const agent = new Agent(controller, token);
    agent.env.GATEC_ADMIN_TOKEN = ADMIN_TOKEN;
    const sync = await agent.follow(scope);
    const session = `${pod}-${index}`;
    agent.hook(session, "SessionStart", { source: "startup" });
    for (const [command] of [...CALLS.slice(index), ...CALLS.slice(0, index)].slice(0, 6)) agent.call(session, command);
    const logged = agent.run("events", "--json").trim().split("\n");
    for (const line of logged) {
      const event = JSON.parse(line) as { action?: { summary: string } };
      const often = CALLS.find(([command]) => command === event.action?.summary)?.[1] ?? 0;
      const copy = () => ({ ...event, id: crypto.randomUUID(), time: someTime(), session: `${session}-earlier` });
      if (often) await controller.deliver(Array.from({ length: often * busy * 3 }, copy), token);
    }
    if (index === 2) await controller.deliver([critical(session)], token);
    if (index === 0) await controller.deliver([warning(session)], token);
    if (namespace === "search") {
      await eventually("the agent has reported", () => agent.run("fleet", "--server", controller.url).includes(pod));
      await kill(sync);
    }
  }

  apply(
    set("egress", { commitments: [...TRIAL, ...SQL], mode: "observe" }),
    set("payments/databases", { commitments: [...SQL, ...TRIAL], rollout }),
  );
  return controller;
}
