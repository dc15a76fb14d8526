import { NodeHttpHandler } from "@smithy/node-http-handler";
import { getProxyForUrl } from "proxy-from-env";

/** The SDK's default of 50 sockets would queue a cancel behind long polls. An idle socket goes before AWS drops it. */
const POOL = { keepAlive: true, maxSockets: Number.POSITIVE_INFINITY, timeout: 20_000 };

/** Honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY as the AWS CLI does, for STS and SSO too. The SDK alone does not. */
export class HttpHandler extends NodeHttpHandler {
  readonly #proxied = new Map<string, NodeHttpHandler>();

  constructor() {
    super({ httpAgent: POOL, httpsAgent: POOL });
  }

  override async handle(...call: Parameters<NodeHttpHandler["handle"]>): ReturnType<NodeHttpHandler["handle"]> {
    const [{ protocol, hostname, port }] = call;
    const proxy = getProxyForUrl(`${protocol}//${hostname}${port ? `:${port}` : ""}`);
    return proxy ? (await this.#through(proxy)).handle(...call) : super.handle(...call);
  }

  override destroy(): void {
    super.destroy();
    for (const handler of this.#proxied.values()) handler.destroy();
  }

  async #through(proxy: string): Promise<NodeHttpHandler> {
    // Few need it, and loading it would delay everybody's first request.
    const { HttpsProxyAgent } = await import("https-proxy-agent");
    let handler = this.#proxied.get(proxy);
    if (!handler) {
      const agent = new HttpsProxyAgent(proxy, POOL);
      handler = new NodeHttpHandler({ httpAgent: agent, httpsAgent: agent });
      this.#proxied.set(proxy, handler);
    }
    return handler;
  }
}
