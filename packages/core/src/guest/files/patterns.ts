/**
 * An exclusion as the guest's `sp_is_excluded` takes it. There `?` is one byte, so it stands for ASCII alone: the guest
 * must never leave out more than was asked for.
 */
export function guestPattern(exclusion: string): string {
  const depth = exclusion.split("/").length - 1;
  return `${depth}/${exclusion.replace(/[\\[\]]/g, "\\$&").replaceAll("?", "[ -~]")}`;
}
