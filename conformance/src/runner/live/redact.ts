import { homedir } from "node:os";

/** A value shorter than this is hidden only if its variable's name suggests a secret or an account. */
const LONG_VALUE = 8;
const TELLING_NAME = /TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH|PROJECT|PROFILE|^HOME$/i;

/** For secrets that did not come from the environment, and for what names an account or a person. */
const SHAPES: readonly (readonly [RegExp, string])[] = [
  [/-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)/gs, "<key>"],
  [/\b(Bearer|Basic) +[^\s"',]+/g, "$1 <hidden>"],
  [/((?:token|secret|password|key|signature|credential|cookie)["']? *[=:] *["']?)[^\s"',&]+/gi, "$1<hidden>"],
  [/(:\/\/)[^\s/]+@/g, "$1<hidden>@"],
  [/(:\/\/[^\s?]+\?)[^\s"']+/g, "$1<hidden>"],
  [/[\w.+-]+@[\w-]+(?:\.[\w-]+)+/g, "<email>"],
  [/\b(projects\/|docker\.pkg\.dev\/|gcr\.io\/)[\w.:-]+/g, "$1<project>"],
  [/\b(?:AKIA|ASIA)[A-Z\d]{12,}|\b(?:ya29\.|eyJ)[\w.-]+/g, "<hidden>"],
  [/\b\d{12}\b/g, "<account>"],
];

/** Long words such as "ServiceQuotaExceededException" and the paths of cases are worth keeping. */
const looksRandom = (word: string): boolean => /\d/.test(word) || (word.length >= 40 && /[A-Z]/.test(word));

/** Takes out of a backend's words whatever could be a secret. It errs towards hiding too much. */
export function redact(text: string, env: NodeJS.ProcessEnv = process.env): string {
  const values = Object.entries({ ...env, HOME: homedir() })
    .filter(([name, value = ""]) => value.length >= (TELLING_NAME.test(name) ? 4 : LONG_VALUE))
    // npm and the shell copy the command line and the package's name into these.
    .filter(([name]) => !/^(npm_(lifecycle|package|command)|_$|SANDPORT_PROVIDER$)/.test(name))
    .flatMap(([name, value = ""]) => [value, encodeURIComponent(value)].map((form) => ({ name, form })))
    .sort((a, b) => b.form.length - a.form.length);
  let clean = text;
  for (const { name, form } of values) clean = clean.replaceAll(form, () => `<${name}>`);
  for (const [shape, replacement] of SHAPES) clean = clean.replace(shape, replacement);
  return clean.replace(/[\w+/=%-]{20,}/g, (word) => (looksRandom(word) ? "<hidden>" : word));
}
