// The reader's token. It leaves the browser only in an Authorization header.

import { recall, remember } from "../storage.ts";
import { Store } from "../store.ts";

const KEY = "gatec.token";

const stored = () => recall("sessionStorage", KEY) ?? recall("localStorage", KEY);

export const token = new Store(stored());
/** Why the controller stopped taking the last token. */
export const ended = new Store<{ time: number; reason: string } | undefined>(undefined);

// Another tab has signed in or out.
addEventListener("storage", () => (token.value = stored()));

export function signIn(secret: string, keep: boolean) {
  remember(keep ? "localStorage" : "sessionStorage", KEY, secret);
  ended.value = undefined;
  token.value = secret;
}

export function signOut(reason?: string) {
  remember("sessionStorage", KEY, undefined);
  remember("localStorage", KEY, undefined);
  ended.value = reason === undefined ? undefined : { time: Date.now(), reason };
  token.value = undefined;
}

/** When a Kubernetes token says that it expires. It is not verified, and serves only to warn. */
export function expiry(secret: string): number | undefined {
  try {
    const claims = secret.split(".")[1]?.replaceAll("-", "+").replaceAll("_", "/") ?? "";
    const { exp } = JSON.parse(atob(claims)) as { exp?: unknown };
    return typeof exp === "number" ? exp * 1000 : undefined;
  } catch {
    return undefined;
  }
}
