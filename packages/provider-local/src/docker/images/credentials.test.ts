import { expect, it } from "vitest";
import { scratchFolder } from "../../../test/scratch.ts";
import { registryCredentials } from "./credentials.ts";

const helpers = {
  "docker-credential-echo": `#!/bin/sh\nread -r server; printf '{"Username":"%s","Secret":"%s"}' "$1" "$server"`,
  "docker-credential-token": `#!/bin/sh\necho '{"Username":"<token>","Secret":"refresh"}'`,
  "docker-credential-empty": "#!/bin/sh\necho credentials not found in native keychain; exit 1",
};

async function lookUp(registry: string, config: object) {
  const folder = scratchFolder({ "config.json": config, ...helpers });
  const warnings: string[] = [];
  const found = await registryCredentials(registry, {
    env: { DOCKER_CONFIG: folder, PATH: folder },
    signal: new AbortController().signal,
    warn: (message) => warnings.push(message),
  });
  return { ...found, warnings };
}

it("finds Docker Hub under its old name, and keeps colons in a password", async () => {
  const serveraddress = "https://index.docker.io/v1/";
  expect(await lookUp("docker.io", { auths: { [serveraddress]: { auth: btoa("me:a:b") } } })).toEqual({
    serveraddress,
    username: "me",
    password: "a:b",
    warnings: [],
  });
});

it("gives one registry's password to no other", async () => {
  const config = { auths: { "a.example": { auth: btoa("me:pw") } }, credsStore: "empty" };
  for (const other of ["a.example:5000", "a.example.org"])
    expect(await lookUp(other, config)).toEqual({ warnings: [] });
});

it("asks the registry's own helper before the general one", async () => {
  const config = { credsStore: "token", credHelpers: { "a.example": "echo" } };
  expect(await lookUp("a.example", config)).toMatchObject({ username: "get", password: "a.example" });
  expect(await lookUp("b.example", config)).toMatchObject({ identitytoken: "refresh" });
});

it("warns of a helper that is not installed, and goes on without it", async () => {
  expect(await lookUp("a.example", { credsStore: "absent" })).toEqual({
    warnings: [expect.stringContaining("docker-credential-absent failed (ENOENT)")],
  });
});
