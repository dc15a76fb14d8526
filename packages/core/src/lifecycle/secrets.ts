import * as z from "zod/mini";
import { covers } from "../api/domains.ts";
import { invalidInput, limit } from "../api/parse-input.ts";
import * as schemas from "../api/schemas.ts";
import type { SandboxSpec } from "../driver/driver.ts";
import { placeholderFor } from "../formats/placeholder.ts";

type Env = Readonly<Record<string, string | undefined>>;

const MOST_SECRETS = 64;
/** A placeholder in one of these would break every command, or its way out. */
const NEEDED_VARIABLE = /^(PATH|HOME|LD_\w+|(https?|no)_proxy)$/i;

const secret = z.strictObject(
  {
    value: z.string("must be a string").check(
      z.minLength(1, "must not be empty"),
      z.regex(/^\P{Cc}*$/u, "goes in a header, so it must hold no line break or other control character"),
      z.refine((value) => Buffer.byteLength(value) <= 16 * 1024, limit("must be at most 16 KiB")),
    ),
    domains: schemas.domains.check(z.minLength(1, "must name at least one domain")),
  },
  "must be { value, domains }",
);

export const secretsOption = z.pipe(
  z
    .record(schemas.envName, secret, "must be an object of { value, domains } by variable name")
    .check(z.refine((all) => Object.keys(all).length <= MOST_SECRETS, limit(`must be at most ${MOST_SECRETS}`))),
  z.transform((all) => (Object.keys(all).length > 0 ? all : undefined)),
);

/** Holds the secrets against the options that go with them. */
export function planSecrets(options: {
  secrets?: z.infer<typeof secretsOption>;
  egress?: SandboxSpec["egress"];
  env?: Env | undefined;
}): SandboxSpec["secrets"] {
  const { secrets, egress, env = {} } = options;
  if (!secrets) return undefined;
  const allowed = typeof egress === "object" ? egress.domains : [];
  return Object.entries(secrets).map(([name, { value, domains }]) => {
    const field = `options.secrets.${name}`;
    if (NEEDED_VARIABLE.test(name)) throw invalidInput(`${field} is a variable that commands need. Use another name.`);
    if (Object.hasOwn(env, name) && env[name] !== undefined) {
      throw invalidInput(`${field} is also in options.env, where commands would see it. Take it out of options.env.`);
    }
    const closed = egress === "allow" ? undefined : domains.find((domain) => !covers(allowed, domain));
    if (closed) {
      throw invalidInput(`${field} is for ${closed}, which options.egress does not allow. List that domain there.`);
    }
    return { name, value, domains, placeholder: placeholderFor(name) };
  });
}

/** Another sandbox's `env`, without what would hide one of these secrets' placeholders. */
export function withoutSecrets(
  env: Readonly<Record<string, string>>,
  secrets: SandboxSpec["secrets"] = [],
): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !secrets.some((secret) => secret.name === name)));
}
