import { type Params, queryString } from "../route.ts";
import { Store } from "../store.ts";
import { signOut, token } from "./token.ts";

const TIMEOUT = 20_000;
/** What a proxy answers for a controller that is not there. */
const GATEWAY_FAILURES = [502, 504];

/** Since when the controller has not answered. */
export const unreachableSince = new Store<number | undefined>(undefined);

/** The controller answered, and said no. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Relative, so that the console works under a proxy's path too. */
export const endpoint = (path: string, params: Params = {}) => `api/v1/${path}${queryString(params)}`;

export interface Call {
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: object;
  /** In place of the one that the reader signed in with. */
  secret?: string;
}

/** A successful response, whose body is still to be read. */
export async function open(url: string, { signal, headers, body, secret = token.value }: Call): Promise<Response> {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: {
      authorization: `Bearer ${secret ?? ""}`,
      ...(body && { "content-type": "application/json" }),
      ...headers,
    },
    body: body && JSON.stringify(body),
    cache: "no-store",
    redirect: "error",
    signal,
  }).catch((error: unknown) => {
    if (error instanceof DOMException && error.name === "AbortError") throw error;
  });
  if (!response || GATEWAY_FAILURES.includes(response.status)) {
    unreachableSince.value ??= Date.now();
    throw new Error("the controller cannot be reached");
  }
  unreachableSince.value = undefined;
  if (response.ok) return response;

  const problem = (await response.json().catch(() => undefined)) as { error?: string } | undefined;
  const refusal = new Refusal(response.status, problem?.error ?? `the controller answered ${response.status}`);
  if (response.status === 401 && secret === token.value) signOut(refusal.message);
  throw refusal;
}

export async function request<T>(url: string, call: Call = {}): Promise<T> {
  const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT), ...(call.signal ? [call.signal] : [])]);
  return (await (await open(url, { ...call, signal })).json()) as T;
}

/** Ends early when `signal` aborts. */
export function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal.addEventListener("abort", wake);
  });
}

/** Runs `step` again and again, with a pause between. Returns what ends that. */
export function repeat(
  pause: number,
  step: (signal: AbortSignal) => Promise<void>,
  failed: (error: unknown) => void,
): () => void {
  const stop = new AbortController();
  void (async () => {
    while (!stop.signal.aborted) {
      await step(stop.signal).catch((error: unknown) => {
        if (!stop.signal.aborted) failed(error);
      });
      await sleep(pause, stop.signal);
    }
  })();
  return () => stop.abort();
}
