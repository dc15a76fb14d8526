// What commands are told, so that they find the gateway and trust it.
import type { EgressSettings } from "./settings.ts";

/** The proxy's port inside the sandbox: above the range from which Linux picks ports. */
export const PROXY_PORT = 61080;

const PROXY = `http://127.0.0.1:${PROXY_PORT}`;
const OWN_ADDRESSES = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];
/** Each of these takes the place of the authorities that its program would trust. */
const BUNDLE_VARIABLES = [
  ...["SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "REQUESTS_CA_BUNDLE"],
  ...["AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "NPM_CONFIG_CAFILE"],
];

/** Where the usual systems keep their authorities, a company's own included. */
export const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];

/** Paths inside the sandbox. */
export interface AuthorityFiles {
  /** Every authority to trust. */
  readonly all: string;
  /** Those that Node does not bring. It reads this file at every start. */
  readonly extra: string;
}

/** Programs disagree on the case of the proxy's names. */
export function egressVariables({ secrets }: EgressSettings, hostname: string): Record<string, string> {
  const direct = [...OWN_ADDRESSES, hostname].join(",");
  return {
    ...Object.fromEntries(secrets.map(({ name, placeholder }) => [name, placeholder])),
    HTTP_PROXY: PROXY,
    http_proxy: PROXY,
    HTTPS_PROXY: PROXY,
    https_proxy: PROXY,
    NO_PROXY: direct,
    no_proxy: direct,
    NODE_USE_ENV_PROXY: "1",
  };
}

export function trustVariables({ all, extra }: AuthorityFiles): Record<string, string> {
  return { ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, all])), NODE_EXTRA_CA_CERTS: extra };
}
