import type { SandboxProvider } from "sandport";
import { local } from "sandport/local";
import { type Contestant, Timing, takeTurns } from "../harness/measure.ts";
import { versus } from "../harness/rows.ts";
import type { Scenario } from "../harness/scenario.ts";
import { echoIn } from "../harness/work.ts";
import { missingDocker, startContainer } from "../peers/dockerode.ts";

/** The removal does not count. */
function toFirstOutput<T extends AsyncDisposable>(create: () => Promise<T>, echo: (made: T) => unknown): Contestant {
  return async () => {
    const start = performance.now();
    await using made = await create();
    await echo(made);
    return new Timing(performance.now() - start);
  };
}

export const create: Scenario = {
  name: "create",
  table: "speed",
  missing: ({ images }) => missingDocker([images.busybox]),
  async *run({ quick, home, images }) {
    const ours = (provider: SandboxProvider): Contestant => toFirstOutput(() => provider.create(), echoIn);
    const { docker, namespaces, dockerode } = await takeTurns(
      { rounds: quick ? 3 : 15 },
      {
        docker: ours(local({ runtime: "docker", home, image: images.busybox })),
        namespaces: ours(local({ runtime: "namespaces", home })),
        dockerode: toFirstOutput(
          () => startContainer(images.busybox),
          (container) => container.echo(),
        ),
      },
    );
    yield versus("Create to first output, Docker", docker, "dockerode", dockerode, { within: 1 });
    yield versus("Create to first output, namespaces", namespaces, "dockerode", dockerode, { timesFaster: 3 });
  },
};
