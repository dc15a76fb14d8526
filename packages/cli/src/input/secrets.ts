type Secrets = Record<string, { value: string; domains: string[] }>;

/** From `--secret NAME@DOMAIN`. A mistaken argument may be the secret itself, so no error repeats what could be one. */
export function secretsFrom(flags: readonly string[] = []): Secrets | undefined {
  const secrets = new Map<string, Secrets[string]>();
  for (const flag of flags) {
    const [, name, list] = /^([A-Za-z_]\w*)@([^@=]+)$/.exec(flag) ?? [];
    if (!name || !list) {
      throw new Error(
        "--secret takes NAME@DOMAIN, such as GITHUB_TOKEN@github.com. The value comes from your variable of that name, never from an argument.",
      );
    }
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (!value) {
      const variable = /^[A-Z_]+$/.test(name) ? name : "The variable that it names";
      throw new Error(`--secret for ${list}: ${variable} is not set here. Export it, and give only its name.`);
    }
    const domains = [...(secrets.get(name)?.domains ?? []), ...list.split(",").map((domain) => domain.trim())];
    secrets.set(name, { value, domains });
  }
  return secrets.size > 0 ? Object.fromEntries(secrets) : undefined;
}
