/** What the server in a sandbox was sent, and what it answered. */
export interface ContainerRequest {
  readonly sandboxId: string;
  readonly path: string;
  readonly body: Buffer;
}

export interface ContainerAnswer {
  readonly status: number;
  readonly body: Buffer;
}

/** The service's behaviour where it varies, or where reports of it disagree. Each may be changed while it runs. */
export interface GcpSwitches {
  // Access
  accessToken: string;
  /** Operations that the caller has no permission for. */
  denied: string[];
  apiEnabled: boolean;
  /** As for a person's credentials. */
  needsQuotaProject: boolean;
  quotas: Record<
    "executesPerMinute" | "sandboxWritesPerMinute" | "engineWritesPerMinute" | "sandboxes" | "engines",
    number
  >;

  // Operations and lists
  /** Where the operations of sandboxes, templates and snapshots are named. */
  operationsUnder: "location" | "engine";
  /** How much of its resource a finished operation repeats. */
  operationResponse: "whole" | "name" | "empty";
  /** A gRPC code with which the operation of a sandbox's create fails. */
  createFailsWith: number | undefined;
  /** The most records on a page, whatever was asked for. */
  pageSize: number;

  // Templates
  templateReadyMs: number;
  /** How long after its template is active the operation finishes. */
  templateOperationLagMs: number;
  templatesFail: boolean;
  templatesShowDisplayName: boolean;

  // Sandboxes
  /** How many calls a sandbox that reads running refuses as unreachable. */
  refusedProbes: number;
  /** The least time from an accepted delete to the 404. */
  deleteMs: number;
  getAfterExpiry: 404 | 400;
  executeAfterDelete: 404 | 400;
  restoresAnswer: boolean;

  // The relay
  unreachableStatus: 400 | 404;
  /** A container's error status is wrapped in a 400, passed on, or lost inside a 200. */
  containerErrors: "wrapped" | "passed-on" | "as-success";
  requestBytes: number;
  /** Counted after the relay's own base64. */
  replyBytes: number;
  callMs: number;
  /** Stands between the relay and the server in the sandbox. Undefined from it is a server that cannot be reached. */
  container:
    | ((
        request: ContainerRequest,
        forward: (body?: Buffer) => Promise<ContainerAnswer | undefined>,
      ) => Promise<ContainerAnswer | undefined>)
    | undefined;
}

/** The harshest reading of each report, with waits cut from minutes to milliseconds. */
export function defaultSwitches(): GcpSwitches {
  return {
    accessToken: "emulator-token",
    denied: [],
    apiEnabled: true,
    needsQuotaProject: false,
    quotas: {
      // Google documents 1,000 and 500 for code execution only, and a test suite is soon past both.
      executesPerMinute: Number.POSITIVE_INFINITY,
      sandboxWritesPerMinute: Number.POSITIVE_INFINITY,
      engineWritesPerMinute: 10,
      sandboxes: 1000,
      engines: 100,
    },
    operationsUnder: "location",
    operationResponse: "whole",
    createFailsWith: undefined,
    pageSize: 100,
    templateReadyMs: 20,
    templateOperationLagMs: 9 * 60_000,
    templatesFail: false,
    templatesShowDisplayName: true,
    refusedProbes: 1,
    deleteMs: 0,
    getAfterExpiry: 404,
    executeAfterDelete: 404,
    restoresAnswer: true,
    unreachableStatus: 400,
    containerErrors: "wrapped",
    requestBytes: 1_400_000,
    replyBytes: 2_000_000,
    callMs: 31_000,
    container: undefined,
  };
}
