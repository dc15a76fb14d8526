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
  /** False for a caller with roles/aiplatform.user alone, who is refused any request that names a quota project. */
  mayNameQuotaProject: boolean;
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
  /** A gRPC code with which the operation of any delete fails, leaving its resource as it was. */
  deleteFailsWith: number | undefined;
  /** The most records on a page, whatever was asked for. */
  pageSize: number;

  // Templates
  templateReadyMs: number;
  /** How long after its template is active the operation finishes. */
  templateOperationLagMs: number;
  templatesFail: boolean;
  /** What a template whose operation has failed reads as. */
  failedTemplateState: "FAILED" | "PROVISIONING";
  /** Whether a failed template that was not deleted keeps later ones from becoming active. */
  failedTemplatesStall: boolean;
  /** A deleted template is listed as DELETED, or as it last was while only its `GET` gives 404. */
  deletedTemplatesListed: "deleted" | "unchanged";
  templatesShowDisplayName: boolean;

  // Sandboxes
  /** A create's operation does not end before this does, as on a cold start. */
  createWaitsFor: Promise<void> | undefined;
  /** Operations that answer "Precondition check failed." for a resource that exists. */
  preconditionFails: string[];
  /** How many calls a sandbox that reads running refuses as unreachable. */
  refusedProbes: number;
  /** The least time from an accepted delete to the 404. */
  deleteMs: number;
  getAfterExpiry: 404 | 400;
  executeAfterDelete: 404 | 400;
  /** What a sandbox has after a pause. Google promises the disk, and each of the three has been reported. */
  pauseKeeps: "processes" | "disk" | "nothing";
  /** The least time that a pause or a resume takes. */
  pauseMs: number;
  restoresAnswer: boolean;
  /** Calls to a restored sandbox reach its source, for as long as that lives. */
  restoresReachSource: boolean;
  /** The shell image's server finishes one call before it begins the next. It holds for new sandboxes. */
  shellCallsQueue: boolean;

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

/** The harshest reading of each report that lets the service work, with waits cut from minutes to milliseconds. */
export function defaultSwitches(): GcpSwitches {
  return {
    accessToken: "emulator-token",
    denied: [],
    apiEnabled: true,
    needsQuotaProject: false,
    mayNameQuotaProject: true,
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
    deleteFailsWith: undefined,
    pageSize: 100,
    templateReadyMs: 20,
    templateOperationLagMs: 9 * 60_000,
    templatesFail: false,
    failedTemplateState: "FAILED",
    failedTemplatesStall: true,
    deletedTemplatesListed: "deleted",
    templatesShowDisplayName: true,
    createWaitsFor: undefined,
    preconditionFails: [],
    refusedProbes: 1,
    deleteMs: 0,
    getAfterExpiry: 404,
    executeAfterDelete: 404,
    pauseKeeps: "disk",
    pauseMs: 20,
    restoresAnswer: true,
    restoresReachSource: false,
    shellCallsQueue: false,
    unreachableStatus: 400,
    containerErrors: "wrapped",
    requestBytes: 1_400_000,
    replyBytes: 2_000_000,
    callMs: 31_000,
    container: undefined,
  };
}
