import type { GuestFiles } from "../guest/guest.ts";
import type { Files } from "./files.ts";

export function createFiles(_guest: GuestFiles): Files {
  throw new Error("in progress");
}
