// What a sandbox may not ask of the kernel. It is close to what Docker refuses a container that has no capabilities.
import { constants } from "node:os";
import type { Syscall } from "./syscalls.ts";

export interface Rule {
  readonly calls: readonly Syscall[];
  readonly errno: number;
  /** A test of the call's first argument. Without one, the call is always refused. */
  readonly when?: { anyBitOf: number } | { oneOf: readonly number[] } | { noneOf: readonly number[] };
}

const { EAFNOSUPPORT, ENOSYS, EPERM } = constants.errno;

/** CLONE_NEWNS, and CLONE_NEWCGROUP to CLONE_NEWNET. */
const NEW_NAMESPACES = 0x7e020000;
const CLONE_NEWTIME = 0x80;
const FAMILIES = { unix: 1, inet: 2, inet6: 10, netlink: 16 };
const SOCKETCALLS = { socket: 1, socketpair: 8 };
/** Any mix of PER_LINUX32, UNAME26 and ADDR_NO_RANDOMIZE, which debuggers and sanitizers set. */
const PERSONALITIES = [0, 0x8, 0x20000, 0x20008, 0x40000, 0x40008, 0x60000, 0x60008];
const ASK_PERSONALITY = 0xffffffff;

const refuse = (...calls: Syscall[]): Rule => ({ calls, errno: EPERM });

export const RULES: readonly Rule[] = [
  // No namespace divides the keyrings, so a sandbox would have the caller's keys.
  refuse("add_key", "request_key", "keyctl"),

  // Large parts of the kernel that need no capability, and that programs do without.
  refuse("bpf", "perf_event_open", "userfaultfd", "io_uring_setup", "io_uring_enter", "io_uring_register"),
  refuse("fanotify_init", "kcmp", "pidfd_getfd", "process_madvise", "migrate_pages", "move_pages"),
  { calls: ["personality"], errno: EPERM, when: { noneOf: [...PERSONALITIES, ASK_PERSONALITY] } },

  // Other families load modules on demand, and vsock leads out of any network namespace.
  { calls: ["socket", "socketpair"], errno: EAFNOSUPPORT, when: { noneOf: Object.values(FAMILIES) } },
  // These two take their arguments from memory, which a filter cannot read. C libraries fall back from clone3 to clone.
  { calls: ["socketcall"], errno: ENOSYS, when: { oneOf: Object.values(SOCKETCALLS) } },
  { calls: ["clone3"], errno: ENOSYS },

  // Namespaces and mounts.
  { calls: ["clone"], errno: EPERM, when: { anyBitOf: NEW_NAMESPACES } },
  { calls: ["unshare"], errno: EPERM, when: { anyBitOf: NEW_NAMESPACES | CLONE_NEWTIME } },
  refuse("setns", "sethostname", "setdomainname", "chroot", "pivot_root", "open_by_handle_at"),
  refuse("mount", "umount", "umount2", "open_tree", "move_mount", "mount_setattr"),
  refuse("fsopen", "fsconfig", "fsmount", "fspick"),

  // The machine itself.
  refuse("init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load", "reboot"),
  refuse("swapon", "swapoff", "acct", "quotactl", "quotactl_fd", "syslog", "iopl", "ioperm", "vhangup"),
  refuse("settimeofday", "stime", "clock_settime", "clock_settime64"),

  // Obsolete.
  refuse("lookup_dcookie", "uselib", "ustat", "sysfs", "_sysctl", "vm86", "vm86old"),
];
