import type { SandboxProvider } from "@sandport/core";
import { type Channel, type ChannelLimits, type Driver, defineProvider } from "@sandport/core/driver";
import { definitionOf, type Guest } from "@sandport/core/internal";
import type { AnyProvider } from "../suite/backend.ts";
import type { Call } from "./wire.ts";

export interface Tapped {
  readonly provider: AnyProvider;
  /** The driver itself, with nothing in between: for asking the backend what is true. */
  readonly driver: Driver;
}

export interface TapOptions {
  carry(call: Call): Promise<unknown>;
  /** Makes the core believe in a narrower channel. */
  readonly limits?: Partial<ChannelLimits> | undefined;
}

type Method = (input: unknown, ...rest: unknown[]) => Promise<unknown>;
const BY_ID = ["boot", "get", "delete", "entrypoint", "port", "pause", "resume", "snapshot", "extend"];
const OTHERS = ["prepare", "create", "find", "deleteSnapshot"];

/** Makes the provider again from its own driver, with every request passing through `carry`. */
export function tap(original: SandboxProvider, options: TapOptions): Tapped {
  const definition = definitionOf(original);
  if (!definition) throw new TypeError("The conformance suite needs a provider that defineProvider made.");
  let driver: Driver | undefined;
  const provider = defineProvider((context) => {
    driver = definition.createDriver(context);
    return tapDriver(driver, options);
  }, definition.options);
  return { provider, driver: driver as Driver };
}

function tapDriver(driver: Driver, { carry, limits }: TapOptions): Driver {
  return new Proxy({} as Driver, {
    has: (_, key) => key in driver,
    get(_, key: keyof Driver) {
      const member: unknown = driver[key];
      if (typeof member !== "function") return member;
      if (key === "channel") return (id: string) => tapChannel(member.call(driver, id), id, { carry, limits });
      if (key === "guest") return (target: { id: string }) => tapGuest(member.call(driver, target), target.id, carry);
      const method: Method = member.bind(driver);
      if (!BY_ID.includes(key) && !OTHERS.includes(key)) return method;
      return (input: unknown, ...rest: unknown[]) => {
        const signal = rest.pop() as AbortSignal;
        const send = async (other = signal): Promise<unknown> => method(input, ...rest, other);
        return carry({
          operation: key,
          sandboxId: BY_ID.includes(key) ? String(input) : undefined,
          input,
          signal,
          send,
        });
      };
    },
  });
}

function tapChannel(channel: Channel, sandboxId: string, { carry, limits }: TapOptions): Channel {
  const run: Channel["run"] = (input, signal) => {
    const send = (other = signal): Promise<Uint8Array> => channel.run(input, other);
    return carry({ operation: input.operation, sandboxId, input, signal, send }) as Promise<Uint8Array>;
  };
  return overriding(channel, { run, limits: { ...channel.limits, ...limits } });
}

/** A driver's own guest retries by itself, so only `init` and `identify` are single requests. */
function tapGuest(guest: Guest, sandboxId: string, carry: TapOptions["carry"]): Guest {
  const single = <T>(operation: string, signal: AbortSignal, ask: (signal: AbortSignal) => Promise<T>): Promise<T> =>
    carry({ operation, sandboxId, input: undefined, signal, send: (other = signal) => ask(other) }) as Promise<T>;
  return overriding(guest, {
    init: (setup, signal) => single("init", signal, (other) => guest.init(setup, other)),
    identify: (signal) => single("identify", signal, (other) => guest.identify(other)),
  });
}

/** Unlike a spread, this keeps the methods and getters of a class. */
function overriding<T extends object>(original: T, overrides: Partial<T>): T {
  return new Proxy(overrides as T, {
    get(_, key) {
      const member: unknown = Reflect.get(overrides, key) ?? Reflect.get(original, key);
      return typeof member === "function" ? member.bind(original) : member;
    },
  });
}
