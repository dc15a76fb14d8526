// A stored format: what any client has to know of a container's gateway. It holds placeholders, and no secret.
import * as z from "zod/mini";
import { type Labels, labels, ownLabel, withOwnLabel } from "../../images/labels.ts";
import { parseJson } from "../../parse-json.ts";

const gatewayLabel = z.object({
  /** For its shells. */
  env: z.record(z.string(), z.string()),
  /** The host's port for each of the guest's. */
  hostPorts: z.record(z.string(), z.int()),
});
type GatewayLabel = z.infer<typeof gatewayLabel>;

export function withGatewayLabel(stored: Labels, gateway: GatewayLabel): Labels {
  return withOwnLabel(stored, labels.gateway, JSON.stringify(gateway));
}

export function gatewayOf(stored: Labels): GatewayLabel | undefined {
  const text = ownLabel(stored, labels.gateway);
  return text === undefined ? undefined : parseJson(gatewayLabel, text);
}
