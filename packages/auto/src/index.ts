export { type SelectProviderOptions, selectProvider } from "./select-provider.ts";
