import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { SandboxError } from "@sandport/core";
import type { DriverContext, SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { withDeadline } from "@sandport/core/internal";
import { startInBackground } from "../../background/start.ts";
import { planGateway } from "../../gateway/plan.ts";
import type { GatewaySettings } from "../../gateway/settings.ts";
import { egressVariables, trustVariables } from "../../gateway/variables.ts";
import { type Labels, labels } from "../../images/labels.ts";
import { type Container, type Containers, shortId } from "../containers.ts";
import { hostnameOf, isOnBridge } from "../network.ts";
import { AUTHORITY_FILES } from "./inside.ts";
import { withGatewayLabel } from "./label.ts";
import type { Answer, Attach, Listen } from "./messages.ts";

/** The creator's side of gateways, from their start until each has its container. From then on they need nobody. */
export class Gateways {
  readonly #containers: Containers;
  readonly #context: DriverContext;
  /** By the label of their create. */
  readonly #waiting = new Map<string, StartedGateway>();

  constructor(containers: Containers, context: DriverContext) {
    this.#containers = containers;
    this.#context = context;
  }

  /** Starts a gateway if the sandbox needs one, and has `create` make the container with what that adds to its labels. */
  async around(
    spec: SandboxSpec,
    stored: Labels,
    create: (stored: Labels) => Promise<SandboxRecord>,
    signal: AbortSignal,
  ): Promise<SandboxRecord> {
    const settings = isOnBridge(spec) ? undefined : planGateway(spec);
    if (!settings) return create(stored);
    const gateway = this.#waiting.get(spec.label) ?? this.#start(spec.label, settings);
    const { egress, ports } = settings;
    const env = egress ? { ...egressVariables(egress, hostnameOf(spec)), ...trustVariables(AUTHORITY_FILES) } : {};
    try {
      const hostPorts = ports.length > 0 ? await until(signal, gateway.listening) : {};
      const record = await create(withGatewayLabel(stored, { env, hostPorts }));
      gateway.containerId = record.id;
      return record;
    } catch (error) {
      if (!(await this.#mayExist(spec, error, signal))) gateway.letGo();
      throw error;
    }
  }

  /** Resolves once the container's gateway is at work, if it has one. Safe to repeat. */
  async attach({ Id, Config }: Container, signal: AbortSignal): Promise<void> {
    const gateway = this.#waiting.get(Config.Labels?.[labels.label] ?? "");
    if (gateway) await until(signal, gateway.attach(shortId(Id)));
  }

  /** For a container that is deleted before it has booted. */
  abandon(id: string): void {
    for (const gateway of this.#waiting.values()) if (gateway.containerId === id) gateway.letGo();
  }

  #start(label: string, settings: GatewaySettings): StartedGateway {
    const { engine, runtime } = this.#containers;
    const patienceMs = this.#context.budgets().readyMs;
    const listen = engine.address().then((address) => ({ ...settings, engine: address, runtime, patienceMs }));
    // One that has failed stays for a while, so that `attach` reports it.
    const expiry = setTimeout(() => gateway.letGo(), Math.min(2 * patienceMs, 2 ** 31 - 1)).unref();
    const gateway = new StartedGateway(listen, () => {
      clearTimeout(expiry);
      if (this.#waiting.get(label) === gateway) this.#waiting.delete(label);
    });
    this.#waiting.set(label, gateway);
    return gateway;
  }

  /** A name may be taken by this very create, if a relay sent it twice. */
  async #mayExist({ label, nameKey = "" }: SandboxSpec, error: unknown, signal: AbortSignal): Promise<boolean> {
    if (!SandboxError.is(error) || error.effect !== "none") return true;
    if (error.code !== "CONFLICT") return false;
    const holders = await this.#containers.list({ name: [nameKey] }, signal).catch(() => undefined);
    return holders?.some((holder) => holder.label === label) ?? true;
  }
}

const until = <T>(signal: AbortSignal, outcome: Promise<T>): Promise<T> =>
  withDeadline("gateway", Number.POSITIVE_INFINITY, signal, () => outcome);

class StartedGateway {
  containerId: string | undefined;
  readonly listening: Promise<Record<number, number>>;
  readonly #process: Promise<{ socket: Socket; answers: AsyncIterator<string> }>;
  readonly #onLetGo: () => void;
  #attached: Promise<void> | undefined;

  constructor(listen: Promise<Listen>, onLetGo: () => void) {
    this.#onLetGo = onLetGo;
    this.#process = startInBackground("sandport-gateway", {}, () => {}).then((socket) => ({
      socket,
      answers: createInterface(socket)[Symbol.asyncIterator](),
    }));
    this.listening = listen.then((request) => this.#ask(request));
    for (const outcome of [this.#process, this.listening]) outcome.catch(() => {});
  }

  attach(id: string): Promise<void> {
    this.containerId = id;
    this.#attached ??= this.listening.then(() => this.#ask({ id })).then(() => this.letGo());
    return this.#attached;
  }

  /** One that has no container yet ends with this. */
  letGo(): void {
    this.#onLetGo();
    this.#process.then(({ socket }) => socket.destroy()).catch(() => {});
  }

  async #ask(request: Listen | Attach): Promise<Record<number, number>> {
    const answer = await this.#exchange(request).catch((cause: unknown) => {
      const message = `Ports and egress need a gateway here, and ${process.execPath} did not keep running as one.`;
      throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
    });
    if ("hostPorts" in answer) return answer.hostPorts;
    throw new SandboxError(answer.failure.code, answer.failure.message, { effect: "none" });
  }

  async #exchange(request: Listen | Attach): Promise<Answer> {
    const { socket, answers } = await this.#process;
    socket.ref().write(`${JSON.stringify(request)}\n`);
    const { done, value } = await answers.next().finally(() => socket.unref());
    if (done) throw new Error("It ended without an answer.");
    return JSON.parse(value) as Answer;
  }
}
