import { type ErrorCode, SandboxError } from "@sandport/core";
import { parseRetryAfter } from "@sandport/core/driver";
import * as z from "zod/mini";
import { apiStatus, parseJson, type Reply } from "./reply.ts";

interface Meaning {
  readonly code: ErrorCode;
  readonly remedy?: string;
  readonly retryable?: boolean;
}

/** Why a refusal may not be the last word. */
export interface Doubts {
  readonly credentialsExpired: boolean;
  readonly mayBeStarting: boolean;
}

const RBAC_REFUSAL = /User ".*" cannot /;

/** RBAC and admission all answer 403, and differ only in their words. */
const FORBIDDEN: readonly (Meaning & { words: RegExp })[] = [
  {
    words: RBAC_REFUSAL,
    code: "ACCESS_DENIED",
    remedy: 'Check the namespace. "sandport provision kubernetes" makes the Role that is needed.',
  },
  // These pass within moments of a new namespace, quota or API server.
  {
    words: /serviceaccount "default" not found|status unknown for quota|not yet ready to handle request/,
    code: "PROVIDER_UNAVAILABLE",
    retryable: true,
  },
  {
    words: /exceeded quota/,
    code: "LIMIT_EXCEEDED",
    remedy: "Terminate other sandboxes, ask for less, or raise the quota.",
  },
  { words: /failed quota.*must specify/, code: "INVALID_INPUT", remedy: "Give create both cpus and memoryMb." },
  {
    words: /(maximum|minimum) \S+ usage per/,
    code: "LIMIT_EXCEEDED",
    remedy: "Keep within the namespace's LimitRange.",
  },
  {
    words: /RuntimeClass ".*" not found/,
    code: "UNSUPPORTED",
    remedy: 'Set options.runtimeClass to one that "kubectl get runtimeclass" shows.',
  },
  {
    words: /violates PodSecurity/,
    code: "ACCESS_DENIED",
    remedy: "Change options.pod, or use a namespace whose Pod Security level allows it.",
  },
];

const BY_STATUS: Readonly<Record<number, Meaning>> = {
  400: { code: "INVALID_INPUT" },
  401: { code: "ACCESS_DENIED", remedy: "Sign in again, as you would for kubectl." },
  403: { code: "ACCESS_DENIED" },
  404: { code: "NOT_FOUND", remedy: "Check the namespace, and the cluster's address." },
  407: { code: "ACCESS_DENIED", remedy: "Give the proxy's credentials in proxy-url or HTTPS_PROXY." },
  // Another writer came first, so a new look may succeed.
  409: { code: "CONFLICT", retryable: true },
  413: { code: "LIMIT_EXCEEDED" },
  422: { code: "INVALID_INPUT", remedy: "Check the options of create, and options.pod." },
  429: { code: "RATE_LIMITED", retryable: true },
};

/** Why the API server itself refused, such as "NotFound". A gateway's 404, or one for the namespace, has no reason. */
export function reasonOf({ body }: Reply): string | undefined {
  const status = parseJson(apiStatus, body);
  return status?.details?.kind === undefined ? undefined : `${status.reason} ${status.details.kind}`;
}

/** Only its body tells a missing object from a missing namespace, or a quota from RBAC, so it is asked for again. */
function isDamaged({ headers, body }: Reply): boolean {
  return headers["content-type"] === "application/json" && parseJson(z.unknown(), body) === undefined;
}

/** `action` follows "to", as in "create pods". */
export function refusalError(reply: Reply, action: string, doubts: Doubts): SandboxError {
  const { status, headers, body } = reply;
  // Only the API server's own words are kept: a gateway's page may repeat the request's headers.
  const words = parseJson(apiStatus, body)?.message?.slice(0, 2000) ?? `HTTP ${status}`;
  const refused = status >= 400 && status < 500 && status !== 408;
  const { code, remedy, retryable }: Meaning = (status === 403 && FORBIDDEN.find((one) => one.words.test(words))) ||
    BY_STATUS[status] || {
      code: refused || status < 400 ? "UNEXPECTED_RESPONSE" : "PROVIDER_UNAVAILABLE",
      retryable: status >= 408 && !refused,
    };
  const message = `Kubernetes ${refused ? "refused" : "failed"} to ${action}: ${words.replace(/\.$/, "")}. ${remedy ?? ""}`;
  return new SandboxError(code, message.trim(), {
    effect: refused ? "none" : "unknown",
    retryable:
      retryable || isDamaged(reply) || doubts.credentialsExpired || (doubts.mayBeStarting && RBAC_REFUSAL.test(words)),
    retryAfterMs: parseRetryAfter(headers["retry-after"]),
    cause: Object.assign(new Error(words), { httpStatus: status }),
  });
}
