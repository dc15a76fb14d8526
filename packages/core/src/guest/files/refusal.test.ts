import { expect, test } from "vitest";
import { refusal } from "./refusal.ts";

test.each([
  ["tar: a: Cannot open: File exists\nmkdir: cannot create directory './x': Read-only file system", "EROFS"],
  ["tar: a: Cannot open: File exists", "EEXIST"],
  ["mkdir: cannot create directory '/a': File exists", "ENOTDIR"],
  ["tar: /a.tar: Wrote only 4096 of 10240 bytes\ntar: Error is not recoverable: exiting now", "ENOSPC"],
  ["sh: 1: printf: printf: I/O error", "ENOSPC"],
  ["OSError: [Errno 28] No space left on device", "ENOSPC"],
  ["cat: read error: I/O error", "EIO"],
  ["EIO", "EIO"],
  ["dd: error writing '/a': File too large", "EFBIG"],
  ["stat: can't stat '/a: Permission denied\nb': No such file or directory", "ENOENT"],
  ["mv: cannot move '/a' to a subdirectory of itself, '/a/Permission denied'", undefined],
])("%j is %s", (report, errno) => {
  expect(refusal("do it", report, { effect: "none" }).errno).toBe(errno);
});
