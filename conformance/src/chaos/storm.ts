import { setTimeout as delay } from "node:timers/promises";
import { type ProviderOptions, type Sandbox, SandboxError } from "@sandport/core";
import type { SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { poll } from "@sandport/core/internal";
import { seededFaults } from "@sandport/emulators/internal";
import { tap } from "../faults/tap.ts";
import type { Call } from "../faults/wire.ts";
import type { AnyProvider } from "../suite/backend.ts";
import { startChild } from "../suite/child.ts";
import { audit, type Creation, type Report } from "./audit.ts";
import { type Cloud, openCloud, type Runtime } from "./cloud.ts";
import { draw } from "./draw.ts";
import { type Echo, echoRound, startEchoServer } from "./echoes.ts";
import { type Order, type Outcome, orderFor, place } from "./orders.ts";

export interface Plan {
  readonly runtime: Runtime;
  readonly seed: number;
  readonly commands: number;
  readonly creates: number;
  /** A request that hangs costs its whole budget, so these are shorter than a provider's own. */
  readonly budgets: ProviderOptions["budgets"];
  /** A client is killed, and a machine replaced, once in this many commands. */
  readonly upsetEvery: number;
  /** How long the provider stays open after the last call, if any sandbox is left. */
  readonly lingerMs: number;
  onProgress?(done: { commands: number; creates: number }): void;
}

const FAULT_RATE = 0.2;
const ABORT_RATE = 0.05;
/** Commands in flight when a client is killed or a machine replaced. */
const VICTIMS = 5;
const SANDBOXES = 4;
const COMMANDS_AT_ONCE = 32;
/** There is a round of keystrokes and tunnel bytes for this many commands. */
const COMMANDS_AN_ECHO_ROUND = 200;
/** A create that meets a fault mostly waits. This many end about when the commands do. */
const CREATES_AT_ONCE = 20;
/** So that no one call waits long in the guest: that wait is added to the cost of a hang. */
const CALL_MS = 8000;
const TTL_MS = 4 * 3_600_000;

/** Runs `count` tasks, `width` at a time. */
async function inParallel(count: number, width: number, task: (index: number) => Promise<void>): Promise<void> {
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < count) await task(next++);
  };
  await Promise.all(Array.from({ length: width }, work));
}

export async function runStorm(plan: Plan): Promise<Report> {
  await using cloud = await openCloud(plan.runtime);
  return await new Storm(plan, cloud).run();
}

class Storm {
  readonly #plan: Plan;
  readonly #cloud: Cloud;
  readonly #provider: AnyProvider;
  readonly #find: () => Promise<SandboxRecord[]>;
  readonly #outcomes: Outcome[] = [];
  readonly #creations: Creation[] = [];
  readonly #echoes: Echo[] = [];
  /** Each create asks for a lifetime of its own, by which the spec that the driver gets is traced to it. */
  readonly #tokens = new Map<number, string>();
  readonly #labels = new Map<string, string | undefined>();

  constructor(plan: Plan, cloud: Cloud) {
    this.#plan = plan;
    this.#cloud = cloud;
    const original = cloud.backend.provider({ budgets: plan.budgets });
    const { provider, driver } = tap(original, { carry: (call) => this.#observe(call), limits: { callMs: CALL_MS } });
    this.#provider = provider;
    this.#find = () => driver.find({}, AbortSignal.timeout(120_000));
  }

  async run(): Promise<Report> {
    const { seed, commands, creates, upsetEvery } = this.#plan;
    const { faults, emulator } = this.#cloud;
    const began = performance.now();
    // The commands' own sandboxes are made before the faults begin, and ended after them.
    await using calm = this.#cloud.backend.provider({});
    const boxes: Sandbox[] = [];
    while (boxes.length < SANDBOXES + commands / upsetEvery) {
      boxes.push(this.#provider.connect((await calm.create({ ttlMs: TTL_MS })).ref));
    }
    const doomed = boxes.slice(SANDBOXES);
    const echoRounds = Math.ceil(commands / COMMANDS_AN_ECHO_ROUND);
    await Promise.all(boxes.slice(0, Math.min(echoRounds, SANDBOXES)).map(startEchoServer));
    const pick = seededFaults({ seed, rate: FAULT_RATE });
    const wire = { requests: 0, faults: 0 };
    faults.pickFaults((request) => {
      const fault = pick(request);
      wire.requests++;
      if (fault) wire.faults++;
      return fault;
    });

    const command = (index: number): Promise<void> => {
      const box = boxes[index % SANDBOXES] as Sandbox;
      const turn = index % upsetEvery;
      if (turn >= 2 * VICTIMS) return this.#command(box, index);
      const count = Math.min(VICTIMS, commands - index);
      const orders = Array.from({ length: count }, (_, offset) => orderFor(seed, index + offset, offset * 0.2));
      if (turn === 0) return this.#killClient(box, orders);
      return turn === VICTIMS ? this.#replaceMachine(doomed.pop() as Sandbox, orders) : Promise.resolve();
    };
    await Promise.all([
      inParallel(commands, COMMANDS_AT_ONCE, command),
      inParallel(creates, CREATES_AT_ONCE, (index) => this.#create(index)),
      inParallel(echoRounds, SANDBOXES, async (round) => {
        this.#echoes.push(...(await echoRound(boxes[round % SANDBOXES] as Sandbox, seed, round)));
      }),
    ]);

    // The provider is still open, and goes on looking for orphans through the same faults.
    const strays = (): string[] => emulator.sandboxIds().filter((id) => !boxes.some((box) => box.id === id));
    const leftAtFirst = strays().length;
    await poll(async () => strays().length === 0 || undefined, { timeoutMs: this.#plan.lingerMs });

    faults.pickFaults(undefined);
    await faults.settle();
    // A start that was held back has had its chance once each guest has taken a later one.
    await Promise.all(boxes.slice(0, SANDBOXES).map((box) => box.run("sleep 1")));
    await Promise.all(boxes.map((box) => calm.terminate(box.id)));
    for (const { id, label } of await this.#find()) this.#labels.set(id, label);
    const left = emulator.sandboxIds().map((id) => ({ id, label: this.#labels.get(id) }));
    const facts = { executions: await this.#cloud.executions(), left };
    await this.#provider.close();
    const seconds = Math.round((performance.now() - began) / 1000);
    return {
      runtime: this.#plan.runtime,
      seed,
      seconds,
      ...wire,
      leftAtFirst,
      ...audit(this.#outcomes, this.#creations, facts, this.#echoes),
    };
  }

  async #observe(call: Call): Promise<unknown> {
    if (call.operation !== "create") return call.send();
    const { ttlMs, token, label } = call.input as SandboxSpec;
    this.#tokens.set(ttlMs, token);
    const record = (await call.send()) as SandboxRecord;
    this.#labels.set(record.id, label);
    return record;
  }

  #abortSignal(question: string, withinMs: number): AbortSignal | undefined {
    const { seed } = this.#plan;
    if (draw(seed, `abort ${question}`) >= ABORT_RATE) return undefined;
    return AbortSignal.timeout(Math.floor(draw(seed, `when ${question}`) ** 2 * withinMs));
  }

  #note(outcome: Outcome): void {
    this.#outcomes.push(outcome);
    this.#plan.onProgress?.({ commands: this.#outcomes.length, creates: this.#creations.length });
  }

  async #command(box: Sandbox, index: number): Promise<void> {
    const signal = this.#abortSignal(`command ${index}`, 1000);
    const order = orderFor(this.#plan.seed, index, signal ? 0.3 : 0);
    this.#note({ order, upset: signal ? "abort" : "none", told: await place(box, order, signal) });
  }

  /** As after a crash, the keyed commands are then given again; of the others nobody hears. */
  async #killClient(box: Sandbox, orders: Order[]): Promise<void> {
    const keyed = orders.map((order, index): Order => ({ ...order, style: index % 2 === 0 ? "keyed" : "run" }));
    const client = startChild(
      this.#cloud.backend.child,
      { budgets: this.#plan.budgets },
      async (provider, input, report) => {
        const box = provider.connect(input.ref);
        const runs = input.keyed.map(({ name, command, style }) =>
          box.run(command, { idempotencyKey: style === "keyed" ? name : undefined }).catch(() => {}),
        );
        await Promise.race(runs);
        report("under way");
        await Promise.all(runs);
      },
      { ref: box.ref, keyed },
    );
    await client.next();
    await delay(draw(this.#plan.seed, `kill ${orders[0]?.name}`) * 300);
    await client.kill();
    for (const order of keyed) {
      const told = order.style === "keyed" ? await place(box, order) : ({ is: "nothing" } as const);
      this.#note({ order, upset: "killed client", told });
    }
  }

  async #replaceMachine(box: Sandbox, orders: Order[]): Promise<void> {
    const [last, ...early] = orders as [Order, ...Order[]];
    const give = async (order: Order): Promise<void> =>
      this.#note({ order, upset: "replaced machine", told: await place(box, order) });
    const running = early.map(give);
    await delay(draw(this.#plan.seed, `replace ${last.name}`) * 1000);
    await this.#cloud.emulator.replace(box.id);
    await Promise.all([...running, give(last)]);
  }

  async #create(index: number): Promise<void> {
    const ttlMs = TTL_MS + index;
    const signal = this.#abortSignal(`create ${index}`, 3000);
    const answer = await this.#provider.create({ ttlMs, signal }).catch((error: unknown) => {
      if (SandboxError.is(error)) return error;
      throw error;
    });
    const [box, error] = SandboxError.is(answer) ? [undefined, answer] : [answer, undefined];
    const terminateFailed = await box?.terminate().then(
      () => false,
      () => true,
    );
    const token = this.#tokens.get(ttlMs);
    this.#creations.push({ token, aborted: signal !== undefined, id: box?.id, error, terminateFailed });
  }
}
