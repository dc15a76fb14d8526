// One NetworkPolicy serves a whole namespace. One for each sandbox would be deleted with its owner, moments before the
// sandbox's processes had ended. A cluster may store a policy and not enforce it, so each sandbox also tries to get out
// before it takes a command: see exec/enter.sh.
import { type Sandbox, SandboxError } from "@sandport/core";
import type { DriverContext } from "@sandport/core/driver";
import type { ApiServer } from "../api/api-server.ts";
import { anyObject } from "../api/objects.ts";
import reachApiServer from "../generated/reach-api-server.ts";
import { LABELS, MANAGED } from "../pod/names.ts";

export const POLICY_NAME = "sandport-deny-egress";

const POLICY = {
  apiVersion: "networking.k8s.io/v1",
  kind: "NetworkPolicy",
  metadata: { name: POLICY_NAME, labels: MANAGED },
  spec: { podSelector: { matchLabels: { [LABELS.egress]: "deny" } }, policyTypes: ["Ingress", "Egress"] },
};

const OR_ALLOW = 'or pass egress: "allow" to take the network that the namespace gives.';

const PROBLEMS = {
  unenforced:
    `the sandbox still reached the API server. Either the cluster does not enforce the NetworkPolicy ${POLICY_NAME}, or ` +
    `another policy lets its pods out. Use a network plugin that enforces policies, such as Calico or Cilium, ${OR_ALLOW}`,
  untestable: `the image has nothing to check that with. Use one with bash, nc, python3 or node, ${OR_ALLOW}`,
  inconclusive:
    "even a pod with no policy cannot reach the API server, so nothing shows whether this cluster enforces policies. " +
    `If you know that it does, make the NetworkPolicy ${POLICY_NAME} yourself, as docs/kubernetes.md shows, ${OR_ALLOW}`,
};

export function egressError(problem: keyof typeof PROBLEMS): SandboxError {
  return new SandboxError("UNSUPPORTED", `Egress has to be denied, but ${PROBLEMS[problem]}`, { effect: "none" });
}

/** Makes a sandbox like the one that is asked for, but with egress allowed. */
export type MakeControl = () => Promise<Sandbox>;

export class DenyPolicy {
  readonly #api: ApiServer;
  readonly #context: DriverContext;
  #making: Promise<void> | undefined;

  constructor(api: ApiServer, context: DriverContext) {
    this.#api = api;
    this.#context = context;
  }

  /** Looks every time, since someone may have deleted it. */
  async ensure(makeControl: MakeControl, signal: AbortSignal): Promise<void> {
    const read = { method: "GET", resource: "networkpolicies", name: POLICY_NAME } as const;
    const look = (attempt: AbortSignal): Promise<unknown> => this.#api.sendUnless("NotFound", read, anyObject, attempt);
    while (!(await this.#context.read("policy", look, signal))) {
      if (!this.#making) {
        this.#making = this.#make(makeControl, signal).finally(() => {
          this.#making = undefined;
        });
        return this.#making;
      }
      // Another create's failure may be that of its own image or signal.
      await this.#making.catch(() => {});
    }
  }

  /**
   * A sandbox that fails to get out proves something only if one without the policy succeeds. That control is tried
   * before the policy is made, so the policy itself is the record that it passed.
   */
  async #make(makeControl: MakeControl, signal: AbortSignal): Promise<void> {
    const message = "Trying the namespace's network, once, in a pod of its own.";
    this.#context.emit({ type: "progress", operation: "create", message });
    await using control = await makeControl();
    const tries = "reach_api_server || reach_api_server || reach_api_server";
    const { exitCode } = await control.run(reachApiServer + tries, { signal });
    if (exitCode !== 0) throw egressError(exitCode === 2 ? "untestable" : "inconclusive");

    const create = { method: "POST", resource: "networkpolicies", body: POLICY } as const;
    await this.#context.read(
      "policy",
      (attempt) => this.#api.sendUnless("AlreadyExists", create, anyObject, attempt),
      signal,
    );
  }
}
