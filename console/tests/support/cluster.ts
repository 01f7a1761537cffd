// Objects on the real API server of $KUBECONFIG, which are deleted at the end. The CRDs stay.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Controller, REPOSITORY, type Scope, defer } from "./fleet.ts";

const LABELS = { "gatec.dev/test": "console" };
const RBAC = "rbac.authorization.k8s.io";

export function kubectl(words: string, input?: object): string {
  const options = { cwd: REPOSITORY, input: input && JSON.stringify(input), encoding: "utf8", stdio: "pipe" } as const;
  return execFileSync("kubectl", words.split(" "), options).trim();
}

/** `name` is `NAME` or `NAMESPACE/NAME`. */
export function object(apiVersion: string, kind: string, name: string, rest: object = {}): object {
  const [own, namespace] = name.split("/").reverse();
  return { apiVersion, kind, metadata: { name: own, namespace, labels: LABELS }, ...rest };
}

export const apply = (...items: object[]) =>
  kubectl("apply --server-side -f -", { apiVersion: "v1", kind: "List", items });

/** A set for the namespaces that were made here, or with `NAMESPACE/NAME` for one of them. */
export function set(name: string, spec: object): object {
  return name.includes("/")
    ? object("gatec.dev/v1alpha1", "CommitmentSet", name, { spec })
    : object("gatec.dev/v1alpha1", "ClusterCommitmentSet", name, {
        spec: { namespaceSelector: { matchLabels: LABELS }, ...spec },
      });
}

/** It keeps its bundles in the first of the namespaces, which must not exist yet. */
export async function controllerFor(scope: Scope, ...namespaces: [string, ...string[]]): Promise<Controller> {
  assert(process.env.KUBECONFIG, "set KUBECONFIG, or run under tests/cluster/cluster.sh exec");
  kubectl("apply --server-side --force-conflicts -f crds");
  kubectl("wait --for condition=Established -f crds");
  defer(scope, () => kubectl("delete --wait=false clustercommitmentsets,namespaces -l gatec.dev/test=console"));
  kubectl("create -f -", {
    apiVersion: "v1",
    kind: "List",
    items: namespaces.map((name) => object("v1", "Namespace", name)),
  });
  apply(...namespaces.map((name) => object("v1", "ServiceAccount", `${name}/agent`)));
  return new Controller(scope, ["--namespace", namespaces[0]]).start();
}

/** Creates a pod that is never scheduled, and returns the token that its sidecar would hold. */
export function podToken(namespace: string, name: string): string {
  const spec = { schedulerName: "none", serviceAccountName: "agent", containers: [{ name: "agent", image: "none" }] };
  apply(object("v1", "Pod", `${namespace}/${name}`, { spec }));
  return kubectl(
    `create token agent -n ${namespace} --audience gatec --bound-object-kind Pod --bound-object-name ${name}`,
  );
}

/** The token of an account with these rights, each as `VERB RESOURCE`, in its own namespace alone. */
export function accountToken(namespace: string, name: string, rights: string[], duration = "1h"): string {
  const rules = rights
    .map((right) => right.split(" "))
    .map(([verb, resource]) => ({ apiGroups: ["gatec.dev"], verbs: [verb], resources: [resource] }));
  const path = `${namespace}/${name}`;
  apply(
    object("v1", "ServiceAccount", path),
    object(`${RBAC}/v1`, "Role", path, { rules }),
    object(`${RBAC}/v1`, "RoleBinding", path, {
      roleRef: { apiGroup: RBAC, kind: "Role", name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    }),
  );
  return kubectl(`create token ${name} -n ${namespace} --duration ${duration}`);
}
