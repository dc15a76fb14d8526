import { expect, test } from "vitest";
import { scriptedApi } from "../test/scripted-api.ts";
import { kubernetes } from "./index.ts";

test.each([
  [null, "options must be an object"],
  [{ namespace: "../kube-system" }, "options.namespace must be"],
  [{ kubeconfig: "apiVersion: v1\nkind: Config" }, "not its text"],
  [{ runtimeClass: "gvisor" }, "options.runtimeClass must have a name and an isolation"],
  [{ runtimeClass: { name: "kata" } }, "options.runtimeClass.isolation must be"],
  [{ pod: { nodeSelector: {} } }, "options.pod must be a function"],
  [{ namespce: "a" }, "options.namespce is not an option"],
])("%j is refused", (options, words) => {
  expect(() => kubernetes(options)).toThrow(words);
});

test.each([
  [() => {}, /must return the pod's spec/],
  [() => ({ containers: [{ name: "main" }] }), /named "sandbox"/],
  [(spec) => spec.no.such, /options.pod threw TypeError/],
])("options.pod as %s is refused before any request", async (pod, words) => {
  const api = await scriptedApi();
  const provider = kubernetes({ kubeconfig: await api.file("config", api.config({})), pod });
  const message = expect.stringMatching(words);
  await expect(provider.create()).rejects.toMatchObject({ code: "INVALID_INPUT", effect: "none", message });
  expect(api.requests).toEqual([]);
});
