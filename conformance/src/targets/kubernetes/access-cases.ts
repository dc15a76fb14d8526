import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { inspect } from "node:util";
import { build } from "esbuild";
import { expect } from "vitest";
import { ROOT } from "../../runner/bundle.ts";
import type { AnyProvider } from "../../suite/backend.ts";
import { pin } from "../../suite/case.ts";
import { failure, sh, until } from "../../suite/checks.ts";
import { type KubernetesBackend, type KubernetesTrial, ownProvider } from "./backend.ts";
import { ADMIN_KUBECONFIG, API_SERVER, NODE_IMAGE } from "./cluster.ts";

/** Needs both kinds of connection: requests, and an exec. */
async function expectWorking(provider: AnyProvider, id: string): Promise<void> {
  const box = (await provider.get(id)) ?? expect.fail("The sandbox was not found.");
  expect(await sh(box, "echo up")).toBe("up\n");
}

async function providerWith(t: KubernetesTrial, settings: { cluster?: object; user?: object }): Promise<AnyProvider> {
  return ownProvider(t, { kubeconfig: await t.backend.namespace.kubeconfig(settings) });
}

export const accessCases = [
  pin<KubernetesBackend>("V4", "a client certificate gives access", async (t) => {
    const provider = ownProvider(t, { kubeconfig: ADMIN_KUBECONFIG, namespace: t.backend.namespace.name });
    await expectWorking(provider, (await t.box()).id);
  }),

  pin<KubernetesBackend>("C9", "a plugin is asked again once its token has been revoked", async (t) => {
    const { namespace } = t.backend;
    const secret = t.unique();
    await namespace.send("POST", "secrets", { metadata: { name: secret } });
    const credential = (token: string): string => JSON.stringify({ kind: "ExecCredential", status: { token } });
    const [answer, calls] = await Promise.all([
      namespace.file(credential(await namespace.newToken(secret))),
      namespace.file(""),
    ]);
    const command = await namespace.file(`#!/bin/sh\necho >>${calls}; cat ${answer}\n`);
    const provider = await providerWith(t, { user: { exec: { command: "/bin/sh", args: [command] } } });
    const { id } = await t.box();
    await expectWorking(provider, id);
    expect(await readFile(calls, "utf8")).toBe("\n");

    await writeFile(answer, credential(namespace.token));
    await namespace.send("DELETE", `secrets/${secret}`);
    // The API server remembers a good token for ten seconds. No call fails when it forgets.
    await until("it is asked again", () => provider.list().then(async () => (await readFile(calls, "utf8")) !== "\n"));
    await expectWorking(provider, id);
  }),

  pin<KubernetesBackend>("V6", "a bad token and an unknown authority are named, and no token is", async (t) => {
    const token = t.unique("token");
    const denied = await failure((await providerWith(t, { user: { token } })).create(), "ACCESS_DENIED", {
      retryable: false,
    });
    expect(inspect(denied, { depth: null })).not.toContain(token);
    const wary = await providerWith(t, { cluster: { "certificate-authority": undefined } });
    expect((await failure(wary.list(), "PROVIDER_UNAVAILABLE", { retryable: false })).message).toContain("not trusted");
  }),

  pin<KubernetesBackend>("V4", "proxy-url carries requests and execs", async (t) => {
    const proxy = createServer().on("connect", (_, client) => {
      const server = connect(API_SERVER, () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      client.pipe(server).pipe(client);
      for (const socket of [client, server]) t.defer(() => socket.destroy());
      for (const socket of [client, server]) socket.on("error", () => {});
    });
    t.defer(() => proxy.close());
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    // Nothing listens at this address, so only the proxy can have answered.
    const cluster = {
      server: "https://localhost:1",
      "proxy-url": `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    };
    await expectWorking(await providerWith(t, { cluster }), (await t.box()).id);
  }),

  pin<KubernetesBackend>("V4", "a program in a pod needs only that pod's service account", async (t) => {
    const contents = `import { kubernetes } from "@sandport/provider-kubernetes";
      kubernetes().get(process.argv[2]).then((box) => box.run("hostname")).then(({ stdout }) => process.stdout.write(stdout));`;
    const settings = { bundle: true, write: false, platform: "node", target: "node20" } as const;
    const { outputFiles } = await build({
      ...settings,
      stdin: { contents, resolveDir: ROOT },
      external: ["@kubernetes/*"],
    });
    const pod = (spec: object) => ({ ...spec, serviceAccountName: "sandport", automountServiceAccountToken: true });
    const files = { "app.cjs": outputFiles.map(({ text }) => text).join("") };
    const [app, { id }] = await Promise.all([
      ownProvider(t, { pod }).create({ image: NODE_IMAGE, egress: "allow", files }),
      t.box(),
    ]);
    expect(await sh(app, `node app.cjs ${id}`)).toBe(`sandport-${id}\n`);
  }),
];
