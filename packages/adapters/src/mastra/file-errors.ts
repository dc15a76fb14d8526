import {
  DirectoryNotEmptyError,
  DirectoryNotFoundError,
  FileNotFoundError,
  IsDirectoryError,
  NotDirectoryError,
  PermissionError,
} from "@mastra/core/workspace";
import { SandboxError } from "@sandport/core";
import { forModel } from "../model/failures.ts";

export type FileOperation = "read" | "write" | "delete" | "copy" | "move" | "mkdir" | "rmdir" | "readdir";

/** Mastra's tools tell file errors apart by class. */
export function asMastraError(error: unknown, operation: FileOperation, path: string): unknown {
  if (!SandboxError.is(error)) return error;
  if (error.code === "FILE_NOT_FOUND") {
    return operation === "readdir" ? new DirectoryNotFoundError(path) : new FileNotFoundError(path);
  }
  switch (error.errno) {
    case "EISDIR":
      return new IsDirectoryError(path);
    case "ENOTDIR":
      return new NotDirectoryError(path);
    case "ENOTEMPTY":
      return new DirectoryNotEmptyError(path);
    case "EACCES":
    case "EROFS":
      return new PermissionError(path, operation);
    default:
      return forModel(error, "change");
  }
}
