import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "../../../test/scratch.ts";
import { findEngine, usualSockets } from "./find-engine.ts";

const digest = (name: string) => createHash("sha256").update(name).digest("hex");
const context = (name: string, docker: object) => ({
  [`contexts/meta/${digest(name)}/meta.json`]: { Name: name, Endpoints: { docker } },
});

it("takes the option, then DOCKER_HOST, then DOCKER_CONTEXT, then the current context", async () => {
  const DOCKER_CONFIG = scratchFolder({
    "config.json": { currentContext: "current" },
    ...context("current", { Host: "unix:///current.sock" }),
    ...context("named", { Host: "unix:///named.sock" }),
  });
  const all = { DOCKER_CONFIG, DOCKER_CONTEXT: "named", DOCKER_HOST: "unix:///env.sock" };
  expect(await findEngine("unix:///option.sock", all, [])).toEqual({ socketPath: "/option.sock" });
  expect(await findEngine(undefined, all, [])).toEqual({ socketPath: "/env.sock" });
  expect(await findEngine(undefined, { ...all, DOCKER_HOST: "" }, [])).toEqual({ socketPath: "/named.sock" });
  expect(await findEngine(undefined, { DOCKER_CONFIG }, [])).toEqual({ socketPath: "/current.sock" });
});

it.each([
  ["tcp://build.example", {}, { origin: "http://build.example:2375" }],
  ["build.example:80", {}, { origin: "http://build.example:80" }],
  ["tcp://[::1]:1234", {}, { origin: "http://[::1]:1234" }],
  ["npipe:////./pipe/docker_engine", {}, { socketPath: "//./pipe/docker_engine" }],
  [
    "tcp://build.example",
    { DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: "/certs" },
    { origin: "https://build.example:2376", tls: { folder: "/certs", verify: true } },
  ],
  [
    "tcp://build.example",
    { DOCKER_TLS: "1", HOME: "/home/me" },
    { origin: "https://build.example:2376", tls: { folder: "/home/me/.docker", verify: false } },
  ],
])("reads %s with %j", async (host, env, address) => {
  expect(await findEngine(host, env, [])).toEqual(address);
});

it("takes a context's own certificates", async () => {
  const tls = `contexts/tls/${digest("far")}/docker`;
  const DOCKER_CONFIG = scratchFolder({ ...context("far", { Host: "tcp://far.example" }), [`${tls}/ca.pem`]: "" });
  expect(await findEngine(undefined, { DOCKER_CONFIG, DOCKER_CONTEXT: "far" }, [])).toEqual({
    origin: "https://far.example:2376",
    tls: { folder: join(DOCKER_CONFIG, tls), verify: true },
  });
});

it("passes over the usual sockets that are missing or dead", async () => {
  const HOME = scratchFolder({ ".docker/run/docker.sock": "", "run/podman/.keep": "" });
  const env = { HOME, XDG_RUNTIME_DIR: join(HOME, "run"), DOCKER_CONTEXT: "default" };
  const sockets = usualSockets(env).filter((path) => path.startsWith(HOME));
  await expect(findEngine(undefined, env, sockets)).rejects.toMatchObject({
    code: "PROVIDER_UNAVAILABLE",
    message: expect.stringMatching(/\.colima.*Start Docker/),
  });
  const socketPath = join(HOME, "run/podman/podman.sock");
  const server = createServer().listen(socketPath);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  expect(await findEngine(undefined, env, sockets)).toEqual({ socketPath });
});

it.each([
  [{ DOCKER_HOST: "ssh://me@far.example" }, "UNSUPPORTED", /ssh -NL/],
  [{ DOCKER_HOST: "/some/docker.sock" }, "INVALID_INPUT", /DOCKER_HOST must name an engine as unix/],
  [{ DOCKER_CONTEXT: "gone" }, "PROVIDER_UNAVAILABLE", /"gone" does not exist/],
  [{}, "PROVIDER_UNAVAILABLE", /^\S+config.json does not hold valid Docker settings. Repair or remove it.$/],
])("explains what is wrong with %j", async (env, code, message) => {
  const DOCKER_CONFIG = scratchFolder({ "config.json": '{"auths": secret' });
  await expect(findEngine(undefined, { DOCKER_CONFIG, ...env }, [])).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});
