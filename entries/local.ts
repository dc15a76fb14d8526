export { type LocalOptions, local } from "@sandport/provider-local";
