# shellcheck shell=sh
# Does what bubblewrap would, with util-linux alone. It runs inside new namespaces, as their pid 1.
#
#   enter.sh SCRATCH COMMAND...
#
# SCRATCH holds the root folder and the tables of its mounts.
set -e
scratch=$1
shift

mount --no-mtab --all --fstab "$scratch/fstab"
if command -v ip >/dev/null; then
  ip link set lo up
else
  # A minimal Debian has Perl but no iproute2. This is SIOCSIFFLAGS with IFF_UP.
  perl -e 'socket(S, 2, 2, 0) && ioctl(S, 0x8914, my $request = pack("a16 s x22", "lo", 1)) or die "lo: $!\n"'
fi
cd "$scratch/root"
# This limit belongs to the new user namespace, not to the host.
echo 0 >proc/sys/user/max_user_namespaces
mount --no-mtab --all --fstab "$scratch/fstab.proc"
hostname sandbox 2>/dev/null || :
pivot_root . .
umount --no-mtab --lazy .
cd /
exec "$@"
