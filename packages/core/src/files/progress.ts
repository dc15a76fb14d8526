import type { TransferOptions } from "../api/files.ts";

/** Gives a function that counts bytes towards `onProgress`. */
export function progressOf({ onProgress }: TransferOptions, totalBytes?: number): (bytes: number) => void {
  let bytes = 0;
  return (more) => {
    bytes += more;
    onProgress?.({ bytes, ...(totalBytes !== undefined && { totalBytes }) });
  };
}
