// What a creator and the gateway that it has started say to each other, one JSON value a line. Both are of one release.
import type { ErrorCode } from "@sandport/core";
import type { GatewaySettings } from "../../gateway/settings.ts";
import type { DockerRuntime } from "../containers.ts";
import type { EngineAddress } from "../engine/address.ts";

/** The first request. It is answered with the host's ports, which the container's labels need. */
export interface Listen extends GatewaySettings {
  readonly engine: EngineAddress;
  readonly runtime: DockerRuntime;
  /** How long to wait for the second, and then for the relay. */
  readonly patienceMs: number;
}

/** The second, once the container runs. It is answered when the relay does. */
export interface Attach {
  readonly id: string;
}

export type Answer =
  | { readonly hostPorts: Record<number, number> }
  | { readonly failure: { readonly code: ErrorCode; readonly message: string } };
