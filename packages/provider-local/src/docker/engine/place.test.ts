import { realpathSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchFolder } from "../../../test/scratch.ts";
import { placeOf } from "./place.ts";

it("follows links to a socket, also while the engine is stopped", async () => {
  const folder = realpathSync(scratchFolder({ "run/engine/docker.sock": "" }));
  symlinkSync("run", join(folder, "var-run"));
  symlinkSync("engine/docker.sock", join(folder, "run/docker.sock"));
  const place = () => placeOf({ socketPath: join(folder, "var-run/docker.sock") });
  expect(await place()).toBe(`engine ${folder}/run/engine/docker.sock`);
  rmSync(join(folder, "run/engine"), { recursive: true });
  expect(await place()).toBe(`engine ${folder}/run/engine/docker.sock`);
});

it("comes to an end in a circle of links", async () => {
  const socketPath = join(realpathSync(scratchFolder()), "loop");
  symlinkSync("loop", socketPath);
  expect(await placeOf({ socketPath })).toBe(`engine ${socketPath}`);
});

it.each([
  [{ origin: "http://127.0.0.1:2375" }, "engine localhost:2375"],
  [{ origin: "http://[::1]:2375" }, "engine localhost:2375"],
  [{ origin: "https://Build.Example:443" }, "engine build.example:443"],
  [{ socketPath: "\\\\.\\pipe\\Docker_Engine" }, "engine //./pipe/docker_engine"],
])("names %j", async (address, place) => {
  expect(await placeOf(address)).toBe(place);
});
