// Runs on the host beside a container that has no network, for as long as the container lives. If it dies, the
// container is left with no way in or out.
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { asSandboxError, poll, unsupported, withDeadline } from "@sandport/core/internal";
import { type Egress, openEgress } from "../../gateway/egress.ts";
import { publishPorts } from "../../gateway/ports.ts";
import { splice } from "../../gateway/splice.ts";
import type { Trust } from "../../gateway/trust.ts";
import { SYSTEM_BUNDLES } from "../../gateway/variables.ts";
import { Containers, recordOf } from "../containers.ts";
import { Engine } from "../engine/engine.ts";
import { askScript } from "../engine/exec.ts";
import { AUTHORITY_FILES } from "./inside.ts";
import type { Answer, Attach, Listen } from "./messages.ts";
import { Relay } from "./relay.ts";

const REQUEST_MS = 60_000;
/** For an engine that does not answer. */
const GIVE_UP_MS = 5 * 60_000;

/** $1 bytes come in, of which the first $2 are the extra ones. What the image trusts is added. */
const INSTALL_TRUST = `umask 022
head -c "$1" >${AUTHORITY_FILES.all} && head -c "$2" ${AUTHORITY_FILES.all} >${AUTHORITY_FILES.extra} || exec echo failed
cat "$SSL_CERT_FILE" ${SYSTEM_BUNDLES.join(" ")} "$NODE_EXTRA_CA_CERTS" >>${AUTHORITY_FILES.all}
cat "$NODE_EXTRA_CA_CERTS" >>${AUTHORITY_FILES.extra}
echo done`;

const creator = new Socket({ fd: 3 }).on("error", () => {});
const requests = createInterface(creator)
  .on("error", () => {})
  [Symbol.asyncIterator]();
const answer = (value: Answer): unknown => creator.write(`${JSON.stringify(value)}\n`);

async function nextRequest<T extends Listen | Attach>(): Promise<T> {
  const { done, value } = await requests.next();
  return done ? process.exit() : (JSON.parse(value) as T);
}

async function installTrust(engine: Engine, id: string, { usual, extra }: Trust, signal: AbortSignal): Promise<void> {
  const input = extra + usual;
  const script = { text: INSTALL_TRUST, args: [`${input.length}`, `${extra.length}`], input };
  if ((await askScript(engine, id, script, signal)) === "done") return;
  throw unsupported("With a list of domains or with secrets, the image needs `head` and a writable /dev/shm.");
}

async function lives(containers: Containers, id: string): Promise<boolean> {
  const look = async (): Promise<boolean> => {
    const container = await containers.inspect(id, AbortSignal.timeout(REQUEST_MS));
    return container !== undefined && recordOf(container).state !== "terminated";
  };
  return (await poll(() => look().catch(() => undefined), { timeoutMs: GIVE_UP_MS })) ?? false;
}

async function main(): Promise<void> {
  const settings = await nextRequest<Listen>();
  const neverAttached = setTimeout(() => process.exit(), Math.min(2 * settings.patienceMs, 2 ** 31 - 1));
  const engine = new Engine(async () => settings.engine);
  const containers = new Containers(engine, settings.runtime);
  let relay: Promise<Relay> | undefined;
  const hostPorts = await publishPorts(settings.ports, (visitor, port) => {
    visitor.on("error", () => {});
    if (relay) void relay.then((running) => splice(visitor, running.connect(port)));
    else visitor.destroy();
  });
  answer({ hostPorts });
  const egress: Egress | undefined = settings.egress && (await openEgress(settings.egress));

  const { id } = await nextRequest<Attach>();
  const onClient = egress && ((client: Duplex) => egress.proxy.emit("connection", client));
  const inTime = <T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> =>
    withDeadline("starting the gateway's relay", settings.patienceMs, undefined, work);
  const startRelay = (): Promise<Relay> => inTime((signal) => Relay.start({ engine, id, onClient }, signal));
  relay = startRelay();
  await Promise.all([relay, egress && inTime((signal) => installTrust(engine, id, egress.trust, signal))]);
  clearTimeout(neverAttached);
  answer({ hostPorts });

  // A command may kill the relay at any time. A paused container starts no new one until it is resumed.
  const restart = async (): Promise<Relay | undefined> =>
    (await lives(containers, id)) ? startRelay().catch(() => undefined) : process.exit();
  for (;;) {
    await (await relay).ended;
    relay = poll(restart, { timeoutMs: Number.POSITIVE_INFINITY, maxIntervalMs: 1000 }) as Promise<Relay>;
  }
}

// So that `killall node` passes it by.
process.title = "sandport-gateway";
// One connection's trouble must not close the sandbox's network.
process.on("uncaughtException", () => {});
creator.write("started");
main().catch((error: unknown) => {
  const { code, message } = asSandboxError(error);
  answer({ failure: { code, message } });
  creator.end(() => process.exit(1));
});
