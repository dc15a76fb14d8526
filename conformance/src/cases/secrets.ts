import { inspect } from "node:util";
import type { Capability, CreateOptions } from "@sandport/core";
import { expect } from "vitest";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh } from "../suite/checks.ts";

const DOMAIN = "api.invalid";

function withSecret(value: string): CreateOptions<Capability> {
  return { egress: { domains: [DOMAIN] }, secrets: { TOKEN: { value, domains: [DOMAIN] } } };
}

const tokenIn = async (box: AnySandbox): Promise<string> => (await sh(box, 'echo "$TOKEN"')).trim();

export const secretCases: readonly Case[] = [
  pin("N2", "commands see a placeholder, which a copy does not get", { needs: ["secrets"] }, async (t) => {
    const value = t.unique("value");
    const provider = t.provider();
    const secret = { value, domains: [DOMAIN] };
    // The guest withholds the platform's own variable of the second name.
    const secrets = { TOKEN: secret, AWS_BEARER_TOKEN_BEDROCK: secret };
    const made = await provider.create({ ...withSecret(value), secrets });
    const box = t.provider().connect(made.ref);
    const placeholder = await tokenIn(box);
    expect(placeholder).toContain("TOKEN");
    expect(await sh(box, 'echo "$AWS_BEARER_TOKEN_BEDROCK"')).toContain("placeholder");

    const inside = await box.run("cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline");
    expect(inside.stdout).toContain(placeholder);
    const outside = inspect([made, await box.info(), t.events, Buffer.from(box.ref, "base64url").toString()], false, 9);
    expect(inside.stdout + outside).not.toContain(value);
    expect(await tokenIn(await provider.create({ from: box }))).toBe("");
  }),

  pin("N2", "a restore has no secret until it is given again", { needs: ["secrets", "snapshots"] }, async (t) => {
    const provider = t.provider();
    const box = await provider.create(withSecret(t.unique()));
    const placeholder = await tokenIn(box);
    const snapshot = await t.snapshot(box);
    expect(await tokenIn(box)).toBe(placeholder);
    const [bare, given] = await Promise.all([
      provider.create({ snapshot }),
      provider.create({ snapshot, ...withSecret(t.unique()) }),
    ]);
    expect(await sh(bare, 'echo "$TOKEN$https_proxy"')).toBe("\n");
    expect(await tokenIn(given)).toBe(placeholder);
  }),

  pin("N2", "a secret that could not work is refused, and no error holds it", { needs: ["secrets"] }, async (t) => {
    const value = t.unique("value");
    const good = withSecret(value);
    const refused: [CreateOptions<Capability>, RegExp][] = [
      [{ ...good, egress: undefined }, /TOKEN is for api.invalid, which options.egress does not allow/],
      [{ ...good, egress: { domains: [`*.${DOMAIN}`] } }, /TOKEN is for api.invalid/],
      [{ ...good, secrets: { TOKEN: { value, domains: [`*.${DOMAIN}`] } } }, /TOKEN is for \*.api.invalid/],
      [{ ...good, secrets: { TOKEN: { value, domains: [] } } }, /at least one domain/],
      [{ ...good, secrets: { TOKEN: { value, domains: [`https://${DOMAIN}`] } } }, /not a URL/],
      [{ ...good, secrets: { PATH: { value, domains: [DOMAIN] } } }, /PATH is a variable that commands need/],
      [{ ...good, env: { TOKEN: value } }, /TOKEN is also in options.env/],
      [withSecret(`${value}\n`), /TOKEN.value .* line break/],
      [withSecret(""), /TOKEN.value must not be empty/],
    ];
    for (const [options, words] of refused) {
      const error = await failure(t.provider().create(options), "INVALID_INPUT", { effect: "none" });
      expect(error.message).toMatch(words);
      expect(inspect(error, false, 9)).not.toContain(value);
    }
    expect(t.created).toEqual([]);
  }),
];
