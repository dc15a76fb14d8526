import { isIPv6 } from "node:net";
import { Refusal } from "./refusal.ts";

export interface Target {
  /** In one spelling: lower case, with no brackets and no last dot. */
  readonly host: string;
  readonly port: number;
}

/** Reads "host" or "host:port", as CONNECT and the Host header give them. */
export function parseTarget(authority: string, scheme: "http" | "https" = "http"): Target {
  const url = `${scheme}://${authority}`;
  if (!/^([\w.-]{1,254}|\[[\da-f:.]+\])(:\d+)?$/i.test(authority) || !URL.canParse(url)) {
    throw new Refusal(400, "That is no host name.");
  }
  const { hostname, port } = new URL(url);
  return { host: hostname.replace(/^\[|\]$|\.$/g, ""), port: Number(port || (scheme === "https" ? 443 : 80)) };
}

export function authorityOf({ host, port }: Target): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
