import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { connect as connectTls, createSecureContext, type SecureContext } from "node:tls";
import { covers } from "@sandport/core/domains";
import type { EgressSettings } from "../settings.ts";
import { isOpenToSandboxes } from "./destinations.ts";
import { connectToProxy, credentialsOf, hostProxyFor, tunnelThrough, verifying } from "./host-proxy.ts";
import { Refusal, unreachable } from "./refusal.ts";
import type { Target } from "./target.ts";

/** Behind a proxy, the host's resolver may never answer for a name outside. */
const OPTIONAL_LOOKUP_MS = 2000;

/** Where a plain request goes. With `proxyHeaders` that is the host's proxy, which needs them and the whole URL. */
export interface PlainRoute {
  readonly socket: Socket;
  readonly proxyHeaders?: readonly string[];
}

/** Makes every connection that leaves the gateway, and so is the one place that decides which may. */
export class Dialer {
  readonly #settings: EgressSettings;
  readonly #trusted: () => SecureContext;

  /** `authorities` is in PEM. */
  constructor(settings: EgressSettings, authorities: string) {
    let context: SecureContext | undefined;
    this.#settings = settings;
    this.#trusted = () => {
      context ??= createSecureContext({ ca: authorities });
      return context;
    };
  }

  async connect(target: Target): Promise<Socket> {
    const proxy = await this.#admit("https", target);
    return proxy ? tunnelThrough(proxy, target, this.#trusted) : connectDirectly(target);
  }

  /** Proxies mostly refuse a CONNECT to port 80. */
  async routePlain(target: Target): Promise<PlainRoute> {
    const proxy = await this.#admit("http", target);
    if (!proxy) return { socket: await connectDirectly(target) };
    return { socket: await connectToProxy(proxy, this.#trusted), proxyHeaders: credentialsOf(proxy) };
  }

  /** Resolves only once the server has proved that it is `host`. */
  async secure(socket: Socket, { host }: Target): Promise<Socket> {
    const secured = connectTls({ socket, ALPNProtocols: ["http/1.1"], ...verifying(host, this.#trusted()) });
    await once(secured, "secureConnect").catch(({ code }: NodeJS.ErrnoException) => {
      const remedy =
        "If its certificate is from an authority of your own, name that in NODE_EXTRA_CA_CERTS on the host.";
      throw new Refusal(502, `${host} could not be verified (${code}), so nothing was sent. ${remedy}`);
    });
    return secured.on("error", () => {});
  }

  /** Gives the host's proxy, if the way leads through it. A name that is not listed is not even looked up. */
  async #admit(scheme: "http" | "https", target: Target): Promise<URL | undefined> {
    const { host } = target;
    const { domains, hostProxies } = this.#settings;
    if (domains && !covers(domains, host)) throw new Refusal(403, `${host} is not among this sandbox's domains.`);
    const proxy = hostProxyFor(hostProxies, scheme, target);
    if (!proxy) return undefined;
    // The proxy picks the address, so one that is closed is enough to refuse.
    if (!(await addressesKnownHere(host)).every(isOpen)) throw closed(host);
    return proxy;
  }
}

const isOpen = ({ address }: LookupAddress): boolean => isOpenToSandboxes(address);
const closed = (host: string): Refusal =>
  new Refusal(403, `${host} is the host or link-local, and closed to sandboxes.`);

/** Two endings are reserved (RFC 6761), and no resolver is asked about them. */
async function addressesKnownHere(host: string): Promise<LookupAddress[]> {
  if (/(^|\.)localhost$/.test(host)) return [{ address: "127.0.0.1", family: 4 }];
  if (host.endsWith(".invalid")) return [];
  return Promise.race([lookup(host, { all: true }).catch(() => []), delay(OPTIONAL_LOOKUP_MS, [])]);
}

/** Connects to the very addresses that were checked, so that a name cannot change its meaning in between. */
async function connectDirectly({ host, port }: Target): Promise<Socket> {
  try {
    const open = (await lookup(host, { all: true })).filter(isOpen);
    if (open.length === 0) throw closed(host);
    const socket = connect({
      host: "checked.invalid",
      port,
      lookup: (_host, _options, done) => process.nextTick(done, null, open),
      autoSelectFamily: true,
      allowHalfOpen: true,
      noDelay: true,
    });
    await once(socket, "connect");
    return socket.on("error", () => {});
  } catch (error) {
    throw unreachable(host, error);
  }
}
