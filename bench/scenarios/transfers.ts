import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { createReadStream, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { local } from "sandport/local";
import * as tar from "tar";
import { type Contestant, takeTurns, timed } from "../harness/measure.ts";
import { program } from "../harness/programs.ts";
import { bounded, figure, MB, versus } from "../harness/rows.ts";
import type { Scenario } from "../harness/scenario.ts";
import { countFiles, makeTree } from "../harness/work.ts";
import { missingDocker, startContainer } from "../peers/dockerode.ts";
import type { StreamCost, StreamJob } from "../programs/stream.ts";

const WITHIN = { within: 1.3 };

export const largeFile: Scenario = {
  name: "large-file",
  table: "speed",
  missing: ({ images }) => missingDocker([images.bash]),
  async *run({ quick, home, scratch, images }) {
    await using box = await local({ runtime: "docker", home }).create({ image: images.bash });
    await using peer = await startContainer(images.bash);
    const bytes = (quick ? 10 : 100) * MB;
    const size = `${bytes / MB} MB`;
    const data = randomBytes(bytes);
    const digest = createHash("md5").update(data).digest("hex");
    writeFileSync(join(scratch, "big"), data);
    // The peer's archive is made ahead, off the clock.
    execFileSync("tar", ["-cf", "big.tar", "big"], { cwd: scratch });
    const rounds = { rounds: quick ? 1 : 5 };

    const upload = await takeTurns(rounds, {
      ours: () => box.files.write("/tmp/big", createReadStream(join(scratch, "big"))),
      theirs: () => peer.container.putArchive(createReadStream(join(scratch, "big.tar")), { path: "/tmp" }),
    });
    assert.ok((await box.run("md5sum /tmp/big")).stdout.startsWith(digest));
    assert.ok((await peer.text(["md5sum", "/tmp/big"])).startsWith(digest));
    yield versus(`${size} file in, Docker`, upload.ours, "dockerode", upload.theirs, WITHIN);

    const archive = readFileSync(join(scratch, "big.tar"));
    const whole = await takeTurns(rounds, {
      ours: () => box.files.write("/tmp/whole", data),
      theirs: () => peer.container.putArchive(archive, { path: "/tmp" }),
    });
    assert.ok((await box.run("md5sum /tmp/whole")).stdout.startsWith(digest));
    yield versus(`${size} buffer in, Docker`, whole.ours, "dockerode", whole.theirs, WITHIN);

    /** The bytes are compared off the clock. An archive has a header of 512 before them. */
    const receiving =
      (receive: (keep: (chunk: Uint8Array) => void) => Promise<void>, skip = 0): Contestant =>
      async () => {
        const chunks: Uint8Array[] = [];
        const timing = await timed(() => receive((chunk) => chunks.push(chunk)));
        assert.ok(
          Buffer.concat(chunks)
            .subarray(skip, skip ? skip + bytes : undefined)
            .equals(data),
        );
        return timing;
      };
    const download = await takeTurns(rounds, {
      ours: receiving(async (keep) => {
        for await (const chunk of box.files.readStream("/tmp/big")) keep(chunk);
      }),
      theirs: receiving(async (keep) => {
        for await (const chunk of await peer.container.getArchive({ path: "/tmp/big" })) keep(chunk as Buffer);
      }, 512),
    });
    yield versus(`${size} file out, Docker`, download.ours, "dockerode", download.theirs, WITHIN);

    const stdout = await takeTurns(rounds, {
      ours: receiving(async (keep) => {
        for await (const chunk of box.stream(["cat", "/tmp/big"])) if (chunk.type === "stdout") keep(chunk.data);
      }),
      theirs: receiving((keep) => peer.exec(["cat", "/tmp/big"], keep)),
    });
    yield versus(`${size} as stdout, Docker`, stdout.ours, "dockerode", stdout.theirs, WITHIN);

    const stream = await program("stream");
    for (const way of ["in", "out", "stdout"] as const) {
      const job: StreamJob = { runtime: "docker", home, ref: box.ref, way, bytes };
      const { grownBytes }: StreamCost = JSON.parse(await stream(job));
      yield bounded(`Client memory growth, ${size} streamed (${way})`, "MB", grownBytes / MB, 64);
    }
  },
};

export const smallFiles: Scenario = {
  name: "small-files",
  table: "speed",
  missing: ({ images }) => missingDocker([images.bash]),
  async *run({ quick, home, scratch, images }) {
    await using box = await local({ runtime: "docker", home }).create({ image: images.bash });
    await using peer = await startContainer(images.bash);
    const files = quick ? 300 : 3000;
    const tree = makeTree(join(scratch, "small-files"), files);
    let copies = 0;
    const { ours, theirs } = await takeTurns(
      { rounds: quick ? 1 : 5 },
      {
        async ours() {
          const target = `/tmp/copy-${copies++}`;
          const timing = await timed(() => box.files.upload(tree, target));
          assert.equal(await countFiles(box, target), files);
          return timing;
        },
        async theirs() {
          const prefix = `copy-${copies++}`;
          const archive = (): NodeJS.ReadableStream => tar.create({ cwd: tree, prefix }, ["."]) as never;
          const timing = await timed(() => peer.container.putArchive(archive(), { path: "/tmp" }));
          assert.equal(Number(await peer.text(["sh", "-c", `find /tmp/${prefix} -type f -size +0 | wc -l`])), files);
          return timing;
        },
      },
    );
    yield versus(`Upload ${figure(files)} small files, Docker`, ours, "dockerode, one tar", theirs, WITHIN);
  },
};

export const existingFiles: Scenario = {
  name: "existing-files",
  table: "speed",
  async *run({ quick, home, scratch }) {
    await using box = await local({ home }).create();
    const count = quick ? 100 : 1000;
    const tree = makeTree(join(scratch, "existing-files"), count);
    const names = readdirSync(tree, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".txt"));
    const files = Object.fromEntries(names.map((name) => [`tree/${name}`, readFileSync(join(tree, name))]));
    /** Each finds the files there but empty, so that it shows whether it wrote them. */
    const replacing =
      (write: () => Promise<void>): Contestant =>
      async () => {
        await box.run("for file in tree/*/*; do : >$file; done");
        const timing = await timed(write);
        assert.equal(await countFiles(box, "tree"), count);
        return timing;
      };
    await box.files.upload(tree, "tree");
    const { ours, upload } = await takeTurns(
      { rounds: quick ? 1 : 9 },
      { ours: replacing(() => box.files.writeMany(files)), upload: replacing(() => box.files.upload(tree, "tree")) },
    );
    const work = `\`writeMany\` of ${figure(count)} files that exist, namespaces`;
    yield versus(work, ours, "`upload`", upload, { within: 1.5 });
  },
};
