import type { Capability, CreateOptions } from "@sandport/core";
import { SandboxError } from "@sandport/core";
import { expect } from "vitest";
import type { AnyProvider, AnySandbox } from "../suite/backend.ts";

const PYTHON_SERVER =
  "import http.server,socketserver,sys;socketserver.TCPServer(('',int(sys.argv[1])),http.server.SimpleHTTPRequestHandler).serve_forever()";
const NODE_SERVER =
  "require('http').createServer((q,r)=>fs.readFile('.'+q.url,(e,d)=>r.writeHead(e?404:200).end(d))).listen(process.argv[1])";

/** A script that serves its folder over HTTP, with whatever the sandbox has. */
export const serve = (port: number): string => `
  if busybox httpd --help >/dev/null 2>&1; then exec busybox httpd -f -p ${port}; fi
  if command -v python3 >/dev/null; then exec python3 -c "${PYTHON_SERVER}" ${port}; fi
  if command -v node >/dev/null; then exec node -e "${NODE_SERVER}" ${port}; fi
  echo "This case needs busybox httpd, python3 or node in the sandbox." >&2; exit 1`;

/** A script that connects to a port, and exits 0 if it could. */
export const dial = (port: number, host = "127.0.0.1"): string => `
  if command -v bash >/dev/null; then exec bash -c ': </dev/tcp/${host}/${port}'; fi
  nc -w 2 ${host} ${port} </dev/null`;

/** A runtime may refuse ports together with denied egress, if it says what to change. */
export async function createWithPorts(provider: AnyProvider, options: CreateOptions<Capability>): Promise<AnySandbox> {
  try {
    return await provider.create(options);
  } catch (error) {
    if (!SandboxError.is(error, "UNSUPPORTED")) throw error;
    expect(error.message).toContain('egress: "allow"');
    return provider.create({ ...options, egress: "allow" });
  }
}

export async function fetchText(url: string, path: string): Promise<string> {
  const options = { headers: { connection: "close" }, signal: AbortSignal.timeout(60_000) };
  return (await fetch(new URL(path, url), options)).text();
}
