import { SandboxError } from "sandport";
import { aws } from "sandport/aws";
import { gcp } from "sandport/gcp";

/** As in a real handler, a provider outlives the request that made it. */
const providers = new Map();

/** One request of a conversation. The first makes a sandbox, and the one that brings its ref ends it. */
export async function turn({ cloud, options, ref }) {
  if (!providers.has(cloud)) providers.set(cloud, { aws, gcp }[cloud](options));
  const provider = providers.get(cloud);
  const bytes = Uint8Array.from({ length: 300_000 }, (_, index) => index ** 2 % 251);
  if (!ref) {
    const box = await provider.create({ files: { "greeting.txt": "héllo" } });
    await box.files.write("bytes", bytes);
    return { ref: box.ref };
  }
  const box = provider.connect(ref);
  const { stdout, exitCode } = await box.run("tr a-z A-Z < greeting.txt; exit 3");
  const read = await box.files.read("bytes");
  const error = await box.files.read("missing").catch((thrown) => thrown);
  await box.terminate();
  await provider.close();
  const sameBytes = read.length === bytes.length && read.every((byte, index) => byte === bytes[index]);
  return { stdout, exitCode, sameBytes, missing: SandboxError.is(error) && error.code };
}
