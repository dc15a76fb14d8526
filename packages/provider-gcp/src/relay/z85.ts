// Google's shell server takes nothing but a command, so bytes travel as its text. Z85 fits 7% more in than base64.

/** None of these needs an escape in JSON, or within a shell's single quotes. */
const DIGITS = Buffer.from("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#");
const FOUND = "sandport-has-basenc";

/** How many bytes this many characters hold. */
export const bytesInZ85 = (characters: number): number => Math.floor(characters / 5) * 4;

/** Shell text that prints exactly these bytes. */
export function printAsZ85(bytes: Uint8Array): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  const text = Buffer.allocUnsafe((padded.length / 4) * 5);
  for (let group = 0; group < padded.length / 4; group++) {
    let value = padded.readUInt32BE(group * 4);
    for (let place = 4; place >= 0; place--) {
      text[group * 5 + place] = DIGITS[value % 85] as number;
      value = Math.floor(value / 85);
    }
  }
  return `printf %s '${text.toString("latin1")}' | basenc --z85 -d | head -c ${bytes.length}`;
}

/** Whether a sandbox has the program that decodes it, which came with coreutils 8.31. Any call finds out at no cost. */
export class Z85Check {
  #found = false;

  get found(): boolean {
    return this.#found;
  }

  /** Shell text for the start of a call, until the program has been seen. */
  get script(): string | undefined {
    return this.#found ? undefined : `command -v basenc >/dev/null && echo ${FOUND} >&2`;
  }

  /** Takes the standard error of any call. */
  learn(stderr: string): void {
    this.#found ||= stderr.includes(FOUND);
  }
}
