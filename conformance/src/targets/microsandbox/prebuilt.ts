import { microsandboxOver } from "@sandport/provider-local/stand-in-provider";
import { BUSYBOX } from "@sandport/provider-local/test-engine";
import type { Backend } from "../../suite/backend.ts";
import { standInEgress } from "../egress-rules.ts";

export interface Prebuilt {
  readonly home: string;
  readonly moduleUrl: string;
}

/** For use inside a bundle, which cannot bundle: the stand-in comes ready-made. */
export async function openPrebuilt(settings: Prebuilt): Promise<Backend> {
  const options = { ...settings, image: BUSYBOX };
  return {
    provider: (common) => microsandboxOver({ ...options, ...common }),
    child: { module: "@sandport/provider-local/stand-in-provider", export: "microsandboxOver", options },
    unenforced: ["egress"],
    egressOf: standInEgress,
  };
}
