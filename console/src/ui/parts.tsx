// The small pieces that pages are made of.

import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary, useId, useRef } from "preact/hooks";
import { messageOf, unreachableSince } from "../api/client.ts";
import type { Resource } from "../api/resource.ts";
import { MINUTE, duration, inFull, shortDigest, toDay, toMinute, toSecond } from "../format.ts";
import { clock, useStore } from "../store.ts";
import { Icon, type IconName } from "./icon.tsx";

/** Each has a colour and an icon, so that neither is needed to tell them apart. */
export type Tone = "block" | "ask" | "warn" | "observed" | "good" | "neutral";

interface Parent {
  children?: ComponentChildren;
}

export function Badge({ tone, icon = tone, children }: Parent & { tone: Tone; icon?: IconName }) {
  return (
    <span class={`badge ${tone}`}>
      <Icon name={icon} />
      {children}
    </span>
  );
}

/** Names the page, and takes the focus when it opens, as a page load would. */
export function PageHead({ title, note, children }: Parent & { title: string; note?: ComponentChildren }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  return (
    <div class="page-head">
      <div>
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {note && <p class="muted">{note}</p>}
      </div>
      <div class="controls">{children}</div>
    </div>
  );
}

interface CardProps extends Parent {
  title: string;
  aside?: ComponentChildren;
  class?: string;
}

export function Card({ title, aside, class: extra = "", children }: CardProps) {
  const id = useId();
  return (
    <section class={`card ${extra}`} aria-labelledby={id}>
      <div class="card-head">
        <h2 id={id}>{title}</h2>
        {aside}
      </div>
      <div class="card-body">{children}</div>
    </section>
  );
}

export function Empty({ icon = "good", title, children }: Parent & { icon?: IconName; title: string }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Notice({ tone = "block", children }: Parent & { tone?: Tone }) {
  return (
    <p class={`notice ${tone}`} role={tone === "block" ? "alert" : "status"}>
      <Icon name={tone === "block" ? "warn" : tone} />
      <span>{children}</span>
    </p>
  );
}

/** A resource in each of its states. An outage has one banner for the whole page, and is not repeated here. */
export function Loaded<T>({ from, children }: { from: Resource<T>; children: (data: T) => ComponentChildren }) {
  const outage = useStore(unreachableSince) !== undefined;
  if (from.data !== undefined) {
    return (
      <>
        {from.error && !outage && <Notice>This may be out of date: {from.error}.</Notice>}
        {children(from.data)}
      </>
    );
  }
  return from.error ? (
    <Notice>Cannot load this: {from.error}.</Notice>
  ) : (
    <div class="loading" role="status" aria-label="Loading" />
  );
}

/** A command or path on one line, where a line break must not pass for a space. */
export function OneLine({ text }: { text: string }) {
  return (
    <code class="clip" title={text}>
      {text.replaceAll("\n", " ↵ ")}
    </code>
  );
}

export function Digest({ of }: { of: string }) {
  return (
    <code class="digest" title={of}>
      {shortDigest(of)}
    </code>
  );
}

export function Time({ of, as }: { of: string; as: "age" | "clock" }) {
  const [time, now] = [Date.parse(of), Math.max(useStore(clock), Date.now())];
  const today = new Date(time).toDateString() === new Date(now).toDateString();
  const exact = today ? toSecond(time) : `${toDay(time)} ${toMinute(time)}`;
  const age = Math.abs(now - time) < MINUTE ? "just now" : now > time ? `${duration(now - time)} ago` : exact;
  return (
    <time dateTime={of} title={inFull(time)}>
      {as === "age" ? age : exact}
    </time>
  );
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: [string, ComponentChildren][] }) {
  return (
    <dl class="facts">
      {rows.map(
        ([name, value]) =>
          Boolean(value) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

interface SelectProps {
  label: string;
  value: string | undefined;
  /** Values and their labels. A value from the address that is not among them is added. */
  options: [string, string][];
  choose: (value: string) => void;
}

export function Select({ label, value = "", options, choose }: SelectProps) {
  const all = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  return (
    <select aria-label={label} value={value} onChange={(event) => choose(event.currentTarget.value)}>
      {all.map(([known, name]) => (
        <option key={known} value={known}>
          {name}
        </option>
      ))}
    </select>
  );
}

/** Links of which one is the present page. */
export function Tabs({ label, tabs }: { label: string; tabs: { name: string; href: string; current: boolean }[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ name, href, current }) => (
        <a key={href} href={href} aria-current={current || undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}

export function Brand() {
  return (
    <span class="brand">
      <img src="assets/icon.svg" alt="" />
      gatec
    </span>
  );
}

/** What cannot be drawn says so and is tried again, since nobody may be there to reload it. */
export function Guarded({ children }: Parent) {
  const [error, retry] = useErrorBoundary() as [unknown, () => void];
  useEffect(() => {
    const timer = error ? setTimeout(retry, MINUTE) : undefined;
    return () => clearTimeout(timer);
  }, [error, retry]);
  return error ? <Notice>Cannot draw this page: {messageOf(error)}.</Notice> : <>{children}</>;
}
