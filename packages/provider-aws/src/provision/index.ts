// For the command line. Not part of sandport/aws, so that no app's bundle holds the control plane's client.
export { provisionAws } from "./provision.ts";
