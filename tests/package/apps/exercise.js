import { SandboxError } from "sandport";

/** Prints "HELLO FILE_NOT_FOUND" if files, commands and errors all work. */
export async function exercise(provider) {
  const box = await provider.create({ files: { "greeting.txt": "hello" } });
  try {
    const { stdout } = await box.run("tr a-z A-Z < greeting.txt");
    const error = await box.files.read("missing").catch((thrown) => thrown);
    console.log(stdout, SandboxError.is(error) && error.code);
  } finally {
    await box.terminate();
  }
}
