import { SandboxError, type SandboxErrorDetails } from "../../api/sandbox-error.ts";

/**
 * How glibc, musl, dash and the tars end a line for each errno, and what we say of it. One failure often brings others,
 * so causes come before their consequences.
 */
const ERRNOS: readonly (readonly [errno: string, wording: RegExp, reason: string])[] = [
  [
    "ENOSPC",
    /No space left on device|(Disk q|Q)uota exceeded|(printf|echo): I\/O error|Wrote only \d+ of \d+ bytes|short write/,
    "the disk is full",
  ],
  ["EROFS", /Read-only file system/, "the file system is read-only"],
  ["EACCES", /Permission denied|Operation not permitted/, "permission is denied"],
  ["EFBIG", /File too large/, "the file is too large for the file system"],
  ["EIO", /Input\/output error|I\/O error/, "the file system failed to read or write it"],
  ["ENOTEMPTY", /Directory not empty/, "the folder is not empty"],
  ["ENOTDIR", /Not a directory|create directory.*: File exists/, "a part of the path is not a folder"],
  ["EISDIR", /Is a directory/, "it is a folder"],
  ["ELOOP", /Too many levels of symbolic links|Symbolic link loop/, "its symlinks form a loop"],
  ["ENAMETOOLONG", /File ?name too long/, "a name in it is too long"],
  ["EBUSY", /(Device or r|R)esource busy|Text file busy/, "it is in use or mounted"],
  ["EINVAL", /Invalid argument/, "it is not a regular file, or the change makes no sense for it"],
  ["EEXIST", /File exists/, "something that cannot be replaced is in the way"],
  ["ENOENT", /No such file( or directory)?|Directory nonexistent/, "there is no such file or folder"],
];

/** The error for a file operation that the guest refused. `report` is an errno, or what its tools printed. */
export function refusal(action: string, report: string, details: SandboxErrorDetails): SandboxError {
  const lines = report.slice(-8192).trim().split("\n");
  // A tool quotes the path first and gives the reason last, so a path cannot pass for a reason.
  const unquoted = lines.join("\n").replace(/ '\/.*?'(?=: )/gs, "");
  const [errno, , reason] =
    ERRNOS.find(([name, { source }]) => new RegExp(`(^| )(${name}|${source})$`, "m").test(unquoted)) ?? [];
  const cause = new Error(lines.slice(0, 5).join("\n"));
  if (lines.some((line) => line.endsWith("file changed as we read it"))) {
    return new SandboxError("CONFLICT", `Cannot ${action}: a file changed while it was read.`, {
      ...details,
      retryable: true,
      cause,
    });
  }
  const message = `Cannot ${action}: ${reason ?? (lines[0]?.slice(0, 300) || "the guest refused")}.`;
  return new SandboxError(errno === "ENOENT" ? "FILE_NOT_FOUND" : "GUEST_REFUSED", message, {
    ...details,
    errno,
    cause,
  });
}
