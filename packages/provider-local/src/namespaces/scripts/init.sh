# shellcheck shell=sh
# The sandbox's pid 1, which no signal from inside can end. It starts a shell for each name that the host writes to the
# request pipe, on the two pipes of that name. A child does the reading, because a shell reaps orphans while it waits.
trap : INT
umask 022
cd /workspace && exec 3<>/run/sandport/door || exit
unset OLDPWD
echo "sandbox ready" >&2
exec </dev/null >/dev/null 2>&1

serve_one() {
  (
    read -r name <&3
    pipes=/run/sandport/$name
    # Holding both ends for a moment keeps the opens from blocking when the caller has gone.
    # shellcheck disable=SC2094
    exec 3<>"$pipes.in" 4<>"$pipes.out" <"$pipes.in" >"$pipes.out" 3>&- 4>&-
    # The second setsid forks, and unlike `&` leaves no signal ignored.
    exec setsid setsid sh
  )
}

while :; do
  # At the process limit a fork fails, which would end the shell but for `command`.
  command eval serve_one
  [ $? -gt 128 ] || continue
  # The child was killed, perhaps with a request in hand. Whoever still waits now sees its pipe end, and asks again.
  for output in /run/sandport/*.out; do true 4<>"$output"; done
done
