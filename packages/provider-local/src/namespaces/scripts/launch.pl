# Does what bubblewrap would, by the system calls themselves. See launch/perl.ts.
#
#   launch.pl ROOT FILTER UID KEPT_CAPABILITIES CALL=NUMBER... -- SOURCE PATH ATTRIBUTES... -- NAME=VALUE... -- COMMAND...
#
# A SOURCE that is not absolute lies in the sandbox's own /proc.
use strict;

my ($CLONE_NEWUSER, $CLONE_NEWPID, $CLONE_NEW_NS_CGROUP_UTS_IPC_NET) = (0x10000000, 0x20000000, 0x4e020000);
my ($MS_NOSUID, $MS_NODEV, $MS_NOEXEC, $MS_REC, $MS_PRIVATE, $MNT_DETACH) = (2, 4, 8, 0x4000, 0x40000, 2);
my ($AT_FDCWD, $AT_EMPTY_PATH, $AT_RECURSIVE, $OPEN_TREE_CLONE, $O_CLOEXEC) = (-100, 0x1000, 0x8000, 1, 0x80000);
my ($MOVE_MOUNT_F_EMPTY_PATH, $MOVE_MOUNT_T_SYMLINKS, $MOUNT_ATTR_RDONLY_NOSUID_NODEV) = (4, 0x10, 7);
my ($PR_SET_PDEATHSIG, $SIGKILL, $PR_SET_SECCOMP, $SECCOMP_MODE_FILTER, $PR_SET_NO_NEW_PRIVS) = (1, 9, 22, 2, 38);
my ($PR_CAPBSET_READ, $PR_CAPBSET_DROP, $PR_CAP_AMBIENT, $PR_CAP_AMBIENT_RAISE) = (23, 24, 47, 2);
my $CAPABILITY_VERSION_3 = 0x20080522;
my ($AF_INET, $SOCK_DGRAM, $SIOCSIFFLAGS, $IFF_UP) = (2, 2, 0x8914, 1);

sub next_list {
  my @words;
  while ((my $word = shift @ARGV) ne '--') { push @words, $word }
  return @words;
}

my ($root, $filter_file, $uid, $kept, @numbers) = next_list();
my %number_of = map { split /=/ } @numbers;
my @binds = next_list();
my %env = map { split /=/, $_, 2 } next_list();
my $doing = 'making namespaces';

# Perl passes a number as it is, and a string by its address.
sub call {
  my ($name, @arguments) = @_;
  my $result = syscall($number_of{$name}, @arguments, (0) x (5 - @arguments));
  die "$doing: $name failed: $!\n" if $result < 0;
  return $result;
}

sub write_file {
  my ($path, $text) = @_;
  my $file;
  open($file, '>', $path) && syswrite($file, $text) or die "$doing: $path: $!\n";
}

# Gives a copy of a tree of mounts that is attached nowhere yet, with the attributes set on every mount in it.
sub copy_tree {
  my ($source, $attributes) = @_;
  $doing = "mounting $source";
  my $tree = call('open_tree', $AT_FDCWD, $source, $OPEN_TREE_CLONE | $AT_RECURSIVE | $O_CLOEXEC);
  call('mount_setattr', $tree, '', $AT_EMPTY_PATH | $AT_RECURSIVE, pack('Q4', $attributes), 32);
  return $tree;
}

sub attach {
  my ($tree, $path) = @_;
  $doing = "mounting at $path";
  call('move_mount', $tree, '', $AT_FDCWD, $path, $MOVE_MOUNT_F_EMPTY_PATH | $MOVE_MOUNT_T_SYMLINKS);
}

# Returns in the child, which is the sandbox's pid 1. Each of the two dies with its parent.
sub fork_into_namespaces {
  my ($host_uid, $host_gid, $starter) = ($>, $) + 0, getppid);
  call('unshare', $CLONE_NEWUSER | $CLONE_NEWPID);
  call('prctl', $PR_SET_PDEATHSIG, $SIGKILL);
  exit 1 if getppid != $starter;
  write_file('/proc/self/setgroups', 'deny');
  write_file('/proc/self/uid_map', "$uid $host_uid 1");
  write_file('/proc/self/gid_map', "$uid $host_gid 1");

  pipe(my $parent_gone, my $parent_lives) or die "pipe: $!\n";
  my $child = fork // die "fork: $!\n";
  if ($child) {
    waitpid $child, 0;
    exit($? & 127 ? 128 + ($? & 127) : $? >> 8);
  }
  call('prctl', $PR_SET_PDEATHSIG, $SIGKILL);
  close $parent_lives;
  vec(my $readable = '', fileno $parent_gone, 1) = 1;
  exit 1 if select $readable, undef, undef, 0;

  call('unshare', $CLONE_NEW_NS_CGROUP_UTS_IPC_NET);
  call('setsid');
  call('sethostname', 'sandbox', 7);
  my ($socket, $request) = (undef, pack('a16 s x22', 'lo', $IFF_UP));
  socket($socket, $AF_INET, $SOCK_DGRAM, 0) && ioctl($socket, $SIOCSIFFLAGS, $request) or die "loopback: $!\n";
}

sub enter_root {
  call('mount', 0, '/', 0, $MS_REC | $MS_PRIVATE);
  attach(copy_tree($root, $MOUNT_ATTR_RDONLY_NOSUID_NODEV), $root);
  call('mount', 'proc', "$root/proc", 'proc', $MS_NOSUID | $MS_NODEV | $MS_NOEXEC);
  call('mount', 'devpts', "$root/dev/pts", 'devpts', $MS_NOSUID | $MS_NOEXEC, 'newinstance,ptmxmode=0666,mode=620');
  call('mount', 'shm', "$root/dev/shm", 'tmpfs', $MS_NOSUID | $MS_NODEV);
  chdir "$root/proc" or die "$root/proc: $!\n";
  # This limit belongs to the new user namespace, not to the host.
  write_file('sys/user/max_user_namespaces', '0');

  my @trees;
  while (my ($source, $path, $attributes) = splice @binds, 0, 3) {
    push @trees, [copy_tree($source, $attributes), $path];
  }
  $doing = 'changing the root';
  chdir $root or die "$root: $!\n";
  call('pivot_root', '.', '.');
  call('umount2', '.', $MNT_DETACH);
  chdir '/' or die "/: $!\n";
  # Only now, so that a link which another sandbox plants in a shared folder cannot lead a mount out of this root.
  attach(@$_) for @trees;
}

sub drop_capabilities {
  $doing = 'dropping capabilities';
  my @known = grep { syscall($number_of{prctl}, $PR_CAPBSET_READ, $_, 0, 0, 0) >= 0 } 0 .. 63;
  call('prctl', $PR_CAPBSET_DROP, $_) for grep { !($kept >> $_ & 1) } @known;
  call('capset', pack('L2', $CAPABILITY_VERSION_3), pack('L6', ($kept) x 3));
  call('prctl', $PR_CAP_AMBIENT, $PR_CAP_AMBIENT_RAISE, $_) for grep { $kept >> $_ & 1 } @known;
  call('prctl', $PR_SET_NO_NEW_PRIVS, 1);
}

die "This Perl is not a 64-bit program, so its system calls have other numbers.\n" if length pack('p', undef) != 8;
open(my $file, '<:raw', $filter_file) or die "$filter_file: $!\n";
my $filter = do { local $/; <$file> };

fork_into_namespaces();
enter_root();
drop_capabilities();
$doing = 'loading the seccomp filter';
call('prctl', $PR_SET_SECCOMP, $SECCOMP_MODE_FILTER, pack('S x6 P', length($filter) / 8, $filter));
%ENV = %env;
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n";
