import { expect, test } from "vitest";
import { cellReply } from "./cell-reply.ts";

const png = (bytes: number) => ({
  "image/png": Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex")], bytes).toString("base64"),
  "text/plain": "<Figure>",
});
const replyTo = (cell) => cellReply({ status: "ok", stdout: "", stderr: "", displays: [], ...cell }, 100);

test("images that do not fit a reply are counted, and a small one after a large one is kept", () => {
  const reply = replyTo({ displays: [png(2 << 20), png(2 << 20), png(100)] });
  expect(reply.images.map(({ data }) => Buffer.byteLength(data, "base64"))).toEqual([2 << 20, 100]);
  expect(reply.text).toContain("Images left out: 1.");
  expect(replyTo({ displays: Array(12).fill(png(100)) }).images).toHaveLength(10);
});

test("what only claims to be an image is not sent as one", () => {
  expect(replyTo({ value: { "image/png": "not one", "text/plain": "<Fake>" } })).toMatchObject({
    text: "<Fake>",
    images: [],
  });
});

test("long output keeps its end, with the error and the note of lost variables", () => {
  const error = { name: "Crash", message: "It ended.", traceback: "" };
  const { text, isError } = replyTo({ status: "crashed", stdout: "x".repeat(500), error, stateLost: true });
  expect(text).toMatch(/^\[412 earlier.*\nx+\n\[It ended.\]\n.*no variables.\]$/);
  expect(isError).toBe(true);
});
