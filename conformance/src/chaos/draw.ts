import { createHash } from "node:crypto";

/** A number from 0 up to 1 that the seed and the question fix. */
export const draw = (seed: number, question: string): number =>
  createHash("sha256").update(`${seed} ${question}`).digest().readUInt32BE() / 2 ** 32;
