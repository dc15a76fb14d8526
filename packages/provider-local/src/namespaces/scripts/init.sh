# shellcheck shell=sh
# The sandbox's pid 1, which no signal from inside can end. It starts a shell for each name that the host writes to the
# door, on the two pipes of that name. It leaves the reading to a child, because a shell reaps orphans while it waits.
trap : INT
umask 022
cd /workspace && exec 3<>/run/sandport/door || exit
unset OLDPWD
echo "sandbox ready" >&2
exec </dev/null >/dev/null 2>&1

while :; do
  (
    read -r name <&3
    pipes=/run/sandport/$name
    # Holding both ends for a moment keeps the opens from blocking when the caller has gone.
    # shellcheck disable=SC2094
    exec 3<>"$pipes.in" 4<>"$pipes.out" <"$pipes.in" >"$pipes.out" 3>&- 4>&-
    # The second setsid forks, and unlike `&` leaves no signal ignored.
    exec setsid setsid sh
  )
done
