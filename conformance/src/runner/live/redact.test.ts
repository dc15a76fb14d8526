import { homedir } from "node:os";
import { expect, test } from "vitest";
import { redact } from "./redact.ts";

test.each([
  ["authorization: Bearer plain.words", "plain.words"],
  ["Credential=AKIAPLANTEDPLANTED/20270101/us-east-1, Signature=abc", "PLANTED"],
  ["the key id ASIAPLANTEDPLANTED is not valid", "PLANTED"],
  ["signed with wJalrXUtnFEMI/KMDENG/bPxRfiCYPLANTEDKEYS here", "PLANTED"],
  ['{"access_token": "planted"}', "planted"],
  ["ya29.planted and eyJplanted.planted.planted", "planted"],
  ["-----BEGIN PRIVATE KEY-----\nplanted\nplanted", "planted"],
  ["through http://user:planted@127.0.0.1:3128", "planted"],
  ["GET http://127.0.0.1/v1?k=planted", "planted"],
  ["arn:aws:iam::210987654321:role/x", "210987654321"],
  ["planted@example.com may not use projects/planted-app", "planted"],
  ["us-docker.pkg.dev/planted/repo/image", "planted"],
  [`could not read ${homedir()}/.aws`, homedir()],
])("hides what is secret in %j", (text, secret) => {
  expect(redact(text, {})).not.toContain(secret);
});

test("hides the environment's values, whatever they look like, and says whose they were", () => {
  const env = { MY_TOKEN: "a b$&", OTHER: "correct horse", LONGER: "correct horse battery", SHLVL: "1" };
  expect(redact("1: a b$&, a%20b%24%26, correct horse battery", env)).toBe("1: <MY_TOKEN>, <MY_TOKEN>, <LONGER>");
});

test("keeps what a reader needs", () => {
  const text =
    "RATE_LIMITED: ServiceQuotaExceededException from bedrock-agentcore:InvokeAgentRuntimeCommand after 60000 ms";
  expect(redact(text, {})).toBe(text);
});
