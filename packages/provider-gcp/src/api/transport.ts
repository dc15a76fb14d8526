import type { Settings } from "../options.ts";
import { DirectTransport } from "./direct-transport.ts";
import { fetchTransport } from "./fetch-transport.ts";
import type { Transport } from "./http.ts";
import { ProxyTransport } from "./proxy-transport.ts";

export function transportFor({ fetch, endpoint }: Pick<Settings, "fetch" | "endpoint">): Transport {
  if (fetch) return fetchTransport(fetch);
  const hasProxy = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"].some((name) => process.env[name]);
  // Plain HTTP is for emulators, and would show the token to a proxy.
  return hasProxy && !endpoint?.startsWith("http:") ? new ProxyTransport() : new DirectTransport();
}
