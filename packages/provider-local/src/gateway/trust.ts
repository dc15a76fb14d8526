import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { SYSTEM_BUNDLES } from "./variables.ts";

/** Only these are taken from a file, which may hold a private key as well. */
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[A-Za-z\d+/=\s]+-----END CERTIFICATE-----/g;

/** Certificate authorities in PEM, each with a line end. */
export interface Trust {
  /** Those that come with Node. */
  readonly usual: string;
  readonly extra: string;
}

/** What this host trusts. */
export function readHostTrust(namedFiles: readonly string[]): Trust {
  const keyOf = (certificate: string): string => certificate.replace(/\s/g, "");
  const found = [...SYSTEM_BUNDLES, ...namedFiles].flatMap(certificatesIn);
  const extra = new Map(found.map((certificate) => [keyOf(certificate), certificate]));
  for (const certificate of rootCertificates) extra.delete(keyOf(certificate));
  const lines = (certificates: Iterable<string>): string => [...certificates].map((one) => `${one}\n`).join("");
  return { usual: lines(rootCertificates), extra: lines(extra.values()) };
}

/** Like Node itself, it goes on without a file that cannot be read. */
function certificatesIn(path: string): string[] {
  try {
    return readFileSync(path, "latin1").match(CERTIFICATE) ?? [];
  } catch {
    return [];
  }
}
