import type { AgentPage, Inbox, Stats } from "../api/types.ts";
import { count, plural } from "../format.ts";
import { isStuck, needsPerson } from "../inbox/items.ts";
import type { Range } from "../range.ts";
import { link } from "../route.ts";
import { Sparkline, VERDICTS } from "../ui/charts.tsx";
import { Icon, type IconName } from "../ui/icon.tsx";
import type { Tone } from "../ui/parts.tsx";

const MEANINGS = {
  block: "stopped by a rule",
  ask: "left to a person",
  warn: "went on, with a warning",
  observed: "met a rule on trial",
};

interface TilesProps {
  range: Range;
  stats?: Stats;
  agents?: AgentPage["totals"];
  inbox?: Inbox;
}

export function Tiles({ range, stats, agents, inbox }: TilesProps) {
  const paused = inbox?.sessions.filter(isStuck).length;
  const warnings = inbox?.sessions.filter((item) => needsPerson(item) && !item.paused).length;
  return (
    <div class="tiles">
      {VERDICTS.map(({ name, label }) => (
        <Tile
          key={name}
          label={label}
          tone={name}
          icon={name}
          value={stats?.buckets.reduce((sum, bucket) => sum + bucket[name], 0)}
          trend={stats?.buckets.map((bucket) => bucket[name])}
          note={MEANINGS[name]}
          href={link("events", { outcome: name, range: range.name })}
        />
      ))}
      <Tile
        label="Stale agents"
        tone={agents?.stale ? "warn" : "neutral"}
        icon="layers"
        urgent={Boolean(agents?.stale)}
        value={agents?.stale}
        note={agents && `${count(agents.current)} current, ${count(agents.silent)} silent`}
        href={link("rollouts", { state: agents?.stale ? "stale" : undefined })}
      />
      <Tile
        label="Paused sessions"
        tone={paused ? "block" : "neutral"}
        icon="pause"
        urgent={Boolean(paused)}
        value={paused}
        note={warnings ? `and ${plural(warnings, "warning")} to review` : "waiting for a person"}
        href={link("inbox")}
      />
    </div>
  );
}

interface TileProps {
  label: string;
  tone: Tone;
  icon: IconName;
  urgent?: boolean;
  /** Unknown is not zero. */
  value: number | undefined;
  trend?: number[];
  note: string | undefined;
  href: string;
}

function Tile({ label, tone, icon, urgent, value, trend, note, href }: TileProps) {
  return (
    <a class={`card tile ${tone} ${urgent ? "urgent" : ""}`} href={href}>
      <span class="label">
        <Icon name={icon} />
        {label}
      </span>
      <span class="figure">
        <strong>{value === undefined ? "–" : count(value)}</strong>
        {trend?.some(Boolean) && <Sparkline values={trend} />}
      </span>
      <span class="muted small clip">{note}</span>
    </a>
  );
}
