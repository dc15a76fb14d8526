import { covers } from "@sandport/core/domains";
import type { EgressSettings, Secret } from "../settings.ts";

/** Servers repeat other headers in their replies, such as User-Agent or the version of an API that they do not know. */
const CARRIES_CREDENTIALS = /auth|token|key|secret|password|credential|session|cookie|jwt/i;
const REPEATED_ALL_THE_SAME = /idempotency|^sec-websocket-/i;
const BASIC = /^(basic +)([A-Za-z\d+/]+=*)$/i;

export function secretsFor({ secrets }: EgressSettings, host: string): Secret[] {
  return secrets.filter(({ domains }) => covers(domains, host));
}

/** A header's value with these secrets in the place of their placeholders. Node holds headers as one byte a character. */
export function withSecrets(name: string, text: string, secrets: readonly Secret[]): string {
  if (!CARRIES_CREDENTIALS.test(name) || REPEATED_ALL_THE_SAME.test(name)) return text;
  const swap = (original: string): string =>
    secrets.reduce((sofar, { placeholder, value }) => sofar.split(placeholder).join(bytesOf(value)), original);
  const [, scheme, encoded] = BASIC.exec(text) ?? [];
  if (!encoded) return swap(text);
  const pair = Buffer.from(encoded, "base64").toString("latin1");
  const swapped = swap(pair);
  return swapped === pair ? text : scheme + Buffer.from(swapped, "latin1").toString("base64");
}

const bytesOf = (value: string): string => Buffer.from(value).toString("latin1");
