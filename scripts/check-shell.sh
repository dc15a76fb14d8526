#!/usr/bin/env bash
# ShellCheck on every script, and on the guest as the one program that it becomes.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
cd packages/core/src/guest/shell
while IFS='' read -r line; do
  case $line in '. ./'*) cat "${line#. }" ;; *) printf '%s\n' "$line" ;; esac
done <main.sh | shellcheck --norc --shell=dash --exclude=SC3013,SC3067 -
