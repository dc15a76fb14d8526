// Where the gateway, on the host, and the relay, in the sandbox, meet. The sockets are in the sandbox's run folder.

/** The relay keeps a spare connection here. The gateway sends a port's two bytes on it, and then a visitor's. */
export const INGRESS_SOCKET = "ingress.sock";
/** A named pipe that the relay holds open while it serves. The sandboxes of 0.1.0 have none. */
export const RELAY_PIPE = "relay";
/** An HTTP proxy. */
export const EGRESS_SOCKET = "egress.sock";
export const AUTHORITY_FILES = { all: "authorities.pem", extra: "extra-authorities.pem" };

/** In the sandbox's folder. The gateway reads its settings from it, and holds it open while it lives. 0.1.0 has none. */
export const SETTINGS_PIPE = "gateway.pipe";
