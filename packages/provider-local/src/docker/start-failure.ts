import { SandboxError } from "@sandport/core";

/** Why a container will never start, from the engine's words. */
export function startFailure(image: string | undefined, words: string): SandboxError {
  const fail = (code: SandboxError["code"], message: string): SandboxError =>
    new SandboxError(code, message, { effect: "none", cause: new Error(words) });
  if (words.includes("/bin/sh")) {
    const remedy = "Use an image that has one, such as its -slim, -alpine or :debug variant.";
    return fail("UNSUPPORTED", `The image ${image} has no /bin/sh that runs, and sandport needs a shell. ${remedy}`);
  }
  if (/controller .* not available|(cpu|memory|pids)\.(swap\.)?max.*no such file/i.test(words)) {
    const remedy = "Leave the limit out, or delegate that cgroup controller to the engine.";
    return fail("UNSUPPORTED", `The Docker engine cannot enforce a limit: ${words}. ${remedy}`);
  }
  return fail("PROVIDER_UNAVAILABLE", `The Docker engine could not start a container of ${image}: ${words}`);
}
