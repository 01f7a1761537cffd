export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const whole = new Intl.NumberFormat();
const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 3 });

/** Exact, until it would not fit a tile or an axis. */
export const count = (value: number) => (value < 100_000 ? whole : compact).format(value);

export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** `session-start` and `auditId` as "Session start" and "Audit id". */
export function sentence(name: string): string {
  const words = name.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`).replace(/[-_]/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function duration(milliseconds: number): string {
  if (milliseconds < MINUTE) return `${Math.round(milliseconds / 1000)} s`;
  if (milliseconds < HOUR) return `${Math.floor(milliseconds / MINUTE)} min`;
  return milliseconds < 2 * DAY ? `${Math.floor(milliseconds / HOUR)} h` : `${Math.floor(milliseconds / DAY)} days`;
}

function timeFormat(options: Intl.DateTimeFormatOptions) {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (time: number) => (Number.isNaN(time) ? "an unknown time" : format.format(time));
}

export const toMinute = timeFormat({ hour: "2-digit", minute: "2-digit" });
export const toSecond = timeFormat({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
export const toDay = timeFormat({ month: "short", day: "numeric" });
export const inFull = timeFormat({ dateStyle: "medium", timeStyle: "long" });
export const dayAndMinute = (time: number) => `${toDay(time)}, ${toMinute(time)}`;

export const shortDigest = (digest: string) => digest.slice(0, 12);
