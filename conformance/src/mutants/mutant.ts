import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Plugin } from "esbuild";
import { bundle, ROOT } from "../runner/bundle.ts";

/** One deliberate fault, as a change to the shipped source that exists only in a test's bundle. */
export interface Mutant {
  /** Follows "a variant that". */
  readonly fault: string;
  /** Under packages/. The guest's .sh files are all in GUEST, without indentation or comments. */
  readonly file: string;
  readonly from: string | RegExp;
  readonly to: string;
  /** The start of the name of the case that has to catch it. */
  readonly caughtBy: string;
  /** What that case has to say, so that a failure for another reason does not count. */
  readonly symptom: RegExp;
  /** Default "namespaces". */
  readonly subject?: "gcp" | "aws" | "small-disk";
}

export const GUEST = "core/src/generated/guest.ts";

export interface Subject {
  /** Gives the failure of a case, or undefined if it passes. */
  failureOf(caseName: string): Promise<string | undefined>;
}

/** The suite and one provider, bundled together with the fault, or as they are. */
export async function build(subject: Mutant["subject"] | "namespaces", mutant?: Mutant): Promise<Subject> {
  const entry = new URL(`./subjects/${subject ?? "namespaces"}.ts`, import.meta.url).href;
  return import(await bundle(entry, mutant ? [patching(mutant)] : []));
}

function patching({ file, from, to }: Mutant): Plugin {
  const path = join(ROOT, "packages", file);
  const embedded = (text: string): string => (file === GUEST ? JSON.stringify(text).slice(1, -1) : text);
  return {
    name: "mutant",
    setup(build) {
      build.onLoad({ filter: new RegExp(`${file.replaceAll(".", "\\.")}$`) }, async () => {
        const source = await readFile(path, "utf8");
        const contents = source.replace(typeof from === "string" ? embedded(from) : from, () => embedded(to));
        if (contents === source) throw new Error(`${file} no longer holds ${from}. Aim the mutant at the new code.`);
        return { contents, loader: "ts" };
      });
    },
  };
}
