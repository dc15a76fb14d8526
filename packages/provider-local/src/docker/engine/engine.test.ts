import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchFolder } from "../../../test/scratch.ts";
import { engineThatSays, listen, version } from "../../../test/scripted-engine.ts";
import { local } from "../../local.ts";
import { runtimeProblem } from "../../runtime-problem.ts";
import { Engine } from "./engine.ts";

const signal = new AbortController().signal;

it.each([
  ["1.41", "1.12", "1.41"],
  ["1.52", "1.44", "1.51"],
  ["1.70", "1.60", "1.60"],
])("asks an engine with API %s down to %s for %s, once", async (ApiVersion, MinAPIVersion, chosen) => {
  const { engine, paths } = await engineThatSays({ version: { ...version, ApiVersion, MinAPIVersion }, info: {} });
  for (const _ of [1, 2]) await engine.call({ operation: "info", method: "GET", path: "/info" }, signal);
  expect(paths).toEqual(["/version", `/v${chosen}/info`, `/v${chosen}/info`]);
});

it.each([
  ["docker", { version: { ...version, ApiVersion: "1.39" } }, /API 1.39. Upgrade/],
  ["docker", { version: { ...version, Os: "windows" } }, /Switch it to Linux containers/],
  ["gvisor", { info: { NCPU: 2, Runtimes: { runc: {} } } }, /no runsc.*runsc install/],
] as const)("refuses an engine unfit for %s: %j", async (runtime, answers, remedy) => {
  const { host, home } = await engineThatSays(answers);
  expect(await runtimeProblem(runtime, { host })).toMatch(remedy);
  await expect(local({ runtime, host, home }).create()).rejects.toMatchObject({
    code: "PROVIDER_UNAVAILABLE",
    effect: "none",
    message: expect.stringMatching(remedy),
  });
});

it("says at once that no engine is there", async () => {
  const home = scratchFolder();
  await expect(local({ runtime: "docker", host: `unix://${home}/none`, home }).create()).rejects.toMatchObject({
    code: "PROVIDER_UNAVAILABLE",
    effect: "none",
    retryable: false,
    message: expect.stringMatching(/ENOENT.*Start Docker/),
  });
});

it("gives the status and the words of a refused attach", async () => {
  const { engine } = await engineThatSays({});
  const attach = engine.hijack({ operation: "attach", method: "POST", path: "/exec/1/start", body: {} }, signal);
  await expect(attach).rejects.toMatchObject({ code: "NOT_FOUND", cause: { message: "no such thing" } });
});

it("shows its certificate, and trusts only the folder's authority", async ({ skip }) => {
  skip(process.env.CI !== "true" && spawnSync("openssl", ["version"]).status !== 0, "needs openssl");
  const folder = scratchFolder();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem";
  const subject = "-subj /CN=engine -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", `${request} ${subject}`.split(" "), { cwd: folder, stdio: "ignore" });
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => readFileSync(join(folder, name)));
  const server = createTlsServer({ cert, key, ca: cert, requestCert: true }, (_, response) =>
    response.end(JSON.stringify(version)),
  );
  await listen(server, { port: 0, host: "127.0.0.1" });
  const origin = `https://127.0.0.1:${server.address().port}`;
  const ask = (verify: boolean) => new Engine(async () => ({ origin, tls: { folder, verify } })).kind(signal);

  await expect(ask(true)).rejects.toMatchObject({ effect: "none", message: expect.stringMatching(/self.signed/) });
  expect(await ask(false)).toMatchObject({ apiVersion: "1.45" });
  copyFileSync(join(folder, "cert.pem"), join(folder, "ca.pem"));
  expect(await ask(true)).toMatchObject({ apiVersion: "1.45" });
});
