import { startGcpCloud } from "@sandport/emulators/internal";
import { describe, test } from "vitest";
import { gcp } from "./gcp.ts";
import { destroyGcp, provisionGcp, removeUnusedGcpTemplates } from "./provision.ts";

async function start({ onTestFinished }, switches = {}, runtime = "shell") {
  const { emulator, cloud } = await startGcpCloud({ runtime }, switches);
  onTestFinished(() => emulator.close());
  return {
    emulator,
    cloud,
    options: emulator.options,
    count: (wanted) => emulator.requests.filter(({ operation }) => operation === wanted).length,
    states: () => [...cloud.templates.values()].map(({ state }) => state),
  };
}

const actions = (steps) => steps.map(({ kind, action }) => `${action} ${kind}`);

describe.concurrent("the engine and its templates", () => {
  test("are made once, with progress, though the template's operation is still running", async ({
    expect,
    ...context
  }) => {
    const { options, count, emulator } = await start(context);
    expect(actions(await provisionGcp(options, { dryRun: true }))).toEqual(["create engine", "create template"]);
    expect(emulator.requests.map(({ method }) => method)).toEqual(["GET"]);

    const events = [];
    const made = await provisionGcp({ ...options, onEvent: (event) => events.push(event) });
    const progress = events.filter(({ type }) => type === "progress").map(({ operation }) => operation);
    expect(new Set(progress)).toEqual(new Set(["create-engine", "create-template"]));
    expect(await provisionGcp(options)).toEqual(made.map((step) => ({ ...step, action: "keep" })));
    expect([count("create-engine"), count("create-template")]).toEqual([1, 1]);
  });

  test("are matched by their settings where names are not returned, on any page", async ({ expect, ...context }) => {
    const { options, count } = await start(context, { templatesShowDisplayName: false, pageSize: 1 }, "agent");
    for (const size of [{}, { cpus: 0.5 }, { egress: "allow" }, {}, { cpus: 0.5 }, { egress: "allow" }])
      await provisionGcp(options, size);
    expect(count("create-template")).toBe(3);
  });

  test("are one of each after a race between processes", async ({ expect, ...context }) => {
    const { options, cloud, states } = await start(context);
    const results = await Promise.all([1, 2, 3].map(() => provisionGcp(options)));
    expect(new Set(results.map(([, template]) => template.name)).size).toBe(1);
    expect([cloud.engines.size, states().filter((state) => state !== "DELETED")]).toEqual([1, ["ACTIVE"]]);
  });

  test("are found, and not asked for again, when a reply is lost", async ({ expect, ...context }) => {
    const { options, emulator, count, states } = await start(context);
    for (const operation of ["create-engine", "create-template"]) emulator.inject("drop-reply", { operation });
    await provisionGcp(options);
    expect([count("create-engine"), count("create-template"), states()]).toEqual([1, 1, ["ACTIVE"]]);
  });

  test.for(["create-engine", "create-template"])(
    "are worth another try when the refusal of %s was garbled",
    async (operation, { expect, ...context }) => {
      const { options, emulator, cloud, count } = await start(context, { denied: [operation] });
      emulator.inject("garble-reply", { operation });
      await expect(provisionGcp({ ...options, budgets: { retryMs: 200 } })).rejects.toMatchObject({
        code: "PROVIDER_UNAVAILABLE",
        retryable: true,
      });
      expect(count(operation)).toBe(1);
      cloud.switches.denied = [];
      expect(actions(await provisionGcp(options))).toContain("create template");
    },
  );

  test("leave no failed template behind, and the error names the likely remedy", async ({ expect, ...context }) => {
    const { options, cloud, states } = await start(context, { templatesFail: true }, "agent");
    await expect(provisionGcp(options)).rejects.toThrow(/roles\/artifactregistry.reader/);
    expect(states()).toEqual(["DELETED"]);
    cloud.switches.templatesFail = false;
    await provisionGcp(options);
    expect(states()).toEqual(["DELETED", "ACTIVE"]);
  });

  const leaveBehind = (cloud, fields) => Object.assign([...cloud.templates.values()][0], fields);

  test("are not stalled by a failed template of another size", async ({ expect, ...context }) => {
    const { options, cloud, states } = await start(context);
    await provisionGcp(options, { cpus: 1 });
    leaveBehind(cloud, { state: "FAILED" });
    await provisionGcp(options);
    expect(states()).toEqual(["DELETED", "ACTIVE"]);
  });

  test("replace a template that has been provisioning for too long", async ({ expect, ...context }) => {
    const { options, cloud, states } = await start(context);
    await provisionGcp(options);
    leaveBehind(cloud, { state: "PROVISIONING", createTime: new Date(Date.now() - 33 * 60_000) });
    await provisionGcp(options);
    expect(states()).toEqual(["DELETED", "ACTIVE"]);
  });

  test("fail with the operation, though the template reads as provisioning", async ({ expect, ...context }) => {
    const switches = { templatesFail: true, failedTemplateState: "PROVISIONING" };
    const { options, states } = await start(context, switches, "agent");
    await expect(provisionGcp(options)).rejects.toThrow(/ABORTED.*linux\/amd64/);
    expect(states()).toEqual(["DELETED"]);
  });

  test("do not pick a deleted template that is still listed as active", async ({ expect, ...context }) => {
    const { options, states } = await start(context, { deletedTemplatesListed: "unchanged" });
    await provisionGcp(options);
    expect(actions(await removeUnusedGcpTemplates(options))).toEqual(["delete template"]);
    expect(await removeUnusedGcpTemplates(options)).toEqual([]);
    expect(actions(await provisionGcp(options))).toEqual(["keep engine", "create template"]);
    expect(states()).toEqual(["ACTIVE"]);
  });

  test("are not said to be deleted when the delete fails or is refused", async ({ expect, ...context }) => {
    const { options, cloud } = await start(context, { deleteFailsWith: 13 });
    await provisionGcp(options);
    await expect(destroyGcp(options)).rejects.toThrow(/could not be deleted/);
    cloud.switches.preconditionFails = ["delete-template"];
    expect(actions(await destroyGcp(options))).toEqual(["keep template", "keep engine"]);
  });

  test("refuse at once an image that the service cannot pull", async ({ expect, ...context }) => {
    const { options, emulator } = await start(context, {}, "agent");
    await expect(gcp({ ...options, image: "node:22" }).create()).rejects.toThrow(/Artifact Registry/);
    expect(emulator.requests).toEqual([]);
  });

  test("go on being prepared for one caller when another aborts", async ({ expect, ...context }) => {
    const { options, cloud, count } = await start(context, { templateReadyMs: 3_600_000 });
    await using provider = gcp(options);
    const aborter = new AbortController();
    const [leaving, staying] = [provider.create({ signal: aborter.signal }), provider.create()];
    await expect.poll(() => cloud.templates.size, { timeout: 60_000 }).toBe(1);
    aborter.abort();
    await expect(leaving).rejects.toMatchObject({ code: "ABORTED", effect: "none" });
    for (const template of cloud.templates.values()) template.state = "ACTIVE";
    await staying;
    expect(count("create-template")).toBe(1);
  });

  test("may be the caller's own, by id or by full name", async ({ expect, ...context }) => {
    const { options, count } = await start(context);
    const [engine, template] = (await provisionGcp(options)).map(({ name }) => name);
    const lookups = count("list-engines");
    const box = await gcp({ ...options, project: undefined, template }).create();
    for (const given of [engine, engine.split("/").at(-1)]) {
      expect(await gcp({ ...options, engine: given }).list()).toMatchObject([{ id: box.id }]);
    }
    expect(count("list-engines")).toBe(lookups);
    await expect(gcp({ ...options, engine: "404" }).create()).rejects.toThrow(/no engine 404/);
    await expect(gcp({ ...options, engine, template: "404" }).create()).rejects.toThrow(
      /options.template must be ACTIVE/,
    );
  });

  test("are removed only when unused, and made again by a provider that had known them", async ({
    expect,
    ...context
  }) => {
    const { options, cloud, states } = await start(context);
    await using provider = gcp(options);
    const box = await provider.create();
    await provisionGcp(options, { cpus: 1 });
    expect(actions(await removeUnusedGcpTemplates(options, { olderThanMs: 3_600_000 }))).toEqual([
      "keep template",
      "keep template",
    ]);
    expect(actions(await destroyGcp(options, { dryRun: true }))).toEqual([
      "keep template",
      "delete template",
      "keep engine",
    ]);
    expect(states()).toEqual(["ACTIVE", "ACTIVE"]);

    const snapshot = await box.snapshot();
    await box.terminate();
    expect((await removeUnusedGcpTemplates(options))[0].reason).toMatch(/snapshot/);
    expect(states()).toEqual(["ACTIVE", "DELETED"]);

    await provider.deleteSnapshot(snapshot);
    expect(actions(await destroyGcp(options))).toEqual(["delete template", "delete engine"]);
    expect([cloud.engines.size, await destroyGcp(options)]).toEqual([0, []]);
    expect((await (await provider.create()).run("echo again")).stdout).toBe("again\n");
  });
});
