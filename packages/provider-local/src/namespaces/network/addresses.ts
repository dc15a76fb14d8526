// Where the gateway, on the host, and the relay, in the sandbox, meet. The sockets are in the sandbox's run folder.

/** The relay keeps a spare connection here. The gateway sends a port's two bytes on it, and then a visitor's. */
export const INGRESS_SOCKET = "ingress.sock";
/** An HTTP proxy. */
export const EGRESS_SOCKET = "egress.sock";
/** The proxy's port inside the sandbox: above the range from which Linux picks ports. */
export const PROXY_PORT = 61080;
