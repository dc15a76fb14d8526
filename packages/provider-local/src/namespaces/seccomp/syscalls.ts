/** The ways of calling the kernel that the filter knows, as AUDIT_ARCH values. An x86-64 kernel also runs i386 programs. */
export const ABIS = { x64: 0xc000003e, ia32: 0x40000003, arm64: 0xc00000b7 } as const;
export type Abi = keyof typeof ABIS;

/** The highest number that the filter was written against, removexattrat. It is the same in every ABI. */
export const LAST_KNOWN = 466;

const COLUMN = { x64: 0, ia32: 1, arm64: 2 } as const;
const NUMBERS = {
  _sysctl: [156, 149, null],
  acct: [163, 51, 89],
  add_key: [248, 286, 217],
  bpf: [321, 357, 280],
  capset: [126, 185, 91],
  chroot: [161, 61, 51],
  clock_settime64: [null, 404, null],
  clock_settime: [227, 264, 112],
  clone3: [435, 435, 435],
  clone: [56, 120, 220],
  delete_module: [176, 129, 106],
  fanotify_init: [300, 338, 262],
  finit_module: [313, 350, 273],
  fsconfig: [431, 431, 431],
  fsmount: [432, 432, 432],
  fsopen: [430, 430, 430],
  fspick: [433, 433, 433],
  init_module: [175, 128, 105],
  io_uring_enter: [426, 426, 426],
  io_uring_register: [427, 427, 427],
  io_uring_setup: [425, 425, 425],
  ioperm: [173, 101, null],
  iopl: [172, 110, null],
  kcmp: [312, 349, 272],
  kexec_file_load: [320, null, 294],
  kexec_load: [246, 283, 104],
  keyctl: [250, 288, 219],
  lookup_dcookie: [212, 253, 18],
  migrate_pages: [256, 294, 238],
  mount: [165, 21, 40],
  mount_setattr: [442, 442, 442],
  move_mount: [429, 429, 429],
  move_pages: [279, 317, 239],
  open_by_handle_at: [304, 342, 265],
  open_tree: [428, 428, 428],
  perf_event_open: [298, 336, 241],
  personality: [135, 136, 92],
  pidfd_getfd: [438, 438, 438],
  pivot_root: [155, 217, 41],
  prctl: [157, 172, 167],
  process_madvise: [440, 440, 440],
  quotactl: [179, 131, 60],
  quotactl_fd: [443, 443, 443],
  reboot: [169, 88, 142],
  request_key: [249, 287, 218],
  setdomainname: [171, 121, 162],
  sethostname: [170, 74, 161],
  setns: [308, 346, 268],
  setsid: [112, 66, 157],
  settimeofday: [164, 79, 170],
  socket: [41, 359, 198],
  socketcall: [null, 102, null],
  socketpair: [53, 360, 199],
  stime: [null, 25, null],
  swapoff: [168, 115, 225],
  swapon: [167, 87, 224],
  sysfs: [139, 135, null],
  syslog: [103, 103, 116],
  umount2: [166, 52, 39],
  umount: [null, 22, null],
  unshare: [272, 310, 97],
  uselib: [134, 86, null],
  userfaultfd: [323, 374, 282],
  ustat: [136, 62, null],
  vhangup: [153, 111, 58],
  vm86: [null, 166, null],
  vm86old: [null, 113, null],
} as const;

export type Syscall = keyof typeof NUMBERS;

/** Null where the ABI has no such call. */
export function numberOf(call: Syscall, abi: Abi): number | null {
  return NUMBERS[call][COLUMN[abi]];
}

/** Undefined on a processor whose numbers are not here. */
export function nativeAbi(): Abi | undefined {
  return process.arch === "x64" || process.arch === "arm64" ? process.arch : undefined;
}
