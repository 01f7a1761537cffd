// The system's theme, unless the reader has chosen the other.

import { recall, remember } from "./storage.ts";

const KEY = "gatec.theme";

let chosen = recall("localStorage", KEY);

export function applyTheme() {
  document.documentElement.dataset.theme = chosen ?? "system";
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (chosen ?? system) === "dark" ? "light" : "dark";
  chosen = other === system ? undefined : other;
  remember("localStorage", KEY, chosen);
  applyTheme();
}
