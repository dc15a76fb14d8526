import type { Sandbox } from "@sandport/core";
import * as z from "zod/mini";
import { Ports } from "../sandbox/ports.ts";
import { type AddTool, described } from "./tool.ts";

/** It fills `portsOf`, for the caller to close. */
export function addPortTool(addTool: AddTool, portsOf: Map<Sandbox, Ports>): void {
  addTool({
    name: "port_url",
    description:
      "Get a URL at which the user's machine reaches a server in the sandbox. Start the server with start. Commands in the sandbox use the port itself, not this URL.",
    input: z.strictObject({
      port: described(z.int().check(z.gte(1), z.lte(65_535)), "The port that the server listens on."),
    }),
    action: "change",
    async call(sandbox, { port }) {
      const ports = portsOf.get(sandbox) ?? new Ports(sandbox);
      portsOf.set(sandbox, ports);
      return { text: (await ports.addressOf(port)).url };
    },
  });
}
