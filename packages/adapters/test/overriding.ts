/** `target`, with some of its members replaced. */
export function overriding<T extends object>(target: T, members: object): T {
  return new Proxy({} as T, {
    has: (_, key) => key in target,
    get(_, key) {
      const value = Reflect.get(Object.hasOwn(members, key) ? members : target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}
