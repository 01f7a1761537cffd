import { useEffect, useState } from "preact/hooks";
import { useStore, visible } from "../store.ts";
import { type Call, messageOf, repeat, request } from "./client.ts";

const REFRESH = 5000;

/** With both `data` and `error`, the data is from before the error. With neither, it is loading. */
export interface Resource<T> {
  data?: T;
  error?: string;
}

interface Options<T> {
  read?: (url: string, call: Call) => Promise<T>;
  /** The data is dropped when this changes. By default it is the URL. */
  subject?: string;
  every?: number;
}

/** What a GET answers, kept fresh. */
export function useResource<T>(url: string, { read = request, subject = url, every = REFRESH }: Options<T> = {}) {
  const [state, setState] = useState<Resource<T> & { subject?: string }>({});
  const [reloads, setReloads] = useState(0);
  const shown = useStore(visible);
  useEffect(() => {
    if (!shown) return;
    return repeat(
      every,
      async (signal) => setState({ subject, data: await read(url, { signal }) }),
      (error) => setState((old) => ({ ...(old.subject === subject && old), subject, error: messageOf(error) })),
    );
  }, [url, read, subject, every, shown, reloads]);
  const resource: Resource<T> = state.subject === subject ? state : {};
  return { ...resource, reload: () => setReloads((count) => count + 1) };
}
