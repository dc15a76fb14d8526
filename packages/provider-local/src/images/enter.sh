#!/bin/sh
# Becomes one of the long-lived shells. It starts in the image's WORKDIR, which is $1 or else the current folder and
# may have been removed. Without one, it starts in a folder that its user can write. $2 is the activity file, if
# the sandbox has an idle timeout.
{
  [ -d /var/tmp ] || { mkdir -p /var/tmp && chmod 1777 /var/tmp; }
  [ -z "$1" ] || cd "$1" || { mkdir -p "$1" && cd "$1"; } || :
  if [ "$PWD" = / ]; then
    for folder in /workspace "$HOME" /tmp/workspace; do
      [ "$folder" != / ] && { [ -d "$folder" ] || mkdir -p "$folder"; } && [ -w "$folder" ] && cd "$folder" && break
    done
  fi
} 2>/dev/null
unset OLDPWD
[ -z "$2" ] || export SANDPORT_ACTIVITY_FILE="$2"
exec /bin/sh
