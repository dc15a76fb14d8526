/** Undefined for text that is not base64. Node's own decoder would skip the bad characters and give wrong bytes. */
export function decodeBase64(text: string): Buffer<ArrayBuffer> | undefined {
  const digits = text.endsWith("==") ? text.slice(0, -2) : text.endsWith("=") ? text.slice(0, -1) : text;
  if (digits.length % 4 === 1 || /[^\w+/-]/.test(digits)) return undefined;
  return Buffer.from(digits, "base64");
}
