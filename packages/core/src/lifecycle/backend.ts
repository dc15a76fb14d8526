import type { Traits } from "../api/capability.ts";
import type { Budgets, ProviderOptions } from "../api/provider-options.ts";
import { amend, asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import * as schemas from "../api/schemas.ts";
import { resolveBudgets } from "../api/settings.ts";
import { type CapabilityFlags, capabilityFlags } from "../api/supports.ts";
import { withDeadline } from "../delivery/deadline.ts";
import { retryRead, retryRepeatable, sendOnce } from "../delivery/retry.ts";
import { checkDriver } from "../driver/check-driver.ts";
import { type BackendCall, callBackend, createContext } from "../driver/context.ts";
import type { Driver, SandboxQuery, SandboxRecord, SandboxStatus } from "../driver/driver.ts";
import type { DriverContext } from "../driver/driver-context.ts";
import type { AdaptedDriver } from "./adapted-driver.ts";

type Request<T> = (signal: AbortSignal) => Promise<T>;
type Signal = AbortSignal | undefined;

/** A driver as the core uses it: every call has a deadline, an event, and the retries that are safe for it. */
export class Backend {
  readonly driver: AdaptedDriver;
  readonly context: DriverContext;
  readonly options: ProviderOptions;
  readonly name: string;
  readonly capabilities: CapabilityFlags;
  readonly whyLacking: Driver["whyLacking"];
  readonly traits: Traits;
  readonly budgets: Required<Budgets>;
  #place: string | undefined;
  /** Calls that come together share one look, and so go on together. */
  #findingPlace: Promise<string> | undefined;

  constructor(
    createDriver: (context: DriverContext) => Driver,
    options: ProviderOptions,
    adapt: (driver: Driver, backend: Backend) => AdaptedDriver,
  ) {
    this.options = options;
    this.context = createContext(options, () => this.budgets ?? resolveBudgets(options.budgets));
    const driver = createDriver(this.context);
    const { name, capabilities, traits, budgets, guest } = driver;
    this.name = name;
    this.capabilities = capabilityFlags(capabilities);
    this.whyLacking = driver.whyLacking;
    this.budgets = resolveBudgets(options.budgets, budgets);
    checkDriver(driver, this.context);
    this.driver = adapt(driver, this);
    const maxTtlMs = Math.min(traits.maxTtlMs, options.maxTtlMs ?? traits.maxTtlMs);
    this.traits = Object.freeze({ pauseKeepsProcesses: true, ...traits, maxTtlMs, recovery: guest === undefined });
  }

  /** Where the driver looks for sandboxes, if it says. */
  async place(signal: Signal): Promise<string | undefined> {
    const { place } = this.driver;
    if (!place) return undefined;
    const find = (): Promise<string> => {
      this.#findingPlace ??= withDeadline("place", this.budgets.requestMs, undefined, place).finally(() => {
        this.#findingPlace = undefined;
      });
      return this.#findingPlace;
    };
    this.#place ??= await withDeadline("place", Number.POSITIVE_INFINITY, signal, find).catch((error: unknown) => {
      throw amend(asSandboxError(error), { effect: "none" });
    });
    return this.#place;
  }

  /** Refuses a ref or a snapshot from elsewhere, which would otherwise pass for one that is gone. */
  async checkPlace(what: "ref" | "snapshot", madeIn: string | undefined, signal: Signal): Promise<void> {
    if (madeIn === undefined || madeIn === this.#place) return;
    const here = await this.place(signal);
    if (here === undefined || here === madeIn) return;
    const message = `This ${what} belongs to ${this.name} in ${madeIn}, but this provider looks in ${here}. Use one that is set up like the one that made it.`;
    throw new SandboxError("PROVIDER_MISMATCH", message, { effect: "none" });
  }

  warn(operation: string, sandboxId: string, message: string): void {
    this.context.emit({ type: "warning", operation, sandboxId, message });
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
  async statusOf(id: string, signal: Signal): Promise<SandboxStatus> {
    const call = { operation: "get", sandboxId: id, signal };
    return (await this.call(call, (deadline) => this.driver.get(id, deadline))) ?? { state: "terminated" };
  }

  find(query: SandboxQuery, signal: Signal): Promise<SandboxRecord[]> {
    return retryRead(() => this.findOnce(query, signal), { operation: "list", signal, context: this.context });
  }

  /** One try, for a caller that is already retrying. */
  findOnce(query: SandboxQuery, signal: Signal): Promise<SandboxRecord[]> {
    return this.call({ operation: "list", signal, paged: true }, (deadline) => this.driver.find(query, deadline));
  }

  /** An id goes into URLs, paths and refs, so one from the backend is checked like one from the caller. */
  checked(record: SandboxRecord): SandboxRecord {
    if (schemas.id.safeParse(record?.id).success) return record;
    const message = `${this.name} gave a sandbox id that is not 1 to 128 letters, digits, "_" or "-".`;
    throw new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "unknown" });
  }
}
