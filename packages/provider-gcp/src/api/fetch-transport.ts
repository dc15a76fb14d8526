import { socketFailure } from "@sandport/core/driver";
import { abortedError, throwIfAborted } from "@sandport/core/internal";
import { CONNECT_REMEDY, readText, type Transport } from "./http.ts";

/** Through the caller's `fetch`. Few of them say whether a request left, so most failures have an unknown effect. */
export function fetchTransport(fetch: typeof globalThis.fetch): Transport {
  return {
    async send({ url, ...request }, signal) {
      throwIfAborted(signal);
      try {
        // Following a redirect would send the request a second time, and its token with it.
        const reply = await fetch(url.href, { ...request, redirect: "manual", signal });
        const retryAfter = reply.headers.get("retry-after") ?? undefined;
        return { status: reply.status, retryAfter, text: reply.body ? await readText(reply.body) : "" };
      } catch (error) {
        if (signal.aborted) throw abortedError(signal, "unknown");
        throw socketFailure(error, { service: url.host, remedy: CONNECT_REMEDY });
      }
    },
  };
}
