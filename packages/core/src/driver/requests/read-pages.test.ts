import { expect, test } from "vitest";
import { fakeBackend, never } from "../../../test/fake-backend.ts";
import type { Budgets } from "../../api/provider-options.ts";
import { SandboxError } from "../../api/sandbox-error.ts";
import { defineProvider } from "../../driver.ts";
import { createContext } from "../context.ts";
import { readPages } from "./read-pages.ts";

const context = createContext({}, () => ({ requestMs: 60_000, retryMs: 60_000 }) as Budgets);
const { signal } = new AbortController();
const hiccup = () => new SandboxError("PROVIDER_UNAVAILABLE", "Hiccup.", { effect: "unknown", retryable: true });

test("goes past an empty page, retries a later page in place, and ends at an empty token", async () => {
  const asked: unknown[] = [];
  const replies = [{ items: [1, 2], next: "b" }, { items: [], next: "c" }, undefined, { items: [3], next: "" }];
  const items = await readPages(context, signal, async (token) => {
    asked.push(token);
    return replies.shift() ?? Promise.reject(hiccup());
  });
  expect(items).toEqual([1, 2, 3]);
  expect(asked).toEqual([undefined, "b", "c", "c"]);
});

test("leaves a failure of the first page to the caller", async () => {
  const failure = hiccup();
  await expect(readPages(context, signal, () => Promise.reject(failure))).rejects.toBe(failure);
});

test("refuses pages that go round in a circle", async () => {
  const listing = readPages(context, signal, async (token) => ({ items: [1], next: token === "a" ? "b" : "a" }));
  await expect(listing).rejects.toMatchObject({ code: "UNEXPECTED_RESPONSE" });
});

test("a listing whose second page hangs keeps its first, and outlasts requestMs", async () => {
  const asked = [];
  const readPage = async (token) => {
    asked.push(token);
    if (token === undefined) return { items: [], next: "2" };
    return asked.length > 2 ? { items: [] } : never();
  };
  const { driver } = fakeBackend({ capabilities: ["list"] });
  const provider = defineProvider(
    (context) => ({ ...driver, find: (_, signal) => readPages(context, signal, readPage) }),
    { budgets: { requestMs: 50 } },
  );
  await provider.list();
  expect(asked).toEqual([undefined, "2", "2"]);
});
