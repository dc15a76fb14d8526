import * as z from "zod/mini";
import { describeAddress, engineAddress } from "../docker/engine/address.ts";

/** All that another process needs to reach the same backend as a driver. */
export const placementSchema = z.discriminatedUnion("runtime", [
  z.object({ runtime: z.literal("namespaces") }),
  z.object({ runtime: z.enum(["docker", "gvisor"]), engine: engineAddress }),
  z.object({ runtime: z.literal("microsandbox"), moduleUrl: z.string(), store: z.string() }),
]);
export type Placement = z.infer<typeof placementSchema>;

/** Equal for two placements of one runtime that see the same sandboxes. */
export function backendOf(placement: Placement): string {
  if (placement.runtime === "namespaces") return "";
  return placement.runtime === "microsandbox" ? placement.store : describeAddress(placement.engine);
}
