import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { succeeded, useUsers } from "./users.ts";

const newUser = useUsers();
const cluster = process.env.SANDPORT_TEST_CLUSTER;

test("provision kubernetes --print needs no cluster, and checks its flags", async () => {
  const user = await newUser();
  const print = (...flags) => user.sandport("provision", "kubernetes", "--print", ...flags);
  const { items } = JSON.parse(succeeded(await print("--service-account", "apps/backend")));
  expect(items).toMatchObject([
    { kind: "Namespace", metadata: { name: "sandport" } },
    { kind: "Role" },
    { kind: "RoleBinding", subjects: [{ kind: "ServiceAccount", namespace: "apps", name: "backend" }] },
  ]);
  expect((await print("--service-account", "backend")).stderr).toContain("such as apps/backend");
  expect((await print("--namespace", "My Space")).stderr).toContain("namespace must be");
});

// CI has a step for this, in which the cluster is there or the step has failed.
describe.skipIf(!cluster)("on a cluster (needs one of its own: see .ci/check-kubernetes.sh)", () => {
  test("from a kubeconfig to a first command, and back", async () => {
    const user = await newUser({
      KUBECONFIG: `${cluster}/kubeconfig`,
      SANDPORT_PROVIDER: "kubernetes",
      SANDPORT_KUBERNETES_NAMESPACE: `cli-${randomBytes(4).toString("hex")}`,
      SANDPORT_KUBERNETES_IMAGE: "sandport-test/busybox",
    });
    const actions = async (...flags) => {
      const { changes } = JSON.parse(succeeded(await user.sandport("provision", "kubernetes", "--json", ...flags)));
      return changes.map(({ action }) => action).join(" ");
    };
    expect(await actions("--dry-run")).toBe("create create create create");
    succeeded(await user.sh(`sandport provision kubernetes --print | ${cluster}/bin/kubectl apply -f -`));
    expect(await actions("--service-account", "apps/backend")).toBe("keep keep update");

    expect(await user.sandport("run", "--", "sh", "-c", "echo hello; exit 3")).toMatchObject({
      code: 3,
      stdout: "hello\n",
    });
    const [finding] = JSON.parse(succeeded(await user.sandport("doctor", "--provider", "kubernetes", "--json")));
    expect(finding).toMatchObject({ provider: "kubernetes:pod", status: "ready", isolation: "container" });
    expect(await actions("--destroy")).toBe("delete delete delete keep");
  });
});
