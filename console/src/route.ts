// All that decides what a page shows is in the address's fragment, so that a link shows the same to someone else.

import { Store } from "./store.ts";

export type Params = Record<string, string | undefined>;

export interface Route {
  page: string;
  params: Params;
}

function current(): Route {
  const [, page = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page, params: Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value)) };
}

export const route = new Store(current());
addEventListener("hashchange", () => (route.value = current()));

/** `?a=b`, without the empty values. */
export function queryString(params: Params): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) query.set(name, value);
  return query.size ? `?${query.toString()}` : "";
}

/** The chosen namespace follows the reader from page to page. */
export function link(page: string, params: Params = {}): string {
  return `#/${page}${queryString({ namespace: route.value.params.namespace, ...params })}`;
}

/** This page with other parameters, from its first rows. */
export function refined(changes: Params): string {
  return link(route.value.page, { ...route.value.params, cursor: undefined, ...changes });
}

export function go(address: string, how: "push" | "replace" = "push") {
  history[`${how}State`](null, "", address);
  route.value = current();
}
