import { createHash } from "node:crypto";
import { SandboxError } from "@sandport/core";
import type { SandboxSpec } from "@sandport/core/driver";
import { invalidInput } from "@sandport/core/internal";
import * as z from "zod/mini";
import { resourceName, timestamp } from "../api/names.ts";
import { SANDBOX_PORT } from "../relay/relay.ts";

/** What a template fixes for every sandbox that is made from it. */
export interface TemplateShape {
  /** Undefined for Google's shell image. */
  readonly image: string | undefined;
  readonly milliCpus: number;
  readonly memoryMb: number;
  readonly internet: boolean;
}

export type Size = Partial<Pick<SandboxSpec, "cpus" | "memoryMb" | "egress">>;

export const TEMPLATE_PREFIX = "sandport-v1-";
const SHELL_CATEGORY = "DEFAULT_CONTAINER_CATEGORY_SHELL_SANDBOX";
const MAX_CPUS = 8;

export function shapeFor(image: string | undefined, { cpus = 2, memoryMb = 2048, egress }: Size): TemplateShape {
  return { image, milliCpus: Math.ceil(cpus * 1000), memoryMb: Math.ceil(memoryMb), internet: egress === "allow" };
}

/** The service would take up to half an hour to fail on a foreign image, and give no reason. */
export function checkShape({ image, milliCpus }: TemplateShape): void {
  if (milliCpus > MAX_CPUS * 1000) {
    throw new SandboxError("LIMIT_EXCEEDED", `options.cpus must be at most ${MAX_CPUS} on Google Cloud.`, {
      effect: "none",
    });
  }
  if (image && !/^(?:[\w.-]+\.pkg\.dev|(?:\w+\.)?gcr\.io)\//.test(image)) {
    throw invalidInput(
      "options.image must be in Artifact Registry. Push it to LOCATION-docker.pkg.dev/PROJECT/REPOSITORY/NAME.",
    );
  }
}

export function displayNameOf({ image, milliCpus, memoryMb, internet }: TemplateShape): string {
  const hash = createHash("sha256").update(JSON.stringify([image ?? null, milliCpus, memoryMb, internet]));
  return TEMPLATE_PREFIX + hash.digest("hex").slice(0, 16);
}

export function templateBody(shape: TemplateShape): object {
  const { image, milliCpus, memoryMb, internet } = shape;
  const size = { cpu: milliCpus % 1000 === 0 ? `${milliCpus / 1000}` : `${milliCpus}m`, memory: `${memoryMb}Mi` };
  const resources = { requests: size, limits: size };
  const ports = [{ port: SANDBOX_PORT, protocol: "TCP" }];
  return {
    displayName: displayNameOf(shape),
    ...(image
      ? { customContainerEnvironment: { customContainerSpec: { imageUri: image }, ports, resources } }
      : { defaultContainerEnvironment: { defaultContainerCategory: SHELL_CATEGORY, resources } }),
    egressControlConfig: { internetAccess: internet },
  };
}

const text = z.optional(z.string());
const resources = z.optional(z.object({ limits: z.optional(z.object({ cpu: text, memory: text })) }));

export const template = z.object({
  name: resourceName,
  displayName: text,
  state: text,
  createTime: z.optional(timestamp),
  defaultContainerEnvironment: z.optional(z.object({ defaultContainerCategory: text, resources })),
  customContainerEnvironment: z.optional(
    z.object({ customContainerSpec: z.optional(z.object({ imageUri: text })), resources }),
  ),
  egressControlConfig: z.optional(z.object({ internetAccess: z.optional(z.boolean()) })),
});

export type Template = z.infer<typeof template>;

/** A size that the template does not state is zero. */
export function shapeOf(found: Template): TemplateShape {
  const { customContainerEnvironment: custom, defaultContainerEnvironment: google } = found;
  const limits = (custom ?? google)?.resources?.limits;
  return {
    image: custom?.customContainerSpec?.imageUri,
    milliCpus: Math.round(quantity(limits?.cpu) * 1000),
    memoryMb: Math.round(quantity(limits?.memory) / 2 ** 20),
    internet: found.egressControlConfig?.internetAccess ?? false,
  };
}

/** Some replies lack the display name. The settings then decide, or every process would make its own template. */
export function hasShape(found: Template, shape: TemplateShape): boolean {
  if (found.displayName) return found.displayName === displayNameOf(shape);
  const category = found.defaultContainerEnvironment?.defaultContainerCategory ?? SHELL_CATEGORY;
  return category === SHELL_CATEGORY && displayNameOf(shapeOf(found)) === displayNameOf(shape);
}

const UNITS: Record<string, number> = { "": 1, m: 1e-3, M: 1e6, G: 1e9, Mi: 2 ** 20, Gi: 2 ** 30 };

/** A Kubernetes quantity, such as "500m" or "2Gi". */
function quantity(written = ""): number {
  const [, amount = "0", unit = ""] = /^(\d+(?:\.\d+)?)(m|[MG]i?|)$/.exec(written) ?? [];
  return Number(amount) * (UNITS[unit] ?? 0);
}
