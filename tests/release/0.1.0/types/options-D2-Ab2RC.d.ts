import { D as ProviderOptions } from "./sandbox-Bso2xHqF.js";

//#region packages/provider-gcp/src/options.d.ts
interface GcpOptions extends ProviderOptions {
  /** Default: that of the credentials. */
  project?: string | undefined;
  /** Default "us-central1". */
  location?: string | undefined;
  /** An id or a full resource name. Default: one named "sandport", found or made. */
  engine?: string | undefined;
  /** Default: Application Default Credentials. A google-auth-library client fits. */
  auth?: {
    getAccessToken(): Promise<string | null | undefined | {
      token?: string | null | undefined;
    }>;
  } | undefined;
  /** Replaces `https://{location}-aiplatform.googleapis.com`. */
  endpoint?: string | undefined;
}
//#endregion
export { GcpOptions as t };