import { DAY, HOUR, MINUTE } from "./format.ts";

export interface Range {
  name: string;
  label: string;
  length: number;
  /** What one column of a chart covers. */
  bucket: number;
}

export const DEFAULT_RANGE: Range = { name: "24h", label: "Last 24 hours", length: DAY, bucket: 30 * MINUTE };

export const RANGES: Range[] = [
  { name: "1h", label: "Last hour", length: HOUR, bucket: MINUTE },
  { name: "6h", label: "Last 6 hours", length: 6 * HOUR, bucket: 10 * MINUTE },
  DEFAULT_RANGE,
  { name: "7d", label: "Last 7 days", length: 7 * DAY, bucket: 3 * HOUR },
  { name: "30d", label: "Last 30 days", length: 30 * DAY, bucket: 12 * HOUR },
];

export const rangeNamed = (name: string | undefined) => RANGES.find((range) => range.name === name);

/** The start of the first of the range's buckets, of which the last holds `now`. */
export function startOf({ length, bucket }: Range, now: number): number {
  return Math.floor(now / bucket) * bucket + bucket - length;
}

export const iso = (time: number) => new Date(time).toISOString();
