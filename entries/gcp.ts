export { type GcpOptions, gcp } from "@sandport/provider-gcp";
