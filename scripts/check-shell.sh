#!/usr/bin/env bash
# ShellCheck on every script, and on the guest as the one program that it becomes.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
cat packages/core/src/guest/shell/{base/,}*.sh | shellcheck --norc --shell=dash -
