// @kubernetes/client-node reads the files and runs plugins. This makes up for where it differs from kubectl.
import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { type AppliedOptions, type ClientNode, type KubeConfig, loadClientNode, type User } from "./client-node.ts";
import { accessError, type Cluster, type Credentials, firstLineOf } from "./cluster.ts";

type UserWithTokenFile = User & { tokenFile?: string | undefined };

interface Chosen {
  readonly config: KubeConfig;
  readonly context: KubeConfig["contexts"][number];
  readonly cluster: KubeConfig["clusters"][number];
  readonly user: UserWithTokenFile | undefined;
}

const tokenFiles = z.object({
  users: z.nullish(
    z.array(z.object({ name: z.string(), user: z.nullish(z.object({ tokenFile: z.nullish(z.string()) })) })),
  ),
});

export async function clusterFromKubeconfig(paths: readonly string[], wanted: string | undefined): Promise<Cluster> {
  const library = await loadClientNode();
  const files = paths.map((path) => resolve(path));
  const { context, cluster } = choose(library, files, wanted);
  return {
    server: cluster.server,
    namespace: context.namespace || undefined,
    proxyUrl: cluster.proxyUrl,
    async credentials() {
      // By name, so that a later `kubectl config use-context` does not move a running program.
      const now = choose(library, files, context.name);
      if (now.cluster.server === cluster.server) return credentialsOf(now);
      const message = `The context "${context.name}" no longer leads to ${cluster.server}. Make a new provider.`;
      throw accessError("PROVIDER_UNAVAILABLE", message);
    },
  };
}

/** Of several files, the first to define a name or a current context wins. */
function choose(library: ClientNode, files: readonly string[], wanted: string | undefined): Chosen {
  const parts = files.map((file) => read(library, file));
  const config = Object.assign(new library.KubeConfig(), {
    clusters: parts.flatMap(({ clusters }) => clusters),
    contexts: parts.flatMap(({ contexts }) => contexts),
    users: parts.flatMap(({ users }) => users),
    currentContext: wanted ?? parts.find(({ currentContext }) => currentContext)?.currentContext,
  });
  const context = config.contexts.find(({ name }) => name === config.currentContext);
  const cluster = config.clusters.find(({ name }) => name === context?.cluster);
  const where = `The kubeconfig ${files.join(", ")}`;
  if (!context) {
    const lack = config.currentContext ? `no context "${config.currentContext}"` : "no current context";
    const names = config.contexts.map(({ name }) => name).join(", ");
    throw accessError(
      "INVALID_INPUT",
      `${where} has ${lack}. ${names ? `Set options.context to one of: ${names}.` : "Add one."}`,
    );
  }
  if (!cluster || !/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw accessError("INVALID_INPUT", `${where} has no cluster "${context.cluster}" whose server is an https URL.`);
  }
  return { config, context, cluster, user: config.users.find(({ name }) => name === context.user) };
}

function read(library: ClientNode, file: string): KubeConfig {
  const config = new library.KubeConfig();
  try {
    const text = readFileSync(file, "utf8");
    if (text.trim() === "") return config;
    config.loadFromFile(file);
    const { users } = tokenFiles.parse(library.loadYaml(text));
    for (const user of config.users as UserWithTokenFile[]) {
      const tokenFile = users?.find(({ name }) => name === user.name)?.user?.tokenFile;
      if (tokenFile) user.tokenFile = resolve(dirname(file), tokenFile);
      const { exec } = user;
      if (exec && basename(exec.command) !== exec.command) exec.command = resolve(dirname(file), exec.command);
    }
    return config;
  } catch (error) {
    throw accessError("INVALID_INPUT", `The kubeconfig ${file} cannot be read: ${firstLineOf(error)}`);
  }
}

async function credentialsOf({ config, cluster, user }: Chosen): Promise<Credentials> {
  if (user?.exec) {
    const about = { server: cluster.server, "certificate-authority-data": cluster.caData };
    const info = {
      apiVersion: user.exec.apiVersion,
      kind: "ExecCredential",
      spec: { interactive: false, cluster: about },
    };
    user.exec.env = [...(user.exec.env ?? []), { name: "KUBERNETES_EXEC_INFO", value: JSON.stringify(info) }];
  }
  const applied: AppliedOptions = {};
  await config.applyToHTTPSOptions(applied).catch((error: unknown) => {
    throw accessError(
      "ACCESS_DENIED",
      `The kubeconfig's user "${user?.name}" has no credentials: ${whyNot(error, user)}`,
    );
  });
  const { headers, agent, ...options } = applied;
  return {
    options,
    headers,
    tokenFile: user?.tokenFile,
    agent: cluster.proxyUrl?.startsWith("socks") ? agent : undefined,
  };
}

function whyNot(error: unknown, user: User | undefined): string {
  if (!user?.exec) return firstLineOf(error);
  const plugin = `its plugin ${user.exec.command}`;
  // This error quotes what was printed, which may be a token.
  if (error instanceof SyntaxError) return `${plugin} printed no ExecCredential.`;
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "ENOENT") return `${plugin} was not found. ${user.exec.installHint ?? "Install it, or mend PATH."}`;
  return `${plugin} failed. Sign in as you would for kubectl. It said: ${message.trim().slice(-1000)}`;
}
