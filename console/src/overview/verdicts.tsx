// What the commitments have done: when, which, where, and most lately.

import { useLatest } from "../api/live.ts";
import type { Resource } from "../api/resource.ts";
import type { Counts, Stats } from "../api/types.ts";
import { keyOf, placeOf } from "../events/event.ts";
import { commitmentsOf } from "../events/explain.ts";
import { EventLink } from "../events/table.tsx";
import { count } from "../format.ts";
import { type Range, iso } from "../range.ts";
import { link, refined } from "../route.ts";
import { Bar, Columns, Legend, total } from "../ui/charts.tsx";
import { Card, Empty, Loaded, Time } from "../ui/parts.tsx";

const ROWS = 12;

interface StatsProps {
  range: Range;
  stats: Resource<Stats>;
}

export function OverTime({ range, stats }: StatsProps) {
  const href = (time: number) => link("events", { since: iso(time), until: iso(time + range.bucket) });
  return (
    <Card title="Verdicts over time" class="over-time" aside={<Legend />}>
      <Loaded from={stats}>
        {({ buckets }) =>
          buckets.some(total) ? (
            <Columns
              key={range.name}
              columns={buckets.map((bucket) => ({ ...bucket, time: Date.parse(bucket.time) }))}
              range={range}
              href={href}
            />
          ) : (
            <Empty title="No call met a commitment">{range.label}</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

/** What stops work counts first, since that is what annoys people. */
function ranked<T extends Counts>(rows: T[]): T[] {
  return rows.toSorted((a, b) => b.block + b.ask - a.block - a.ask || total(b) - total(a)).slice(0, ROWS);
}

export function ByCommitment({ range, stats }: StatsProps) {
  return (
    <Card title="Commitments that stop work most" class="flush by-commitment">
      <Loaded from={stats}>
        {({ commitments }) => {
          const most = Math.max(...ranked(commitments).map(total));
          return commitments.length ? (
            <ol class="rows">
              {ranked(commitments).map((row) => (
                <li key={row.id} class="row">
                  <div>
                    <a class="cover clip" href={link("events", { commitment: row.id, range: range.name })}>
                      <strong>{row.id}</strong>
                    </a>
                    <span class="muted small clip">{row.statement}</span>
                  </div>
                  <Bar counts={row} most={most} />
                  <b>{count(total(row))}</b>
                </li>
              ))}
            </ol>
          ) : (
            <Empty title="No commitment was met">{range.label}</Empty>
          );
        }}
      </Loaded>
    </Card>
  );
}

export function ByNamespace({ places }: { places: Stats["namespaces"] }) {
  const most = Math.max(...ranked(places).map(total));
  return (
    <Card title="By namespace" class="flush by-namespace">
      <ol class="rows">
        {ranked(places).map((row) => (
          <li key={row.namespace} class="row">
            <a class="cover clip" href={refined({ namespace: row.namespace })}>
              {row.namespace}
            </a>
            <b>{count(total(row))}</b>
            <Bar counts={row} most={most} />
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function LatestBlocks({ namespace }: { namespace?: string }) {
  const all = <a href={link("events", { outcome: "block" })}>All blocks</a>;
  return (
    <Card title="Latest blocks" class="flush latest" aside={all}>
      <Loaded from={useLatest({ namespace, outcome: "block" }, ROWS)}>
        {({ events }) =>
          events.length ? (
            <ol class="rows">
              {events.map((event) => (
                <li key={keyOf(event)} class="row">
                  <div>
                    <EventLink event={event} />
                    <span class="muted small clip">
                      {[...commitmentsOf(event), placeOf(event)].filter(Boolean).join(" · ")}
                    </span>
                  </div>
                  <Time of={event.time} as="age" />
                </li>
              ))}
            </ol>
          ) : (
            <Empty title="Nothing has been blocked" />
          )
        }
      </Loaded>
    </Card>
  );
}
