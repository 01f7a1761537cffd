import { useEffect, useState } from "preact/hooks";

/** A value that lives outside any component, and redraws those that use it. */
export class Store<T> {
  #value: T;
  #listeners = new Set<(value: T) => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set value(value: T) {
    if (value === this.#value) return;
    this.#value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** Calls `listener` now and at each change. Returns what ends that. */
  subscribe(listener: (value: T) => void): () => void {
    this.#listeners.add(listener);
    listener(this.#value);
    return () => this.#listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, redraw] = useState(store.value);
  useEffect(() => store.subscribe(redraw), [store]);
  return store.value;
}

/** A hidden tab asks for nothing: a browser has only six connections to a server for all its tabs. */
export const visible = new Store(!document.hidden);
document.addEventListener("visibilitychange", () => (visible.value = !document.hidden));

/** The time, for texts such as "3 min ago". */
export const clock = new Store(Date.now());
setInterval(() => (clock.value = Date.now()), 10_000);
