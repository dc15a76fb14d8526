/** An empty variable counts as unset, as it does in most deployment tools. */
export function variable(name: string): string | undefined {
  return process.env[`SANDPORT_${name}`] || undefined;
}

/** Later layers win, except where they say `undefined`. */
export function layered<T extends object>(...layers: (T | undefined)[]): T {
  const settings = layers.flatMap((layer) => Object.entries(layer ?? {}));
  return Object.fromEntries(settings.filter(([, value]) => value !== undefined)) as T;
}
