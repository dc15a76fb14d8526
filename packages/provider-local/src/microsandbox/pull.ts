import type { DriverContext } from "@sandport/core/driver";
import { unless } from "./errors.ts";
import type { Sdk } from "./sdk.ts";

/** It runs during the boot, and a machine that it stops before that is over fails the pull. */
const LONGEST_LIFE_SECONDS = 300;

/** The package pulls only within a create, so a machine is made for that alone. It removes itself if we cannot. */
export async function pullIfMissing(sdk: Sdk, image: string, name: string, emit: DriverContext["emit"]): Promise<void> {
  if (await sdk.Image.inspect(image).catch(unless("NOT_FOUND"))) return;
  const tell = (message: string): void => emit({ type: "progress", operation: "pull", message });
  tell(`Pulling ${image}.`);
  const builder = sdk.Sandbox.builder(name);
  builder.image(image).ephemeral(true).maxDuration(LONGEST_LIFE_SECONDS).disableNetwork();
  const pull = await builder.createWithPullProgress();
  let layers = 0;
  for await (const { kind } of pull) {
    if (kind === "layerDownloadComplete") tell(`Pulling ${image}: layer ${++layers} is in.`);
  }
  await (await pull.awaitSandbox()).destroy({ force: true }).catch(unless("SANDBOX_GONE"));
  tell(`Pulled ${image}.`);
}
