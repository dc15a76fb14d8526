/** What a sandbox sees of the file system, besides /proc and /dev. Every `path` is the sandbox's. */
export interface Layout {
  /** In the order of mounting. */
  readonly binds: readonly Bind[];
  /** Symbolic links by path. */
  readonly links: Readonly<Record<string, string>>;
  /** Read-only files by path. */
  readonly files: Readonly<Record<string, string | Uint8Array>>;
}

export interface Bind {
  readonly hostPath: string;
  readonly path: string;
  readonly readOnly: boolean;
}

export const WORKDIR = "/workspace";
export const HOME = "/home/sandbox";
/** Read-only inside: the pipes and sockets through which the host is met. */
export const RUN_FOLDER = "/run/sandport";
/** The one file of the host's by which a sandbox with an idle timeout shows that it is in use. */
export const ACTIVITY_PATH = "/run/sandport-activity";
/** First on PATH. */
export const PROGRAMS = "/opt/sandport/bin";
/** The user and group inside, whoever the caller is. Tools that see uid 0 try what no sandbox may, such as chown. */
export const SANDBOX_UID = 1000;

export function combine(...parts: Partial<Layout>[]): Layout {
  return {
    binds: parts.flatMap((part) => part.binds ?? []),
    links: Object.assign({}, ...parts.map((part) => part.links)),
    files: Object.assign({}, ...parts.map((part) => part.files)),
  };
}

/** Whether `path` is `folder` or lies below it. Both are absolute and normal. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? "/" : `${folder}/`);
}
