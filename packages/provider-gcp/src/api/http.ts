export interface HttpRequest {
  readonly url: URL;
  readonly method: "GET" | "POST" | "DELETE";
  readonly headers: Record<string, string>;
  readonly body: string | null;
}

export interface HttpReply {
  readonly status: number;
  readonly retryAfter: string | undefined;
  readonly text: string;
}

/** Sends a request once. A failure's effect is "none" only if nothing left this machine. */
export interface Transport {
  send(request: HttpRequest, signal: AbortSignal): Promise<HttpReply>;
  /** Requests in flight finish first. A later request connects anew. */
  close?(): Promise<void>;
}

/** Several times the largest reply that the service sends. */
export const REPLY_BYTES = 16 * 1024 * 1024;

export const replyTooLong = (): Error => new Error(`the reply is over ${REPLY_BYTES} bytes`);

export async function readText(body: AsyncIterable<Uint8Array>): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > REPLY_BYTES) throw replyTooLong();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Connections outlast an agent's pause for thought. */
export const IDLE_MS = 60_000;

export const CONNECT_REMEDY = "Check the network, HTTPS_PROXY and the location.";
