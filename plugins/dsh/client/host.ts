/** The page's side of the plugin's routes. */

import { useEffect, useState } from "react";

import { type Act, ROUTES, type Snapshot, type State } from "../api.ts";

const POLL_MS = 2000;

/** Says that an act may have changed the state. */
const changes = new EventTarget();

function address(route: string, session: string): string {
  return `${route}?session=${encodeURIComponent(session)}`;
}

async function call(url: string, options: RequestInit): Promise<unknown> {
  const response = await fetch(url, options);
  const body: unknown = await response.json();
  if (!response.ok) throw new Error((body as { error: string }).error);
  return body;
}

/** Polled, because a policy, a command or a terminal can change it. A hidden page rests. */
export function useGateState(session: string): State | undefined {
  const [state, setState] = useState<State>();
  useEffect(() => {
    const closed = new AbortController();
    const { signal } = closed;
    let [asked, shown] = [0, 0];
    const refresh = () => {
      if (document.hidden) return;
      const turn = ++asked;
      const show = (now: unknown) => {
        if (turn < shown) return;
        shown = turn;
        setState(now as State);
      };
      call(address(ROUTES.state, session), { signal }).then(show, () => undefined);
    };
    refresh();
    const timer = setInterval(refresh, POLL_MS);
    changes.addEventListener("change", refresh, { signal });
    return () => {
      clearInterval(timer);
      closed.abort();
    };
  }, [session]);
  return state;
}

/** A browser has few connections for one address, so only a page that shows holds one. */
export function useSnapshot(session: string): { snapshot?: Snapshot; isLive: boolean } {
  const [snapshot, setSnapshot] = useState<Snapshot>();
  const [isLive, setLive] = useState(true);
  useEffect(() => {
    let stream: EventSource | undefined;
    const keepUp = () => {
      if (document.hidden) {
        stream?.close();
      } else if (!stream || stream.readyState === EventSource.CLOSED) {
        stream = new EventSource(address(ROUTES.watch, session));
        stream.onmessage = ({ data }: MessageEvent<string>) => {
          setSnapshot(JSON.parse(data) as Snapshot);
          setLive(true);
        };
        stream.onerror = () => {
          setLive(false);
        };
      }
    };
    keepUp();
    const timer = setInterval(keepUp, POLL_MS);
    return () => {
      clearInterval(timer);
      stream?.close();
    };
  }, [session]);
  return { snapshot, isLive };
}

export function useActs(session: string): { send: (act: Act) => void; isBusy: boolean; error?: string } {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const send = (act: Act) => {
    setBusy(true);
    setError(undefined);
    const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(act) };
    void call(address(ROUTES.act, session), options)
      .catch((failure: unknown) => {
        setError((failure as Error).message);
      })
      .finally(() => {
        setBusy(false);
        changes.dispatchEvent(new Event("change"));
      });
  };
  return { send, isBusy, error };
}
