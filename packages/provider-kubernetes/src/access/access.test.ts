import { delimiter, dirname } from "node:path";
import { inspect } from "node:util";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { EMPTY_LIST, scriptedApi } from "../../test/scripted-api.ts";
import { kubernetes } from "../index.ts";

const UNAUTHORIZED = [401, { status: "Failure", message: "Unauthorized" }];
const rejection = (call) =>
  call.then(
    () => expect.fail("It succeeded."),
    (error) => error,
  );
const tokensSeen = (api) => api.requests.map(({ headers }) => headers.authorization?.replace("Bearer ", ""));
const plugin = (script) => ({ exec: { apiVersion: "v1", command: "/bin/sh", args: ["-c", script] } });

// Nothing of the machine's own is within reach.
beforeEach(() => {
  vi.stubEnv("HOME", "/no/such/home");
  vi.stubEnv("KUBECONFIG", undefined);
  vi.stubEnv("KUBERNETES_SERVICE_HOST", undefined);
});
afterEach(() => vi.unstubAllEnvs());

test("the option comes before KUBECONFIG, whose first file wins and whose missing ones are passed over", async () => {
  const api = await scriptedApi();
  const [a, b, c] = await Promise.all(["a", "b", "c"].map((name) => api.file(name, api.config({ token: name }, name))));
  vi.stubEnv("KUBECONFIG", ["/no/such/file", await api.file("empty", ""), a, b].join(delimiter));
  for (const options of [{}, { context: "b" }, { kubeconfig: c }, { namespace: "own" }])
    await kubernetes(options).list();
  expect(tokensSeen(api)).toEqual(["a", "b", "c", "a"]);
  expect(api.requests.map(({ url }) => /namespaces\/(\w+)/.exec(url)[1])).toEqual(["a", "b", "c", "own"]);
});

test("each way of having no cluster says what to set", async () => {
  const api = await scriptedApi();
  const kubeconfig = await api.file("config", api.config({}));
  await expect(kubernetes().list()).rejects.toThrow(/no \/no\/such\/home\/.kube\/config. Set KUBECONFIG/);
  await expect(kubernetes({ kubeconfig: "/no/such/file" }).list()).rejects.toThrow(/which options.kubeconfig names/);
  await expect(kubernetes({ kubeconfig, context: "typo" }).list()).rejects.toThrow(/no context "typo".*one of: test/);
  await expect(kubernetes({ kubeconfig: dirname(kubeconfig) }).list()).rejects.toThrow(/cannot be read: EISDIR/);
});

test("a kubeconfig that was saved on Windows is read", async () => {
  const api = await scriptedApi();
  const text = `\uFEFF${JSON.stringify(api.config({ token: "a" }), null, 2).replaceAll("\n", "\r\n")}`;
  expect(await kubernetes({ kubeconfig: await api.file("config", text) }).list()).toEqual([]);
});

test("a token file is read for every request, from beside its kubeconfig", async () => {
  const api = await scriptedApi();
  const provider = kubernetes({ kubeconfig: await api.file("config", api.config({ tokenFile: "token" })) });
  for (const token of ["first", "second"]) await api.file("token", `${token}\n`).then(() => provider.list());
  expect(tokensSeen(api)).toEqual(["first", "second"]);
});

test("a token that stops working is read again, from the context that was first chosen", async () => {
  const api = await scriptedApi();
  const provider = kubernetes({ kubeconfig: await api.file("config", api.config({ token: "old" })) });
  await provider.list();
  await api.file("config", { ...api.config({ token: "new" }), "current-context": "another" });
  api.answer = ({ headers }) => (headers.authorization === "Bearer new" ? EMPTY_LIST : UNAUTHORIZED);
  await provider.list();
  api.answer = () => UNAUTHORIZED;
  await expect(provider.list()).rejects.toMatchObject({ code: "ACCESS_DENIED", retryable: false });
  expect(tokensSeen(api)).toEqual(["old", "old", "new", "new", "new"]);
});

test("a plugin is found beside its kubeconfig, is told of the cluster, and runs once for calls at once", async () => {
  const api = await scriptedApi();
  const script = `#!/bin/sh\ncase $KUBERNETES_EXEC_INFO in *'${api.url}'*) echo '{"status":{"token":"'$$'"}}' ;; esac\n`;
  await api.file("plugin", script);
  const provider = kubernetes({ kubeconfig: await api.file("config", api.config({ exec: { command: "./plugin" } })) });
  await Promise.all([provider.list(), provider.list(), provider.list()]);
  expect([...new Set(tokensSeen(api))]).toEqual([expect.stringMatching(/^\d+$/)]);
});

test.each([
  ["a plugin that fails", plugin("echo session expired >&2; exit 1"), /Sign in.*session expired/],
  ["a plugin that prints a bare token", plugin("echo SECRET"), /printed no ExecCredential/],
  ["a missing plugin", { exec: { command: "no-such-plugin", installHint: "Get it." } }, /not found. Get it/],
  ["a missing certificate", { "client-certificate": "gone.crt" }, /ENOENT.*gone.crt/],
  ["a missing token file", { tokenFile: "gone" }, /gone cannot be read/],
])("%s is named, and nothing is sent", async (_, user, words) => {
  const api = await scriptedApi();
  const error = await rejection(kubernetes({ kubeconfig: await api.file("config", api.config(user)) }).create());
  expect(error).toMatchObject({ code: "ACCESS_DENIED", effect: "none", message: expect.stringMatching(words) });
  expect([inspect(error, { depth: null }).includes("SECRET"), api.requests]).toEqual([false, []]);
});

test("a broken kubeconfig is not quoted", async () => {
  const api = await scriptedApi();
  const kubeconfig = await api.file("config", "users:\n- name: a\n  user:\n    token: SECRET\n   bad: [");
  const error = await rejection(kubernetes({ kubeconfig }).list());
  expect(error).toMatchObject({ code: "INVALID_INPUT", message: expect.stringContaining(kubeconfig) });
  expect(inspect(error, { depth: null })).not.toContain("SECRET");
});
