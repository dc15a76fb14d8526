import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

/** What `gcloud config get project` would print, read from its files so that no process is started. */
export async function gcloudProject(): Promise<string | undefined> {
  const { APPDATA, CLOUDSDK_ACTIVE_CONFIG_NAME, CLOUDSDK_CONFIG, CLOUDSDK_CORE_PROJECT } = process.env;
  if (CLOUDSDK_CORE_PROJECT) return CLOUDSDK_CORE_PROJECT;
  try {
    const folder = CLOUDSDK_CONFIG || join(APPDATA || join(homedir(), ".config"), "gcloud");
    const active =
      CLOUDSDK_ACTIVE_CONFIG_NAME || (await readFile(join(folder, "active_config"), "utf8").catch(() => "default"));
    const config = await readFile(join(folder, "configurations", `config_${active.trim()}`), "utf8");
    const core = config.split(/^\[/m).find((section) => section.startsWith("core]"));
    return core?.match(/^project\s*=\s*(\S+)/m)?.[1];
  } catch {
    return undefined;
  }
}
