import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { AwsSwitches } from "../../switches.ts";
import type { FileToWrite } from "../tool-call.ts";

/** Sources differ on whether parent folders are made. Here they are not: code that works so works either way. */
export function writeFiles(files: readonly FileToWrite[]): object {
  return resultOf("write_files", () => {
    for (const { path, text = "", blob } of files) {
      writeFileSync(relative(path), blob === undefined ? text : Buffer.from(blob, "base64"));
    }
    return [{ type: "text", text: `Successfully wrote all ${files.length} files` }];
  });
}

export function readFiles(paths: readonly string[], { fileReads }: AwsSwitches): object {
  return resultOf("read_files", () =>
    paths.map((path) => {
      if (!existsSync(relative(path))) throw new Error(`File ${path} not found`);
      const bytes = readFileSync(path);
      const contents =
        fileReads === "text" && isUtf8(bytes) ? { text: `${bytes}` } : { blob: bytes.toString("base64") };
      return { type: "resource", resource: { uri: `file:///${path}`, ...contents } };
    }),
  );
}

function relative(path: string): string {
  if (!path.startsWith("/") && !path.split("/").includes("..")) return path;
  throw new Error("Invalid file path: potential path traversal detected");
}

/** A tool's failure is a result, not an exception. */
function resultOf(tool: string, run: () => object[]): object {
  try {
    return { content: run(), isError: false };
  } catch (error) {
    const text = `Error executing tool ${tool}: ${(error as Error).message}`;
    return { content: [{ type: "text", text }], isError: true };
  }
}
