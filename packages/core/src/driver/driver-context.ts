import type { Budgets, ProviderEvent } from "../api/provider-options.ts";

/** What the core lends a driver, for steps that take more than one request. */
export interface DriverContext {
  readonly scope: string;
  /** The driver's defaults under the caller's choices. Not yet known while the driver is being made. */
  budgets(): Budgets;
  /** Never throws. */
  emit(event: ProviderEvent): void;
  /** For what is safe to repeat: gives each try `requestMs`, and retries with backoff for `retryMs`. */
  read<T>(operation: string, request: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** For what is not: sends it again only after a failure that provably had no effect. `waitMs` adds to `requestMs`. */
  write<T>(
    operation: string,
    request: (signal: AbortSignal) => Promise<T>,
    signal?: AbortSignal,
    waitMs?: number,
  ): Promise<T>;
  /** Repeats `check`, ever more slowly, until it gives a value. Gives undefined after `timeoutMs`. */
  poll<T>(
    check: () => Promise<T | undefined>,
    options: { timeoutMs: number; maxIntervalMs?: number; signal?: AbortSignal | undefined },
  ): Promise<T | undefined>;
}
