import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeLabel, encodeLabel, nameKeyOf } from "./label.ts";

const token = "0123456789abcdef";
const longName = "n".repeat(200);

test("the stored forms do not change", () => {
  expect(encodeLabel("default", token, undefined)).toBe("sp1-ed954e41fa-0123456789abcdef");
  expect(encodeLabel("default", token, "thread/42")).toBe("sp1-ed954e41fa-0123456789abcdef-dGhyZWFkLzQy");
  expect(encodeLabel("default", token, longName, 100)).toBe(
    "sp1-ed954e41fa-0123456789abcdef_92bee2102ce4de551904a29fe6c822ce",
  );
  expect(nameKeyOf("default", longName)).toBe("92bee2102ce4de551904a29fe6c822ce");
});

test("any name fits the backend's field, and is found again by its key", () => {
  const anyText = fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map(String.fromCharCode), minLength: 1 });
  const text = fc.oneof(anyText, fc.string({ unit: "grapheme", minLength: 1, maxLength: 256, size: "max" }));
  fc.assert(
    fc.property(text, text, fc.constantFrom(64, 100, 1024), (scope, name, maxLength) => {
      const label = encodeLabel(scope, token, name, maxLength);
      expect(label).toMatch(/^[\w-]+$/);
      expect(label.length).toBeLessThanOrEqual(maxLength);
      const decoded = decodeLabel(scope, label);
      expect(decoded).toMatchObject({ token, nameKey: nameKeyOf(scope, name) });
      expect([name, undefined]).toContain(decoded.name);
    }),
  );
});

test("names that UTF-8 cannot tell apart keep their own keys", () => {
  const keyOf = (name) => decodeLabel("s", encodeLabel("s", token, name)).nameKey;
  expect(new Set(["\ud800", "\ud801", "\ufffd"].map(keyOf)).size).toBe(3);
});

test("a scope and a name cannot be shifted into each other", () => {
  expect(nameKeyOf("a", "bc")).not.toBe(nameKeyOf("ab", "c"));
});

test.each([undefined, "", "my-own-sandbox", encodeLabel("other", token, "a"), "sp2-ed954e41fa-0123456789abcdef"])(
  "%s is not a label of this scope",
  (label) => expect(decodeLabel("default", label)).toBeUndefined(),
);
