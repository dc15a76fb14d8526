# shellcheck shell=sh
# Does what bubblewrap would, with util-linux alone. It runs inside new namespaces, as their pid 1.
#
#   enter.sh SCRATCH COMMAND...
#
# SCRATCH holds the root folder and the table of its mounts.
set -e
scratch=$1
shift

mount --no-mtab --all --fstab "$scratch/fstab"
ip link set lo up
cd "$scratch/root"
# This limit belongs to the new user namespace, not to the host.
echo 0 >proc/sys/user/max_user_namespaces
mount --no-mtab -o remount,bind,ro,nosuid,nodev,noexec "$scratch/root/proc"
hostname sandbox 2>/dev/null || :
pivot_root . .
umount --no-mtab --lazy .
cd /
exec "$@"
