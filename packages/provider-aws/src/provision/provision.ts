import { ControlPlane } from "./control-plane.ts";
import { provisionInterpreter } from "./interpreter.ts";
import { type ProvisionAwsOptions, parseProvisionOptions } from "./options.ts";
import type { Outcome } from "./resource.ts";
import { provisionRuntime } from "./runtime.ts";

export interface ProvisionAwsResult extends Outcome {
  readonly name: string;
}

/** Makes, updates or deletes an AgentCore runtime, or a code interpreter with internet access. Safe to repeat. */
export async function provisionAws(given: ProvisionAwsOptions = {}): Promise<ProvisionAwsResult> {
  const options = parseProvisionOptions(given);
  const { name = "sandport" } = options;
  const [kind, provision] =
    options.runtime === "code-interpreter" ? ["code interpreter", provisionInterpreter] : ["runtime", provisionRuntime];
  const api = await ControlPlane.open(`${kind} ${name}`, options);
  try {
    return { name, ...(await provision(api, name, options)) };
  } finally {
    api.close();
  }
}
