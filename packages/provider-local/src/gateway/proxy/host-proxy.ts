// The proxy that this host itself has to go through.
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { unescape as percentDecoded } from "node:querystring";
import { type ConnectionOptions, connect as connectTls, type SecureContext } from "node:tls";
import type { HostProxies } from "../settings.ts";
import { isInRange } from "./destinations.ts";
import { Refusal, unreachable } from "./refusal.ts";
import { authorityOf, type Target } from "./target.ts";

/** Undefined to go direct, as also when the variable names a kind of proxy that is not HTTP. */
export function hostProxyFor(proxies: HostProxies, scheme: "http" | "https", target: Target): URL | undefined {
  const named = proxies[scheme];
  if (!named || isExempt(proxies.exempt, target)) return undefined;
  const url = named.includes("://") ? named : `http://${named}`;
  return /^https?:/i.test(url) && URL.canParse(url) ? new URL(url) : undefined;
}

/** By curl's rules, which companies' lists are written for: a name takes in all below it, and a range is allowed. */
function isExempt(list: string, target: Target): boolean {
  const { host, port } = target;
  return (list.toLowerCase().match(/[^\s,]+/g) ?? []).some((entry) => {
    if (entry.includes("/")) return isInRange(host, entry);
    const name = entry.replace(/^\*?\./, "");
    const spellings = [host, authorityOf(target), `[${host}]`];
    const isBelow = !isIP(host) && [host, `${host}:${port}`].some((own) => own.endsWith(`.${name}`));
    return entry === "*" || spellings.includes(name) || isBelow;
  });
}

/** As a flat list of names and values. */
export function credentialsOf({ username, password }: URL): string[] {
  if (!username && !password) return [];
  const pair = `${percentDecoded(username)}:${percentDecoded(password)}`;
  return ["Proxy-Authorization", `Basic ${Buffer.from(pair).toString("base64")}`];
}

export async function connectToProxy(proxy: URL, trusted: () => SecureContext): Promise<Socket> {
  const host = proxy.hostname.replace(/^\[|\]$/g, "");
  const isSecure = proxy.protocol === "https:";
  const address = { host, port: Number(proxy.port || (isSecure ? 443 : 80)), allowHalfOpen: true, noDelay: true };
  const socket = isSecure ? connectTls({ ...address, ...verifying(host, trusted()) }) : connect(address);
  await once(socket, isSecure ? "secureConnect" : "connect").catch((error: unknown) => {
    throw unreachable("The host's own proxy", error);
  });
  return socket.on("error", () => {});
}

/** No variable of the host's turns this check off. */
export function verifying(host: string, secureContext: SecureContext): ConnectionOptions {
  return { host, secureContext, rejectUnauthorized: true, ...(!isIP(host) && { servername: host }) };
}

export async function tunnelThrough(proxy: URL, target: Target, trusted: () => SecureContext): Promise<Socket> {
  const socket = await connectToProxy(proxy, trusted);
  const path = authorityOf(target);
  const headers = ["Host", path, "Connection", "keep-alive", ...credentialsOf(proxy)];
  const asking = request({ createConnection: () => socket, method: "CONNECT", path, headers }).end();
  const [{ statusCode = 502 }, , head] = (await once(asking, "connect")) as [IncomingMessage, Socket, Buffer];
  if (statusCode >= 300) {
    socket.destroy();
    throw new Refusal(502, `The host's own proxy answered ${statusCode} for ${target.host}.`);
  }
  socket.unshift(head);
  return socket;
}
