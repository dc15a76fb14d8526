import * as z from "zod/mini";
import { messageOf, SandboxError } from "../../api/sandbox-error.ts";

export interface SocketFailureOptions {
  /** Whom the request was for, as it reads after "connect to": a host, or "the Docker engine at /run/docker.sock". */
  readonly service: string;
  /** What to check when no connection could be made, as a sentence. */
  readonly remedy?: string | undefined;
  /** Whether any of the request may have left, if the HTTP client tells. Default: yes, unless the error disproves it. */
  readonly sent?: boolean | undefined;
}

const text = z.catch(z.optional(z.string()), undefined);
const wrapper = z.object({ cause: z.optional(z.unknown()), errors: z.catch(z.array(z.unknown()), []) });
const systemError = z.catch(z.object({ code: text, syscall: text }), {});

/** The client checks a certificate before it writes. "ERR_SSL_" codes are the peer's alerts, which can come later. */
const BAD_CERTIFICATE = /^(?!ERR_SSL_).*(?:CERT|UNABLE_TO_VERIFY)/;
/** Causes can form a circle. */
const DEEPEST_CAUSE = 8;

/**
 * Turns what a socket, `node:http`, undici or `fetch` threw into a PROVIDER_UNAVAILABLE with the right `effect`: "none"
 * only if no connection was made. A SandboxError passes through. The client must not resend or follow redirects, or a
 * failure to connect proves nothing. Only the error's words and code are kept, since it may hold the request.
 *
 * @example
 * const reply = await fetch(url, { method: "POST", body, redirect: "manual", signal }).catch((error) => {
 *   throw socketFailure(error, { service: url.host, remedy: "Check options.endpoint." });
 * });
 */
export function socketFailure(error: unknown, { service, remedy = "", sent }: SocketFailureOptions): SandboxError {
  if (SandboxError.is(error)) return error;
  const roots = rootCauses(error, 0);
  const details = roots.map((root) => systemError.parse(root));
  const code = details[0]?.code;
  const reason = messageOf(roots[0]) || code || "no reason given";
  const cause = Object.assign(new Error(reason), { code });
  const fail = (message: string, effect: "none" | "unknown", retryable: boolean): SandboxError =>
    new SandboxError("PROVIDER_UNAVAILABLE", message.trim(), { effect, retryable, cause });

  if (sent ?? !details.every(cameBeforeSending)) {
    return fail(`The connection to ${service} broke before the reply was complete (${reason}).`, "unknown", true);
  }
  if (BAD_CERTIFICATE.test(code ?? "")) {
    const trust = "For a private authority, or a proxy that inspects TLS, set NODE_EXTRA_CA_CERTS.";
    return fail(`The certificate of ${service} is not trusted (${reason}). ${trust} ${remedy}`, "none", false);
  }
  return fail(`Could not connect to ${service} (${reason}). ${remedy}`, "none", true);
}

/** `fetch` wraps the socket's error, and a host with several addresses fails once for each. */
function rootCauses(error: unknown, depth: number): unknown[] {
  const { cause, errors = [] } = wrapper.safeParse(error).data ?? {};
  const inner = cause instanceof Error ? [...errors, cause] : errors;
  return inner.length === 0 || depth === DEEPEST_CAUSE ? [error] : inner.flatMap((each) => rootCauses(each, depth + 1));
}

function cameBeforeSending({ code = "", syscall }: z.infer<typeof systemError>): boolean {
  if (syscall === "connect" || syscall === "getaddrinfo") return true;
  return code === "UND_ERR_CONNECT_TIMEOUT" || BAD_CERTIFICATE.test(code);
}
