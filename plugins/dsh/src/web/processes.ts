/** What the system knows of a connection's processes. Each look-up rejects if its subject has gone. */

import { execFile } from "node:child_process";
import { readdir, readFile, readlink } from "node:fs/promises";
import { promisify } from "node:util";

interface Processes {
  /** None if the other end is on another machine, or is another user's. */
  atOtherEnd(ownPort: number, otherPort: number): Promise<number[]>;
  parent(pid: number): Promise<number>;
  environment(pid: number): Promise<string[]>;
}

const CLOSED = "the connection has closed";

/** The inodes of the sockets at the other end. */
async function otherEnds(ownPort: number, otherPort: number): Promise<string[]> {
  const tables = await Promise.all([readFile("/proc/net/tcp", "utf8"), readFile("/proc/net/tcp6", "utf8").catch(() => "")]);
  const rows = tables.flatMap((table) => table.split("\n")).map((row) => row.trim().split(/\s+/));
  const port = (address = "") => parseInt(address.split(":")[1] ?? "", 16);
  const between = (from: number, to: number) => rows.filter((row) => port(row[1]) === from && port(row[2]) === to);
  const isEstablished = (row: string[]) => row[3] === "01";
  const others = between(otherPort, ownPort);
  if (!between(ownPort, otherPort).some(isEstablished) || !others.every(isEstablished)) throw new Error(CLOSED);
  return others.map((row) => `socket:[${row[9] ?? ""}]`);
}

const linux: Processes = {
  async atOtherEnd(ownPort, otherPort) {
    const sockets = await otherEnds(ownPort, otherPort);
    const holders = [];
    for (const pid of (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
      const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
      const files = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => "")));
      if (files.some((file) => sockets.includes(file))) holders.push(Number(pid));
    }
    // A sender that left during the search was not found by it.
    await otherEnds(ownPort, otherPort);
    return holders;
  },
  async parent(pid) {
    const status = await readFile(`/proc/${String(pid)}/status`, "utf8");
    return Number(/^PPid:\s*(\d+)$/m.exec(status)?.[1]);
  },
  async environment(pid) {
    return (await readFile(`/proc/${String(pid)}/environ`, "utf8")).split("\0");
  },
};

async function output(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { timeout: 10_000 })).stdout;
}

const macos: Processes = {
  async atOtherEnd(ownPort, otherPort) {
    const listing = await output("/usr/sbin/lsof", "-nP", "-Fpn", `-iTCP:${String(otherPort)}`, "-sTCP:ESTABLISHED");
    const otherEnd = new RegExp(`^n.*:${String(otherPort)}->.*:${String(ownPort)}$`, "m");
    return listing.split(/^p/m).flatMap((entry) => (otherEnd.test(entry) ? [parseInt(entry)] : []));
  },
  async parent(pid) {
    return Number(await output("/bin/ps", "-o", "ppid=", "-p", String(pid)));
  },
  async environment(pid) {
    return (await output("/bin/ps", "-Eww", "-o", "command=", "-p", String(pid))).split(/\s+/);
  },
};

export const processes = process.platform === "linux" ? linux : macos;
