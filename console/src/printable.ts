// Agents write most of what the console shows. Preact keeps it from becoming markup; this keeps it from hiding or
// reordering anything.

import { type ComponentChildren, options } from "preact";

const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u;
/** Joiners and presentation selectors are spelling in emoji and in scripts such as Persian. */
const SPELLING = /(?<=[^\0-\x7f\p{C}\p{Default_Ignorable_Code_Point}])(?:\ufe0f\u200d|\u200c|\u200d|\ufe0e|\ufe0f)/u;
const SPECIAL = new RegExp(`([\\n\\t]|${SPELLING.source})|${UNSEEN.source}`, "gu");

/** Spells out control, bidirectional and invisible characters, as in `\u{202e}`. Lines and tabs stay. */
export function printable(text: string): string {
  return text.replace(SPECIAL, (found, kept?: string) => kept ?? `\\u{${found.codePointAt(0)?.toString(16) ?? ""}}`);
}

function reveal(children: ComponentChildren): ComponentChildren {
  if (typeof children === "string") return printable(children);
  return Array.isArray(children) ? children.map(reveal) : children;
}

/** Passes every rendered text through `printable`, so that no component can forget to. */
export function renderAllTextPrintable() {
  options.vnode = (node) => {
    // Those of a text are the text itself.
    const props = node.props as Record<string, unknown> | string;
    if (typeof props !== "object") return;
    for (const name of ["children", "title", "aria-label"]) {
      if (name in props) props[name] = reveal(props[name] as ComponentChildren);
    }
  };
}
