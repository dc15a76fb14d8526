import { SandboxError } from "@sandport/core";
import type { SandboxSpec } from "@sandport/core/driver";
import * as z from "zod/mini";
import firstProcess from "../generated/first-process.ts";
import type { PodSettings } from "../options.ts";
import { CONTAINER } from "./names.ts";

/** The level of Pod Security that a pod keeps to. Under "baseline" it runs as its image's user, which may be root. */
export type SecurityLevel = "baseline" | "restricted";

const RESTRICTED_USER = 1000;
/** What remains of the runtimes' defaults is what package managers, `su` and servers' entrypoints need. */
const DROPPED_CAPABILITIES = ["AUDIT_WRITE", "MKNOD", "NET_RAW", "SETFCAP", "SYS_CHROOT"];

/** Moves the script into the environment, and renames busybox, so that neither `pkill -f` nor `killall sh` matches it. */
const DISGUISE = `export SANDPORT_INIT="$0"; set -- -c 'eval "$SANDPORT_INIT"' sandport "$@"
(exec -a busybox /bin/sh sh -c :) 2>/dev/null && exec -a busybox /bin/sh sh "$@"; exec /bin/sh "$@"`;

/** A plain user cannot make a /var/tmp that the image lacks, and `rm -rf /tmp` would then reach the guest's records. */
const VAR_TMP = { name: "sandport-var-tmp", emptyDir: {} };

const named = z.optional(z.array(z.looseObject({ name: z.string() })));
const keepsContainer = z.object({
  containers: z
    .array(z.object({ name: z.string(), volumeMounts: named }))
    .check(z.refine((all) => all.some(({ name }) => name === CONTAINER))),
  volumes: named,
});

/** Deadlines count from a timestamp that is cut to a whole second, so one more keeps them from coming early. */
export const deadlineSeconds = (ms: number): number => Math.ceil(ms / 1000) + 1;

export function podSpec(spec: SandboxSpec, settings: PodSettings, level: SecurityLevel): Record<string, unknown> {
  const { cpus, memoryMb, idleTimeoutMs } = spec;
  const restricted = level === "restricted";
  const amounts = {
    ...(cpus && { cpu: `${Math.ceil(cpus * 1000)}m` }),
    ...(memoryMb && { memory: `${Math.ceil(memoryMb)}Mi` }),
  };
  const command = ["/bin/sh", "-c", DISGUISE, firstProcess, idleTimeoutMs ? `${Math.ceil(idleTimeoutMs / 1000)}` : ""];
  const container = {
    name: CONTAINER,
    image: spec.image ?? settings.image,
    imagePullPolicy: "IfNotPresent",
    // The kubelet expands $(NAME), and takes $$ for $.
    command: command.map((word) => word.replaceAll("$", () => "$$")),
    env: idleTimeoutMs ? [{ name: "SANDPORT_ACTIVITY_FILE", value: "/dev/shm/.sandport-activity" }] : [],
    resources: { requests: { ...amounts }, limits: { ...amounts } },
    lifecycle: { preStop: { exec: { command: ["/bin/sh", "-c", ": >/dev/shm/.sandport-ending"] } } },
    securityContext: {
      allowPrivilegeEscalation: false,
      capabilities: { drop: restricted ? ["ALL"] : [...DROPPED_CAPABILITIES] },
    },
    ...(restricted && { volumeMounts: [{ name: VAR_TMP.name, mountPath: "/var/tmp" }] }),
  };
  return withLastWord(settings, {
    containers: [container],
    restartPolicy: "Never",
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    // The Job's deadline needs the control plane. This one needs only the kubelet, but can never be raised.
    activeDeadlineSeconds: deadlineSeconds(spec.maxTtlMs ?? spec.ttlMs),
    // With 0, the object would be gone while its processes still ran.
    terminationGracePeriodSeconds: 1,
    securityContext: {
      seccompProfile: { type: "RuntimeDefault" },
      ...(restricted && { runAsNonRoot: true, runAsUser: RESTRICTED_USER, runAsGroup: RESTRICTED_USER }),
    },
    ...(settings.runtimeClass && { runtimeClassName: settings.runtimeClass.name }),
  });
}

function withLastWord({ pod }: PodSettings, ours: Record<string, unknown>): Record<string, unknown> {
  let theirs: Record<string, unknown>;
  try {
    theirs = pod ? pod(ours) : ours;
  } catch (cause) {
    throw new SandboxError("INVALID_INPUT", `options.pod threw ${String(cause)}`, { effect: "none", cause });
  }
  const { data } = keepsContainer.safeParse(theirs);
  if (!data) {
    const message = `options.pod must return the pod's spec, with its container named "${CONTAINER}": (spec) => ({ ...spec, nodeSelector }).`;
    throw new SandboxError("INVALID_INPUT", message, { effect: "none" });
  }
  // The volume comes last, so that `{ ...spec, volumes }` does not leave its mount without one.
  const mounted = data.containers.some(({ volumeMounts }) => volumeMounts?.some(({ name }) => name === VAR_TMP.name));
  return mounted ? { ...theirs, volumes: [...(data.volumes ?? []), VAR_TMP] } : theirs;
}
