import { selectProvider } from "@sandport/auto";
import { local } from "@sandport/provider-local";
import { expect } from "vitest";
import { largeFileCase } from "../cases/files.ts";
import { sweepCase } from "../owners/sweep-case.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure } from "../suite/checks.ts";

/** What all local runtimes share, or is too slow to repeat in every column. They run in that of Linux's default. */
export const localCases: readonly Case[] = [
  largeFileCase(100),
  sweepCase,

  pin("C8", "characters that lie across the guest's segments of output come whole", async (t) => {
    const line = "€".repeat(1000);
    const script = `yes ${line} | head -n 30000 >big; cat big; rm big`;
    let characters = 0;
    for await (const event of (await t.box()).stream(script)) {
      if (event.type === "stdout") characters += event.text.length;
    }
    expect(characters).toBe(1001 * 30_000);
  }),
  pin("O7", "with no runtime named, Linux gets namespaces", { alone: true }, async (t) => {
    t.setEnv("SANDPORT_PROVIDER", undefined);
    await using provider = await selectProvider({ local: { home: await t.hostFolder() } });
    await using box = await provider.create();
    expect([local().name, provider.name, (await box.run("echo up")).stdout]).toEqual([
      t.driver.name,
      t.driver.name,
      "up\n",
    ]);
  }),
  pin("O7", "a name that is not exact is refused, saying how it was chosen", { alone: true }, async (t) => {
    t.setEnv("SANDPORT_PROVIDER", "Local:Docker");
    expect((await failure(selectProvider(), "INVALID_INPUT")).message).toMatch(/SANDPORT_PROVIDER.*local:docker/);
    expect((await failure(selectProvider({ name: "docker" }), "INVALID_INPUT")).message).toMatch(
      /option.*local:docker/,
    );
  }),
  pin("O7", "a named runtime that cannot start is refused, never swapped", async (t) => {
    const host = `unix://${await t.hostFolder()}/absent.sock`;
    const error = await failure(selectProvider({ name: "local:docker", local: { host } }), "PROVIDER_UNAVAILABLE");
    expect(error.message).toContain("local:docker");
  }),
];
