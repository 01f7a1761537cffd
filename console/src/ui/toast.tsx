// What came of a person's action. It outlives the thing that was acted on, which may leave the page at once.

import { useEffect } from "preact/hooks";
import { Store, useStore } from "../store.ts";
import { Notice } from "./parts.tsx";

const SHOWN_FOR = 8000;

const latest = new Store<{ words: string; tone: "good" | "block" } | undefined>(undefined);

export function announce(words: string, tone: "good" | "block" = "good") {
  latest.value = { words, tone };
}

function dismiss() {
  latest.value = undefined;
}

/** A failure stays until it is dismissed. */
export function Toast() {
  const toast = useStore(latest);
  useEffect(() => dismiss, []);
  useEffect(() => {
    const timer = toast?.tone === "good" ? setTimeout(dismiss, SHOWN_FOR) : undefined;
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div class="toast" aria-live="polite">
      {toast && <Notice tone={toast.tone}>{toast.words}</Notice>}
      {toast?.tone === "block" && <button onClick={dismiss}>Dismiss</button>}
    </div>
  );
}
