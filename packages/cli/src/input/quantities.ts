import { InvalidArgumentError } from "commander";

const TIME_UNITS: [RegExp, number][] = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];
const NUMBER = String.raw`(\d+(?:\.\d+)?|\.\d+)`;

/** "90s", "1h30m", "1.5 hours" or "0", in milliseconds. */
export function parseAge(text: string): number {
  const typed = text.trim().toLowerCase();
  if (/^0+$/.test(typed)) return 0;
  // Tools disagree on whether a bare number is seconds or milliseconds.
  if (new RegExp(`^${NUMBER}$`).test(typed)) throw new InvalidArgumentError(`Add a unit: ${typed}s or ${typed}m.`);
  const parts = [...typed.matchAll(new RegExp(String.raw`${NUMBER}\s*([a-z]+)\s*`, "gy"))];
  const total = parts.reduce(
    (sum, [, amount, unit = ""]) =>
      sum + Number(amount) * (TIME_UNITS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN),
    0,
  );
  if (typed === "" || parts.map(([whole]) => whole).join("") !== typed || !Number.isFinite(total)) {
    throw new InvalidArgumentError("Give a duration such as 90s, 15m or 1h30m.");
  }
  return Math.round(total);
}

export function parseDuration(text: string): number {
  const ms = parseAge(text);
  if (ms === 0) throw new InvalidArgumentError("It must be above zero.");
  return ms;
}

/** "512m" or "2GiB", in MiB. As in docker, the units are binary however they are spelled. */
export function parseMemory(text: string): number {
  const [, amount, unit] = new RegExp(String.raw`^${NUMBER}\s*([mg])(?:i?b?)$`, "i").exec(text.trim()) ?? [];
  if (!(Number(amount) > 0)) throw new InvalidArgumentError("Give a size with its unit, such as 512m or 2g.");
  return Math.ceil(Number(amount) * (unit?.toLowerCase() === "g" ? 1024 : 1));
}

export function parseCpus(text: string): number {
  if (!new RegExp(`^${NUMBER}$`).test(text) || Number(text) === 0) {
    throw new InvalidArgumentError("Give a number above zero, such as 2 or 0.5.");
  }
  return Number(text);
}

export function parseCount(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

const isPort = (text: string): boolean => /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65_535;

export function parsePort(text: string): number {
  if (!isPort(text)) {
    throw new InvalidArgumentError("Give the sandbox's own port, from 1 to 65535. The host's is picked for you.");
  }
  return Number(text);
}

export interface PortPair {
  /** 0 for any that is free. */
  hostPort: number;
  guestPort: number;
}

/** "3000", "8080:3000", and "0:3000" or ":3000", as in kubectl. */
export function parsePortPair(text: string): PortPair {
  const [host = "", guest = host, ...extra] = text.split(":");
  if (!isPort(guest) || !(isPort(host) || host === "" || host === "0") || extra.length > 0) {
    throw new InvalidArgumentError("Give PORT or HOST_PORT:PORT, from 1 to 65535. It listens on 127.0.0.1 only.");
  }
  return { hostPort: Number(host), guestPort: Number(guest) };
}

/** For a flag that may be given many times. */
export function repeated<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}
