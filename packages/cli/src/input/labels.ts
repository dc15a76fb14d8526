import { InvalidArgumentError } from "commander";

export type Labels = Record<string, string>;

/** For a flag that may be given many times. The value may be empty, and may hold "=". */
export function addLabel(text: string, earlier: Labels = {}): Labels {
  const equals = text.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Give KEY=VALUE.");
  const key = text.slice(0, equals);
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError(`A sandbox has only one label "${key}".`);
  return { ...earlier, [key]: text.slice(equals + 1) };
}
