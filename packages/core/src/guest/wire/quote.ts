/** One shell word that stands for exactly this text. */
export function quote(text: string): string {
  return /^[\w./:,+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export type Word = string | number;

export function words(...parts: readonly Word[]): string {
  return parts.map((part) => quote(String(part))).join(" ");
}

/** The guest's clock counts hundredths of a second. */
export function hundredths(ms: number): number {
  return Math.ceil(ms / 10);
}
