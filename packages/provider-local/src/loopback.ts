import type { PortAddress } from "@sandport/core";

export function onLoopback(port: number): PortAddress {
  return { host: "127.0.0.1", port, url: `http://127.0.0.1:${port}` };
}
