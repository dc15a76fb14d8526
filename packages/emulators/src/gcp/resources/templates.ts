import * as z from "zod/mini";
import { ApiError, notFound } from "../api/api-error.ts";
import { type Call, type Endpoint, page, parseBody } from "../api/call.ts";
import { type Cloud, existing, newName, OperationError, type Template } from "../cloud.ts";

const amounts = z.optional(
  z.strictObject({
    cpu: z.optional(z.string().check(z.regex(/^(?:\d+(?:\.\d+)?|\d+m)$/))),
    memory: z.optional(z.string().check(z.regex(/^\d+(?:[KMG]i?)?$/))),
    "ephemeral-storage": z.optional(z.string()),
  }),
);
const resources = z.optional(z.strictObject({ requests: amounts, limits: amounts }));

export const templateBody = z.strictObject({
  displayName: z.string().check(z.minLength(1)),
  defaultContainerEnvironment: z.optional(
    z.strictObject({ defaultContainerCategory: z.literal("DEFAULT_CONTAINER_CATEGORY_SHELL_SANDBOX"), resources }),
  ),
  customContainerEnvironment: z.optional(
    z.strictObject({
      customContainerSpec: z.strictObject({ imageUri: z.string() }),
      ports: z.optional(z.array(z.strictObject({ port: z.int(), protocol: z.optional(z.enum(["TCP", "UDP"])) }))),
      resources,
    }),
  ),
  egressControlConfig: z.optional(z.strictObject({ internetAccess: z.optional(z.boolean()) })),
});

const COLLECTION = "sandboxEnvironmentTemplates";

export function templateEndpoints(cloud: Cloud): Endpoint[] {
  const { templates, staleTemplates, switches } = cloud;
  const shown = (template: Template): Template =>
    switches.templatesShowDisplayName ? template : { ...template, displayName: undefined };

  const isStalled = (): boolean =>
    switches.failedTemplatesStall && [...templates.values()].some(({ state }) => state === "FAILED");

  function create(call: Call): object {
    existing(cloud.engines, call.parent);
    const body = parseBody(templateBody, call);
    const { defaultContainerEnvironment: google, customContainerEnvironment: custom } = body;
    if (!google === !custom) throw new ApiError("INVALID_ARGUMENT", "Exactly one container environment must be set.");
    const cpu = (google ?? custom)?.resources?.limits?.cpu ?? "2";
    if (Number.parseFloat(cpu) / (cpu.endsWith("m") ? 1000 : 1) > 8) {
      throw new ApiError("INVALID_ARGUMENT", "Request CPU exceeds maximum allowed: 8.0 vCPU");
    }
    const pullable = !custom || /^[^/]*(?:\.pkg\.dev|gcr\.io)\//.test(custom.customContainerSpec.imageUri);
    const fails = switches.templatesFail || !pullable;
    const template = { name: newName(call.parent, COLLECTION), ...body, createTime: new Date(), state: "PROVISIONING" };
    templates.set(template.name, template);
    return cloud.operate(template.name, "SandboxEnvironmentTemplate", async () => {
      await cloud.after(switches.templateReadyMs);
      while (isStalled()) await cloud.after(switches.templateReadyMs);
      if (template.state === "PROVISIONING") template.state = fails ? switches.failedTemplateState : "ACTIVE";
      if (template.state !== "ACTIVE") throw new OperationError(10, "ABORTED");
      await cloud.after(switches.templateOperationLagMs);
      return shown(template);
    });
  }

  function list(call: Call): object {
    existing(cloud.engines, call.parent);
    return page(COLLECTION, [...templates.values(), ...staleTemplates.values()].map(shown), call, switches.pageSize);
  }

  /** A deleted template stays listed. */
  function remove({ name }: Call): object {
    const template = existing(templates, name);
    if (template.state === "DELETED") throw notFound(name);
    if ([...cloud.sandboxes.values()].some((sandbox) => sandbox.template === template)) {
      throw new ApiError("FAILED_PRECONDITION", `The template ${name} is in use by sandbox environments.`);
    }
    return cloud.operateDelete(name, "SandboxEnvironmentTemplate", () => {
      if (switches.deletedTemplatesListed === "unchanged") {
        staleTemplates.set(name, { ...template });
        templates.delete(name);
      }
      template.state = "DELETED";
    });
  }

  const path = `reasoningEngines/*/${COLLECTION}`;
  return [
    { operation: "create-template", method: "post", path, handle: create },
    { operation: "list-templates", method: "get", path, handle: list },
    {
      operation: "get-template",
      method: "get",
      path: `${path}/*`,
      handle: ({ name }) => shown(existing(templates, name)),
    },
    { operation: "delete-template", method: "delete", path: `${path}/*`, handle: remove },
  ];
}
