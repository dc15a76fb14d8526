import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import type { Emulator } from "@sandport/emulators";
import { type GcpSwitches, startGcpCloud } from "@sandport/emulators/internal";
import { GoogleAuth, UserRefreshClient } from "google-auth-library";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { gcp } from "../gcp.ts";

const PROJECT = "sandport-emulator";
const LOG_IN = "gcloud auth application-default login";
const failing = (code, words) =>
  expect.objectContaining({ code, effect: "none", message: expect.stringContaining(words) });

let home: string;
let emulator: Emulator<object>;
let switches: GcpSwitches;
/** Stands in for Google's token service and metadata server, so that the real library runs with no network. */
let google: { url: string; issued: number; refuses: boolean };

beforeEach(async () => {
  home = await mkdtemp(join(tmpdir(), "sandport-gcp-"));
  const started = await startGcpCloud();
  emulator = started.emulator;
  switches = started.cloud.switches;
  const server = createServer((request, response) => {
    response.setHeader("metadata-flavor", "Google");
    if (request.url?.endsWith("/project-id")) return response.end(PROJECT);
    google.issued += 1;
    const body = google.refuses ? { error: "invalid_grant" } : { access_token: switches.accessToken, expires_in: 3600 };
    response.writeHead(google.refuses ? 400 : 200, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  google = { url: `http://127.0.0.1:${server.address().port}`, issued: 0, refuses: false };
  for (const name of Object.keys(process.env).filter((name) =>
    /^(GOOGLE_|GCLOUD_|CLOUDSDK_|GCE_|https?_proxy)/i.test(name),
  )) {
    vi.stubEnv(name, undefined);
  }
  vi.stubEnv("HOME", home);
  vi.stubEnv("GCE_METADATA_HOST", google.url);
  return async () => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
    await Promise.all([emulator.close(), rm(home, { recursive: true })]);
  };
});

function withDefaultCredentials(options = {}) {
  const provider = gcp({ endpoint: emulator.url, ...options });
  onTestFinished(() => provider.close());
  return provider;
}

/** The one kind of login whose token service can be chosen. */
async function logIn(fields = {}) {
  const folder = join(home, ".config/gcloud");
  await mkdir(join(folder, "configurations"), { recursive: true });
  const login = {
    type: "external_account_authorized_user",
    client_id: "id",
    client_secret: "hunter2",
    refresh_token: "hunter2",
  };
  await writeFile(
    join(folder, "application_default_credentials.json"),
    JSON.stringify({ ...login, token_url: google.url, ...fields }),
  );
  return folder;
}

test("a login and gcloud's active configuration are enough, and one token serves many requests", async () => {
  const folder = await logIn({ quota_project_id: PROJECT });
  await writeFile(join(folder, "active_config"), "work\n");
  await writeFile(
    join(folder, "configurations/config_work"),
    `[other]\nproject = no\n[core]\naccount = a\nproject = ${PROJECT}\n`,
  );
  switches.needsQuotaProject = true;
  const provider = withDefaultCredentials();
  expect([await provider.list(), await provider.list(), google.issued]).toEqual([[], [], 1]);
  expect(emulator.requests[0].path).toContain(`/projects/${PROJECT}/`);
});

test("a token that is refused before its time is replaced, once", async () => {
  await logIn();
  const provider = withDefaultCredentials({ project: PROJECT });
  await provider.list();
  switches.accessToken = "the-next-token";
  await provider.list();
  expect([google.issued, emulator.requests.length]).toEqual([2, 3]);
});

test("on Google's own machines the token and the project come from the metadata server", async () => {
  const { gcpMetadata } = await import("google-auth-library");
  gcpMetadata.setGCPResidency(true);
  onTestFinished(() => gcpMetadata.setGCPResidency(false));
  expect(await withDefaultCredentials().list()).toEqual([]);
  expect(google.issued).toBe(1);
});

test("missing credentials name the command that gets them", async () => {
  (await import("google-auth-library")).gcpMetadata.setGCPResidency(false);
  await expect(withDefaultCredentials({ project: PROJECT }).create()).rejects.toEqual(failing("ACCESS_DENIED", LOG_IN));
  expect(emulator.requests).toEqual([]);
});

test("a login that has lapsed is not retried, and its secrets stay out of the error", async () => {
  await logIn();
  google.refuses = true;
  const error = await withDefaultCredentials({ project: PROJECT })
    .list()
    .catch((thrown) => thrown);
  expect([error, google.issued]).toEqual([failing("ACCESS_DENIED", LOG_IN), 1]);
  expect(inspect(error, { depth: null })).not.toContain("hunter2");
});

test("a missing project names the command that sets one", async () => {
  await logIn();
  await expect(withDefaultCredentials().create()).rejects.toEqual(
    failing("INVALID_INPUT", "gcloud config set project"),
  );
});

test.each([
  [{ apiEnabled: false }, `gcloud services enable aiplatform.googleapis.com --project=${PROJECT}`],
  [{ denied: ["list-engines"] }, `gcloud projects add-iam-policy-binding ${PROJECT} --role=roles/aiplatform.user`],
  [{ needsQuotaProject: true }, `gcloud auth application-default set-quota-project ${PROJECT}`],
  [{ accessToken: "another" }, LOG_IN],
])("a denial under %j is sent once and names its remedy", async (turned, remedy) => {
  Object.assign(switches, turned);
  const provider = withDefaultCredentials({
    project: PROJECT,
    auth: { getAccessToken: async () => ({ token: "emulator-token" }) },
  });
  await expect(provider.create()).rejects.toEqual(failing("ACCESS_DENIED", remedy));
  expect(emulator.requests).toHaveLength(1);
});

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const serviceAccountKey = (fields = {}) => ({
  type: "service_account",
  project_id: PROJECT,
  client_email: "robot@example.test",
  private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
  ...fields,
});

async function useKeyFile(fields = {}) {
  await writeFile(join(home, "key.json"), JSON.stringify(serviceAccountKey(fields)));
  vi.stubEnv("GOOGLE_APPLICATION_CREDENTIALS", join(home, "key.json"));
}

/** Answers in Google's place and connects to nothing. Every list is empty. */
function fakeFetch() {
  // A request that went round it would end at this proxy, on loopback.
  vi.stubEnv("HTTPS_PROXY", google.url);
  const sent = [];
  const fetch = async (url, init) => {
    const { host } = new URL(url);
    sent.push({ host, authorization: new Headers(init.headers).get("authorization") });
    return Response.json(host.startsWith("oauth2.") ? { access_token: "issued", expires_in: 3600 } : {});
  };
  return { sent, fetch };
}

test("a GoogleAuth brings its project and its quota project, whatever the environment says", async () => {
  const folder = await logIn({ quota_project_id: PROJECT });
  vi.stubEnv("GOOGLE_CLOUD_PROJECT", "another-project");
  switches.needsQuotaProject = true;
  const auth = new GoogleAuth({ projectId: PROJECT, keyFile: join(folder, "application_default_credentials.json") });
  expect(await withDefaultCredentials({ auth }).list()).toEqual([]);
});

test("a person's login names no quota project unless one is set", async () => {
  const folder = await logIn({ type: "authorized_user" });
  const issue = vi.spyOn(UserRefreshClient.prototype, "getAccessToken").mockResolvedValue({ token: "emulator-token" });
  onTestFinished(() => issue.mockRestore());
  vi.stubEnv("CLOUDSDK_CONFIG", folder);
  switches.mayNameQuotaProject = false;
  expect(await withDefaultCredentials({ project: PROJECT }).list()).toEqual([]);

  vi.stubEnv("GOOGLE_CLOUD_QUOTA_PROJECT", "payer");
  await expect(withDefaultCredentials({ project: PROJECT }).list()).rejects.toEqual(
    failing("ACCESS_DENIED", "add-iam-policy-binding payer --role=roles/serviceusage.serviceUsageConsumer"),
  );
});

test("a service account's key works through options.fetch alone", async () => {
  await useKeyFile();
  const { sent, fetch } = fakeFetch();
  expect(await gcp({ fetch }).list()).toEqual([]);
  expect(sent).toEqual([
    { host: "oauth2.googleapis.com", authorization: null },
    { host: "us-central1-aiplatform.googleapis.com", authorization: "Bearer issued" },
  ]);
});

test("a key of another universe signs its own token, and nothing goes to googleapis.com", async () => {
  await useKeyFile({ universe_domain: "universe.test" });
  const { sent, fetch } = fakeFetch();
  await gcp({ fetch }).list();
  expect(sent).toEqual([
    { host: "us-central1-aiplatform.universe.test", authorization: expect.stringMatching(/^Bearer ey/) },
  ]);

  vi.stubEnv("GOOGLE_CLOUD_UNIVERSE_DOMAIN", "other.test");
  await expect(gcp({ fetch }).list()).rejects.toEqual(failing("INVALID_INPUT", "GOOGLE_CLOUD_UNIVERSE_DOMAIN"));
  await gcp({ fetch, project: PROJECT, auth: { getAccessToken: async () => "plain" } }).list();
  expect(sent.slice(1)).toEqual([{ host: "us-central1-aiplatform.other.test", authorization: "Bearer plain" }]);
});

test("a client of one's own brings its project and its quota project", async () => {
  switches.needsQuotaProject = true;
  const auth = { projectId: PROJECT, quotaProjectId: PROJECT, getAccessToken: async () => "emulator-token\n" };
  expect(await withDefaultCredentials({ auth }).list()).toEqual([]);
});
