/** The plugin's part of the page in `dsh web`. React is the harness's own. */

import type { ComponentType } from "react";

import { Chip } from "./chip.tsx";
import { Dock } from "./dock.tsx";
import style from "./style.css";

interface Context {
  effect(setUp: () => () => void): void;
  slots: {
    inject(slot: string, fill: () => unknown): void;
    register(entry: { name: string; id: string; order: number }, view: ComponentType<{ sessionId: string }>): unknown;
  };
}

export const inject = ["slots"];

export function apply(ctx: Context): void {
  ctx.effect(() => {
    const sheet = document.head.appendChild(Object.assign(document.createElement("style"), { textContent: style }));
    return () => {
      sheet.remove();
    };
  });
  for (const [name, View] of [
    ["conversation.input.left", Chip],
    ["conversation.input.dock", Dock],
  ] as const) {
    // The key keeps one session's state, such as a half-written edit, out of the next.
    const keyed = ({ sessionId }: { sessionId: string }) => <View key={sessionId} session={sessionId} />;
    ctx.slots.inject(name, () => ctx.slots.register({ name, id: "gatec", order: 20 }, keyed));
  }
}
