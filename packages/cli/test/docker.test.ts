import { expect, test } from "vitest";
import { describeUnless } from "../../../tests/support/requirements.ts";
import { BUSYBOX, TestEngine } from "../../provider-local/test/test-engine.ts";
import { useUsers } from "./users.ts";

const engine = new TestEngine();
const newUser = useUsers();

describeUnless(await engine.missing(), "on Docker", () => {
  test("a sandbox is copied from another provider, paused and resumed", async () => {
    const user = await newUser({ DOCKER_HOST: engine.host, SANDPORT_SCOPE: `cli-${process.pid}` });
    const outcome = await user.sh(`set -e
      echo hello > note
      sandport create dev --provider local:namespaces --upload note > /dev/null
      export SANDPORT_PROVIDER=local:docker
      trap 'sandport rm -f dev > /dev/null; sandport rm --provider local:namespaces dev > /dev/null' EXIT
      sandport create dev --image ${BUSYBOX} --from dev --from-provider local:namespaces > /dev/null
      sandport pause dev
      sandport exec dev true 2>&1 | grep -o 'sandport resume'
      sandport resume dev
      sandport exec dev cat note`);
    expect(outcome).toEqual({ code: 0, stdout: "dev\nsandport resume\ndev\nhello\n", stderr: "" });
  });
});
