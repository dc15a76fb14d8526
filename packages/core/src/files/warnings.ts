/** Raises a warning about the sandbox. */
export type Warn = (operation: string, message: string) => void;

export function tornWarning(path: string): string {
  return `${JSON.stringify(path)} kept shrinking while it was copied, so its copy ends in zeros. Copy it again once it is at rest.`;
}
