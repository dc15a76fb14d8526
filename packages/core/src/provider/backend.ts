import { retryRead, retryRepeatable, sendOnce } from "../delivery/retry.ts";
import type { Driver, SandboxQuery, SandboxRecord } from "../drivers/driver.ts";
import type { DriverContext } from "../drivers/driver-context.ts";
import { SandboxError } from "../errors/sandbox-error.ts";
import { Connections } from "../sandbox/connections.ts";
import type { SandboxState } from "../sandbox/sandbox.ts";
import { invalidInput } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";
import type { Capability, Traits } from "./capability.ts";
import { type BackendCall, callBackend, createContext } from "./context.ts";
import type { Budgets, ProviderOptions } from "./provider-options.ts";
import { resolveBudgets } from "./settings.ts";
import { type CapabilityFlags, capabilityFlags } from "./supports.ts";

type Request<T> = (signal: AbortSignal) => Promise<T>;
type Signal = AbortSignal | undefined;

const methodsFor: Partial<Record<Capability, readonly (keyof Driver)[]>> = {
  pause: ["pause", "resume"],
  ports: ["port"],
  snapshots: ["snapshot", "deleteSnapshot"],
};

/** A driver as the core uses it: every call has a deadline, an event, and the retries that are safe for it. */
export class Backend {
  readonly driver: Driver;
  readonly context: DriverContext;
  readonly options: ProviderOptions;
  readonly name: string;
  readonly capabilities: CapabilityFlags;
  readonly traits: Traits;
  readonly budgets: Budgets;
  readonly connections: Connections = new Connections(this);

  constructor(createDriver: (context: DriverContext) => Driver, options: ProviderOptions) {
    this.options = options;
    this.context = createContext(options, () => this.budgets ?? resolveBudgets(options.budgets));
    this.driver = createDriver(this.context);
    checkDriver(this.driver);
    const { name, capabilities, traits, budgets, guest } = this.driver;
    this.name = name;
    this.capabilities = capabilityFlags(capabilities);
    this.budgets = resolveBudgets(options.budgets, budgets);
    const maxTtlMs = Math.min(traits.maxTtlMs, options.maxTtlMs ?? traits.maxTtlMs);
    this.traits = Object.freeze({ ...traits, maxTtlMs, recovery: guest === undefined });
  }

  /** One try. */
  call<T>(call: BackendCall, request: Request<T>): Promise<T> {
    return callBackend(this.context, call, request);
  }

  read<T>(call: BackendCall, request: Request<T>): Promise<T> {
    return retryRead(() => this.call(call, request), { ...call, context: this.context });
  }

  /** For a write that is safe to repeat. */
  repeat<T>(call: BackendCall, request: Request<T>): Promise<T> {
    return retryRepeatable(() => this.call(call, request), { ...call, context: this.context });
  }

  write<T>(call: BackendCall, request: Request<T>): Promise<T> {
    return sendOnce(() => this.call(call, request), { ...call, context: this.context });
  }

  get(id: string, signal: Signal): Promise<SandboxRecord | undefined> {
    return this.read({ operation: "get", sandboxId: id, signal }, (deadline) => this.driver.get(id, deadline));
  }

  /** One try, for a caller that is already retrying. */
  async stateOf(id: string, signal: Signal): Promise<SandboxState> {
    const call = { operation: "get", sandboxId: id, signal };
    return (await this.call(call, (deadline) => this.driver.get(id, deadline)))?.state ?? "terminated";
  }

  find(query: SandboxQuery, signal: Signal): Promise<SandboxRecord[]> {
    return this.read({ operation: "list", signal }, (deadline) => this.driver.find(query, deadline));
  }

  /** An id goes into URLs, paths and refs, so one from the backend is checked like one from the caller. */
  checked(record: SandboxRecord): SandboxRecord {
    if (schemas.id.safeParse(record?.id).success) return record;
    const message = `${this.name} gave a sandbox id that is not 1 to 128 letters, digits, "_" or "-".`;
    throw new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "unknown" });
  }
}

function checkDriver(driver: Driver): void {
  if ((driver.channel === undefined) === (driver.guest === undefined)) {
    throw invalidInput(`The driver ${driver.name} must have exactly one of channel and guest.`);
  }
  if (driver.maxLabelLength !== undefined && !(driver.maxLabelLength >= 64)) {
    throw invalidInput(`The driver ${driver.name} must have a maxLabelLength of at least 64.`);
  }
  for (const capability of driver.capabilities) {
    const missing = methodsFor[capability]?.find((method) => driver[method] === undefined);
    if (missing) throw invalidInput(`The driver ${driver.name} claims "${capability}" but has no ${missing} method.`);
  }
}
