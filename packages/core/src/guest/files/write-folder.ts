import { asSandboxError } from "../../api/sandbox-error.ts";
import type { ByteSource } from "../../driver/guest.ts";
import { type ArchiveEntry, archiveOf, BLOCK_BYTES } from "../../formats/archive.ts";
import { encodeName } from "../../formats/file-name.ts";
import { dataOf, HOLE_BYTES, LARGE_FILE_BYTES } from "../../formats/holes.ts";
import { randomId } from "../../formats/random-id.ts";
import type { FileAction } from "../jobs/file-job.ts";
import { asRead } from "./as-read.ts";

export type RunJob = (
  job: FileAction & { payload?: ByteSource; piecemeal?: boolean },
  signal: AbortSignal | undefined,
) => Promise<Buffer>;

/** What one job carries, and so what is held in memory, and twice on the sandbox's disk. */
const ROUND_BYTES = 4 * 1024 * 1024;

/**
 * Fills a draft beside the folder, a round at a time, and moves its entries in only once they have all come. So the
 * sandbox never holds the whole archive, and entries that stop short change nothing.
 */
export async function writeFolder(
  run: RunJob,
  path: string,
  entries: AsyncIterable<ArchiveEntry>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const prepare: Prepare = (job) => asRead(run(job, signal));
  const draft = new Draft(prepare, (await prepare({ action: "open_draft", args: [path, randomId()] })).toString());
  let merging = false;
  try {
    for await (const entry of entries) await draft.add(entry);
    await draft.flush();
    merging = true;
    const { rootMode, folders } = draft;
    // Deepest first, since a mode may forbid entering.
    const payload = folders.length > 0 && archiveOf(folders.toSorted((a, b) => b.path.length - a.path.length));
    const args = [draft.path, path, rootMode] as const;
    await run({ action: "merge_draft", args, piecemeal: true, ...(payload && { payload }) }, signal);
  } catch (error) {
    // A merge that has begun removes the draft itself.
    if (!merging || asSandboxError(error).effect === "none")
      await run({ action: "remove", args: [draft.path, 1] }, undefined).catch(() => {});
    throw error;
  }
}

type Prepare = (job: Parameters<RunJob>[0]) => Promise<Buffer>;

class Draft {
  readonly path: string;
  /** They get their modes and times last. Until then, they must be writable. */
  readonly folders: ArchiveEntry[] = [];
  rootMode = "";
  readonly #run: Prepare;
  readonly #round = new Map<string, ArchiveEntry>();
  #roundBytes = 0;

  constructor(run: Prepare, path: string) {
    this.#run = run;
    this.path = path;
  }

  async add(entry: ArchiveEntry): Promise<void> {
    const { extents: _, content, ...facts } = entry;
    if (entry.path === ".") {
      this.rootMode = entry.mode.toString(8);
    } else if (entry.type === "Directory") {
      this.folders.push(entry);
      await this.#queue({ ...entry, mode: entry.mode | 0o700 });
    } else if (entry.size > LARGE_FILE_BYTES) {
      await this.#queue({ path: entry.path, mode: 0o600, size: 0 });
      await this.flush();
      await this.#fill(entry);
    } else {
      const whole = Buffer.alloc(entry.size);
      for await (const { offset, bytes } of dataOf(entry)) whole.set(bytes, offset);
      await this.#queue({ ...facts, content: whole });
    }
  }

  async flush(): Promise<void> {
    if (this.#round.size === 0) return;
    await this.#run({ action: "add_to_draft", args: [this.path], payload: archiveOf(this.#round.values()) });
    this.#round.clear();
    this.#roundBytes = 0;
  }

  async #queue(entry: ArchiveEntry): Promise<void> {
    const bytes = entry.size + 2 * BLOCK_BYTES;
    // busybox makes links last, so within one tar the later of two entries need not win.
    if (this.#round.has(entry.path) || this.#roundBytes + bytes > ROUND_BYTES) await this.flush();
    this.#round.set(entry.path, entry);
    this.#roundBytes += bytes;
  }

  /** Sends only the blocks that hold data. Not every tar can make holes, and none can take a file in parts. */
  async #fill(entry: ArchiveEntry): Promise<void> {
    const name = [...encodeName(entry.path)].map((byte) => `\\0${byte.toString(8).padStart(3, "0")}`).join("");
    const data = Buffer.alloc(Math.min(ROUND_BYTES, entry.size + HOLE_BYTES));
    const runs: { first: number; count: number }[] = [];
    let [latest, blocks] = [-1, 0];
    const send = async (ending: string): Promise<void> => {
      const places = runs.splice(0).flatMap(({ first, count }) => [first, count]);
      const payload = data.subarray(0, blocks * HOLE_BYTES);
      await this.#run({ action: "fill_draft", args: [this.path, name, HOLE_BYTES, ending, ...places], payload });
      data.fill(0);
      blocks = 0;
    };
    for await (const { offset, bytes } of dataOf(entry)) {
      const block = Math.floor(offset / HOLE_BYTES);
      if (block !== latest) {
        if (blocks * HOLE_BYTES === ROUND_BYTES) await send("");
        const run = runs.at(-1);
        if (run && block === latest + 1) run.count++;
        else runs.push({ first: block, count: 1 });
        latest = block;
        blocks++;
      }
      data.set(bytes, (blocks - 1) * HOLE_BYTES + (offset % HOLE_BYTES));
    }
    await send(`${entry.size} ${entry.mode.toString(8)} ${Math.floor(Number(entry.mtime ?? 0) / 1000)}`);
  }
}
