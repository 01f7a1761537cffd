import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { messageOf } from "../api/client.ts";
import { eventsUrl, readEvents, useEvents } from "../api/events.ts";
import { type Latest, useLatest } from "../api/live.ts";
import { KNOWN_TYPES } from "../events/explain.ts";
import { EventTable } from "../events/table.tsx";
import { MINUTE, dayAndMinute, plural, sentence } from "../format.ts";
import { RANGES, iso, rangeNamed, startOf } from "../range.ts";
import { type Params, go, link, refined } from "../route.ts";
import { VERDICTS } from "../ui/charts.tsx";
import { Icon } from "../ui/icon.tsx";
import { Empty, Loaded, Notice, PageHead, Select } from "../ui/parts.tsx";

const PAGE = 100;
const TYPING_PAUSE = 300;
/** Filters that links on other pages set, and that show as chips. */
const CHIPS = ["commitment", "session", "pod", "since", "until"];

export function Events({ params }: { params: Params }) {
  const { namespace, q, type, outcome, commitment, session, pod, until, cursor } = params;
  const range = rangeNamed(params.range);
  // A range starts where it did when it was chosen, or the list would be read afresh as time passes.
  const start = useMemo(() => range && iso(startOf(range, Date.now())), [range]);
  const since = params.since ?? start;
  const filter = { namespace, q, type, outcome, commitment, session, pod, since, until };
  const [paused, setPaused] = useState(false);
  const live = !cursor && !until;
  return (
    <>
      <PageHead title="Events">
        {live && (
          <button onClick={() => setPaused(!paused)}>
            <Icon name={paused ? "play" : "pause"} />
            {paused ? "Resume updates" : "Pause updates"}
          </button>
        )}
      </PageHead>
      <Filters params={params} />
      <div class="card flush">
        <div class="card-body">
          {live ? <Newest filter={filter} paused={paused} /> : <Earlier filter={{ ...filter, cursor }} />}
        </div>
      </div>
    </>
  );
}

function Filters({ params }: { params: Params }) {
  const choice = (name: string, any: string, options: [string, string][], also: Params = {}) => (
    <Select
      label={sentence(name)}
      value={params[name]}
      options={[["", any], ...options]}
      choose={(value) => go(refined({ [name]: value, ...also }))}
    />
  );
  const verdicts = VERDICTS.map(({ name, label }): [string, string] => [name, label]);
  const types = KNOWN_TYPES.map((type): [string, string] => [type, sentence(type)]);
  const ranges = RANGES.map(({ name, label }): [string, string] => [name, label]);
  return (
    <search class="controls">
      <Search applied={params.q ?? ""} />
      {choice("outcome", "Any outcome", verdicts)}
      {choice("type", "Any type", types)}
      {choice("range", "Any time", ranges, { since: undefined, until: undefined })}
      {CHIPS.map((name) => {
        const value = params[name];
        if (!value) return;
        const words = `${name}: ${name === "since" || name === "until" ? dayAndMinute(Date.parse(value)) : value}`;
        return (
          <a key={name} class="button chip" href={refined({ [name]: undefined })} aria-label={`Remove ${words}`}>
            <span class="clip">{words}</span>
            <Icon name="close" />
          </a>
        );
      })}
    </search>
  );
}

function Search({ applied }: { applied: string }) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => {
    const field = input.current;
    if (field && timer.current === undefined && field.value.trim() !== applied) field.value = applied;
  }, [applied]);
  useEffect(() => {
    const shortcut = (event: KeyboardEvent) => {
      if (event.key !== "/" || event.target === input.current) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener("keydown", shortcut);
    return () => {
      removeEventListener("keydown", shortcut);
      clearTimeout(timer.current);
    };
  }, []);
  const typed = () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = undefined;
      go(refined({ q: input.current?.value.trim() }), "replace");
    }, TYPING_PAUSE);
  };
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search events"
        aria-keyshortcuts="/"
        placeholder="Search commands, statements and reasons"
        onInput={typed}
      />
    </label>
  );
}

function Newest({ filter, paused }: { filter: Params; paused: boolean }) {
  return <Loaded from={useLatest(filter, PAGE, paused)}>{(page) => <Rows page={page} filter={filter} />}</Loaded>;
}

function Earlier({ filter }: { filter: Params }) {
  return <Loaded from={useEvents(filter, PAGE, MINUTE)}>{(page) => <Rows page={page} filter={filter} />}</Loaded>;
}

function Rows({ page, filter }: { page: Latest; filter: Params }) {
  const { events, next, searchedTo, shifted } = page;
  const [error, setError] = useState<string>();
  const older = async () => {
    const cursor = shifted ? (await readEvents(eventsUrl(filter, PAGE))).next : next;
    go(refined({ cursor: cursor ?? undefined }));
  };
  if (!events.length && !next && !filter.cursor) {
    return Object.values({ ...filter, namespace: undefined }).some(Boolean) ? (
      <Empty icon="search" title="No event matches">
        <a href={link("events")}>Clear the filters</a>
      </Empty>
    ) : (
      <Empty icon="clock" title="No events yet">
        They appear here as soon as an agent's <code>gatec sync</code> ships them.
      </Empty>
    );
  }
  return (
    <>
      <EventTable events={events} />
      {error && <Notice>Cannot load older events: {error}.</Notice>}
      <div class="pager">
        <span class="muted">
          {plural(events.length, "event")} on this page
          {searchedTo && events.length < PAGE && `, searched back to ${dayAndMinute(Date.parse(searchedTo))}`}
        </span>
        {filter.cursor && (
          <a class="button" href={refined({})}>
            Newest
          </a>
        )}
        {(shifted || next) && (
          <button onClick={() => void older().catch((error: unknown) => setError(messageOf(error)))}>Older</button>
        )}
      </div>
    </>
  );
}
