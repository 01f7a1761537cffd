// What surrounds every page: navigation, the reader's scope, and whether what is shown is current.

import type { FunctionComponent } from "preact";
import { useEffect } from "preact/hooks";
import { endpoint, unreachableSince } from "./api/client.ts";
import { useResource } from "./api/resource.ts";
import { expiry, signOut } from "./api/token.ts";
import type { Reader } from "./api/types.ts";
import { MINUTE, dayAndMinute, duration } from "./format.ts";
import { InboxContext, isStuck, useInbox } from "./inbox/items.ts";
import { Event } from "./pages/event.tsx";
import { Events } from "./pages/events.tsx";
import { Inbox } from "./pages/inbox.tsx";
import { Overview } from "./pages/overview.tsx";
import { Rollouts } from "./pages/rollouts.tsx";
import { Session } from "./pages/session.tsx";
import { type Params, type Route, go, link, refined, route } from "./route.ts";
import { clock, useStore } from "./store.ts";
import { switchTheme } from "./theme.ts";
import { Icon } from "./ui/icon.tsx";
import { Brand, Empty, Guarded, Loaded, Notice, PageHead, Select } from "./ui/parts.tsx";

import { Toast } from "./ui/toast.tsx";

const EXPIRY_WARNING = 15 * MINUTE;

interface Page {
  title: string;
  View: FunctionComponent<{ params: Params }>;
  /** The entry in the navigation that it belongs to, if it has none of its own. */
  under?: string;
  /** It is for reading, and does not spread over a wide screen. */
  narrow?: boolean;
}

const PAGES = new Map<string, Page>([
  ["", { title: "Overview", View: Overview }],
  ["events", { title: "Events", View: Events }],
  ["event", { title: "Event", View: Event, under: "events", narrow: true }],
  ["session", { title: "Session", View: Session, under: "events", narrow: true }],
  ["rollouts", { title: "Rollouts", View: Rollouts }],
  ["inbox", { title: "Inbox", View: Inbox, narrow: true }],
]);

const NOT_FOUND: Page = {
  title: "Not found",
  View: () => (
    <>
      <PageHead title="Not found" />
      <Empty icon="search" title="The console has no such page" />
    </>
  ),
};

export function Shell({ secret }: { secret: string }) {
  const here = useStore(route);
  const reader = useResource<Reader>(endpoint("whoami"), { every: 15_000 });
  // Someone who reads only some namespaces is always in one of them.
  const home = reader.data?.allNamespaces || here.params.namespace ? undefined : reader.data?.namespaces[0];
  useEffect(() => {
    if (home) go(refined({ namespace: here.params.in ?? home }), "replace");
  }, [home, here]);
  if (reader.data && !home) return <Frame here={here} reader={reader.data} secret={secret} />;
  return (
    <main class="narrow">
      <Loaded from={{ error: reader.error }}>{() => null}</Loaded>
      {reader.error && <button onClick={() => signOut()}>Sign out</button>}
    </main>
  );
}

function Frame({ here, reader, secret }: { here: Route; reader: Reader; secret: string }) {
  const page = PAGES.get(here.page) ?? NOT_FOUND;
  const inbox = useInbox(here.params.namespace);
  const stuck = inbox.data?.sessions.filter(isStuck).length ?? 0;
  const outage = useStore(unreachableSince);
  useEffect(() => {
    document.title = `${stuck ? `(${stuck}) ` : ""}${page.title} · gatec`;
  }, [page, stuck]);
  useEffect(() => scrollTo(0, 0), [page, here.params.cursor]);
  return (
    <InboxContext.Provider value={inbox}>
      <header class="top">
        <button class="skip" onClick={() => document.querySelector("h1")?.focus()}>
          Skip to the page
        </button>
        <Brand />
        <nav aria-label="Pages">
          {[...PAGES].map(
            ([name, { title, under }]) =>
              under === undefined && (
                <a key={name} href={link(name)} aria-current={name === (page.under ?? here.page) ? "page" : undefined}>
                  {title}
                  {name === "inbox" && stuck > 0 && (
                    <span class="waiting">
                      {stuck}
                      <span class="unseen"> paused</span>
                    </span>
                  )}
                </a>
              ),
          )}
        </nav>
        <div class="controls">
          <span class={`live ${outage ? "block" : "good"}`}>{outage ? "Disconnected" : "Connected"}</span>
          <Scope reader={reader} namespace={here.params.namespace} />
          <span class="user muted clip" title={reader.user}>
            {reader.user.replace(/^system:serviceaccount:/, "")}
          </span>
          <button class="quiet" title="Switch theme" aria-label="Switch theme" onClick={switchTheme}>
            <Icon name="theme" />
          </button>
          <button class="quiet" title="Sign out" aria-label="Sign out" onClick={() => signOut()}>
            <Icon name="leave" />
          </button>
        </div>
      </header>
      <Banners outage={outage} expires={expiry(secret)} />
      <main class={`${page.narrow ? "narrow" : ""} ${outage ? "outdated" : ""}`}>
        <Guarded key={here.page}>
          <page.View params={here.params} />
        </Guarded>
      </main>
      <Toast />
    </InboxContext.Provider>
  );
}

function Scope({ reader, namespace }: { reader: Reader; namespace?: string }) {
  const names = reader.namespaces.filter(Boolean).map((name): [string, string] => [name, name]);
  if (!names.length && !namespace) return null;
  return (
    <Select
      label="Namespace"
      value={namespace}
      options={reader.allNamespaces ? [["", "All namespaces"], ...names] : names}
      choose={(chosen) => go(refined({ namespace: chosen, pod: undefined }))}
    />
  );
}

function Banners({ outage, expires = Infinity }: { outage?: number; expires?: number }) {
  const left = expires - useStore(clock);
  return (
    <div class="banners">
      {outage && (
        <Notice>
          <strong>The controller has not answered since {dayAndMinute(outage)}.</strong> This page is out of date, and
          will catch up by itself. Agents go on enforcing their policy.
        </Notice>
      )}
      {left > 0 && left < EXPIRY_WARNING && (
        <Notice tone="warn">Your token expires in {duration(left)}. Sign out, and sign in with a new one.</Notice>
      )}
    </div>
  );
}
