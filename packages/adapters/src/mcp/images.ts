/** An image in a reply. */
export interface Image {
  mimeType: string;
  /** In base64. */
  data: string;
}

/** For all the images of one reply. It is 4 MiB in base64, and a client drops its connection at a message of 10. */
export const MOST_IMAGE_BYTES = 3 * 1024 * 1024;

/** How much of a file `imageTypeOf` looks at. */
export const SIGNATURE_BYTES = 16;

/** The kinds that models can see, by how their files start, in hex. */
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61.{12}00/,
  "image/webp": /^52494646.{8}57454250/,
};

export const IMAGE_TYPES: readonly string[] = Object.keys(SIGNATURES);

export function imageTypeOf(bytes: Uint8Array): string | undefined {
  const start = Buffer.from(bytes.subarray(0, SIGNATURE_BYTES)).toString("hex");
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}
