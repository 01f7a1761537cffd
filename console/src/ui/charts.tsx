// Charts of verdicts. They are plain boxes, so they follow the page's size and theme, and every part is a link.

import { useState } from "preact/hooks";
import type { Counts } from "../api/types.ts";
import { DAY, count, dayAndMinute, toDay, toMinute } from "../format.ts";
import type { Range } from "../range.ts";

export const VERDICTS = [
  { name: "block", label: "Blocked" },
  { name: "ask", label: "Asked" },
  { name: "warn", label: "Warned" },
  { name: "observed", label: "Observed" },
] as const;

export const total = (counts: Counts) => counts.block + counts.ask + counts.warn + counts.observed;

const inWords = (counts: Counts) =>
  VERDICTS.map(({ name, label }) => `${count(counts[name])} ${label.toLowerCase()}`).join(", ");

export function Legend() {
  return (
    <ul class="legend">
      {VERDICTS.map(({ name, label }) => (
        <li key={name}>
          <i class={`swatch ${name}`} />
          {label}
        </li>
      ))}
    </ul>
  );
}

function Segments({ counts }: { counts: Counts }) {
  return VERDICTS.map(
    ({ name }) => counts[name] > 0 && <i key={name} class={name} style={{ flexGrow: counts[name] }} />,
  );
}

export function Bar({ counts, most }: { counts: Counts; most: number }) {
  return (
    <span class="bar" role="img" aria-label={inWords(counts)} title={inWords(counts)}>
      <span style={{ width: `${(100 * total(counts)) / most}%` }}>
        <Segments counts={counts} />
      </span>
    </span>
  );
}

export function Sparkline({ values }: { values: number[] }) {
  const [most, last] = [Math.max(...values), values.length - 1];
  const points = values.map((value, index) => `${index},${most - value}`).join(" ");
  return (
    <svg class="sparkline" viewBox={`0 0 ${last} ${most}`} preserveAspectRatio="none" aria-hidden="true">
      <polygon points={`0,${most} ${points} ${last},${most}`} />
      <polyline points={points} />
    </svg>
  );
}

/** Round values from the top of an axis down to 0, in five steps at most. */
function axis(most: number): number[] {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 5, 1)));
  const step = power * ([1, 2, 5].find((factor) => 5 * factor * power >= most) ?? 10);
  const steps = Math.max(Math.ceil(most / step), 2);
  return Array.from({ length: steps + 1 }, (_, index) => (steps - index) * step);
}

/** The label under a column that is the first of a sixth of the range, or of a day, by the reader's clock. */
function tick(time: number, { length, bucket }: Range): string | undefined {
  const every = length <= DAY ? length / 6 : Math.round(length / 6 / DAY) * DAY;
  const local = time - new Date(time).getTimezoneOffset() * 60_000;
  return local % every < bucket ? (length <= DAY ? toMinute : toDay)(time) : undefined;
}

export interface Column extends Counts {
  time: number;
}

export function Columns({ columns, range, href }: { columns: Column[]; range: Range; href: (time: number) => string }) {
  // The chart is one stop for Tab, and the arrow keys move within it.
  const [stop, setStop] = useState(columns.length - 1);
  const lines = axis(Math.max(...columns.map(total)));
  const move = (event: KeyboardEvent & { currentTarget: HTMLElement }) => {
    const target = { ArrowLeft: stop - 1, ArrowRight: stop + 1, Home: 0, End: columns.length - 1 }[event.key];
    if (target === undefined || event.altKey) return;
    event.preventDefault();
    event.currentTarget.querySelectorAll("a")[target]?.focus();
  };
  return (
    <div class="chart">
      <div class="gridlines" aria-hidden="true">
        {lines.map((value) => (
          <div key={value}>
            <span>{count(value)}</span>
          </div>
        ))}
      </div>
      <div class="columns" role="group" aria-label="Columns, oldest first. Use the arrow keys." onKeyDown={move}>
        {columns.map((column, index) => {
          const period = `${dayAndMinute(column.time)} – ${toMinute(column.time + range.bucket)}`;
          return (
            <a
              key={column.time}
              href={href(column.time)}
              aria-label={`${period}: ${inWords(column)}`}
              tabIndex={index === stop ? 0 : -1}
              onFocus={() => setStop(index)}
            >
              <span class="stack" style={{ height: `${(100 * total(column)) / (lines[0] ?? 1)}%` }}>
                <Segments counts={column} />
              </span>
              <span class="tick">{tick(column.time, range)}</span>
              <span class={`tip ${index < columns.length / 2 ? "after" : "before"}`}>
                <strong>{period}</strong>
                {VERDICTS.map(({ name, label }) => (
                  <span key={name}>
                    <i class={`swatch ${name}`} />
                    {label}
                    <b>{count(column[name])}</b>
                  </span>
                ))}
              </span>
            </a>
          );
        })}
      </div>
    </div>
  );
}
