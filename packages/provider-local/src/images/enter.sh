#!/bin/sh
# Becomes one of the long-lived shells. It starts in the image's WORKDIR, or else in a folder that its user can write.
if [ "$PWD" = / ]; then
  for folder in /workspace "$HOME" /tmp/workspace; do
    [ "$folder" != / ] && { [ -d "$folder" ] || mkdir -p "$folder"; } && [ -w "$folder" ] && cd "$folder" && break
  done 2>/dev/null
fi
unset OLDPWD
exec /bin/sh
