import { SandboxError, type SandboxErrorDetails } from "../../errors/sandbox-error.ts";

/** How glibc, musl and dash word each errno, and what we say of it. */
const ERRNOS: readonly (readonly [errno: string, wording: RegExp, reason: string])[] = [
  ["ENOSPC", /No space left on device|quota exceeded|I\/O error/i, "the disk is full"],
  ["EROFS", /Read-only file system/, "the file system is read-only"],
  ["EACCES", /Permission denied|Operation not permitted/, "permission is denied"],
  ["ENOTEMPTY", /Directory not empty/, "the folder is not empty"],
  ["ENOTDIR", /Not a directory|File exists/, "a part of the path is not a folder"],
  ["EISDIR", /Is a directory/i, "it is a folder"],
  ["ELOOP", /Too many levels of symbolic links|Symbolic link loop/, "its symlinks form a loop"],
  ["ENAMETOOLONG", /File ?name too long/, "a name in it is too long"],
  ["EBUSY", /resource busy/i, "it is in use or mounted"],
  ["EINVAL", /Invalid argument/, "it is not a regular file, or the change makes no sense for it"],
  ["ENOENT", /No such file( or directory)?|Directory nonexistent/, "there is no such file or folder"],
];

/** The error for a file operation that the guest refused. `report` is an errno, or what its tools printed. */
export function refusal(action: string, report: string, details: SandboxErrorDetails): SandboxError {
  const lines = report.slice(-8192).trim().split("\n");
  // A tool names the path first and the reason last, so a path cannot pass for a reason.
  const reasons = lines.map((line) => line.slice(line.lastIndexOf(": ") + 1).trim());
  const [errno, , reason] =
    ERRNOS.find(([name, wording]) => reasons.some((text) => text === name || wording.test(text))) ?? [];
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
