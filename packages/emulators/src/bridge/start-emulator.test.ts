import { afterEach, beforeEach, expect, test } from "vitest";
import { controlsOf } from "./controls.ts";
import type { Emulator } from "./emulator.ts";
import { FAULTS, seededFaults } from "./faults.ts";
import { startEmulator } from "./start-emulator.ts";

let seen: string[];
let emulator: Emulator<unknown>;

beforeEach(async () => {
  seen = [];
  emulator = await startEmulator({
    routes: ({ http }) => [
      {
        operation: "execute",
        handler: http.post("*/execute", async ({ request }) => {
          seen.push(await request.text());
          return Response.json({ seen: seen.length, padding: "x".repeat(100) });
        }),
      },
      { operation: "get", handler: http.get("*/get", () => Response.json({})) },
    ],
    refusal: (status) => new Response("refused", { status }),
    options: (endpoint) => ({ endpoint }),
    sandboxIds: () => [],
    replace: async () => {},
    close: async () => {},
  });
});
afterEach(() => emulator.close());

const post = (body = "a", signal?: AbortSignal) => fetch(`${emulator.url}/execute`, { method: "POST", body, signal });

test("serves a route, logs it, and answers 501 where there is none", async () => {
  expect(await (await post()).json()).toMatchObject({ seen: 1 });
  expect((await fetch(`${emulator.url}/other?x=1`)).status).toBe(501);
  expect(emulator.requests).toEqual([
    { operation: "execute", method: "POST", path: "/execute" },
    { operation: "unknown", method: "GET", path: "/other?x=1" },
  ]);
});

test.for([
  ["drop-request", 0, /fetch failed/],
  ["drop-reply", 1, /fetch failed/],
  ["cut-reply", 1, /terminated/],
  ["garble-reply", 1, /JSON/],
])("%s reaches the service %i times and gives no reply that decodes", async ([fault, deliveries, failure]) => {
  emulator.inject(fault);
  await expect(post().then((response) => response.json())).rejects.toThrow(failure);
  expect(seen).toHaveLength(deliveries);
});

test("a late request arrives after the one that followed it", async () => {
  emulator.inject("late-request");
  await expect(post("first")).rejects.toThrow();
  await post("second");
  await expect.poll(() => seen, { timeout: 20_000 }).toEqual(["second", "first"]);
});

test("a duplicate arrives twice and is logged once", async () => {
  emulator.inject("duplicate-request");
  await post();
  await controlsOf(emulator).settle();
  expect([seen.length, emulator.requests.length]).toEqual([2, 1]);
});

test("a hung request ends only when its caller gives up", async () => {
  emulator.inject("hang");
  await expect(post("a", AbortSignal.timeout(200))).rejects.toMatchObject({ name: "TimeoutError" });
  expect(seen).toEqual([]);
});

test("a fault waits for its operation, and lasts for `times` requests or until cleared", async () => {
  emulator.inject(429, { operation: "execute", times: 2 });
  expect((await fetch(`${emulator.url}/get`)).status).toBe(200);
  expect([(await post()).status, (await post()).status, (await post()).status]).toEqual([429, 429, 200]);
  emulator.inject(503, { times: Number.POSITIVE_INFINITY });
  expect((await post()).status).toBe(503);
  emulator.clearFaults();
  expect((await post()).status).toBe(200);
});

test("a misspelt fault or operation is refused", () => {
  expect(() => emulator.inject("drop")).toThrow(/fault must be one of drop-request/);
  expect(() => emulator.inject(500, { operation: "exec" })).toThrow(/operation must be one of execute, get/);
});

test("a picker decides for each request, and a seed repeats its picks", async () => {
  controlsOf(emulator).pickFaults(() => 500);
  expect((await post()).status).toBe(500);
  const picks = (seed: number) => Array.from({ length: 1000 }, seededFaults({ seed, rate: 0.3 }));
  expect(picks(1)).toEqual(picks(1));
  expect(picks(1)).not.toEqual(picks(2));
  expect(new Set(picks(1))).toEqual(new Set([undefined, ...FAULTS]));
});
