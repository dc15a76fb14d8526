#!/bin/sh
# The API server's Service is the one address that every pod knows and that always listens.
# Returns 0 if a connection to it opens within a second, 1 if none does, and 2 if the image has no means to try.
reach_api_server() {
  set -- "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT"
  [ -n "$1" ] && [ -n "$2" ] || return 2
  # Each times its own try, so that a program that is slow to start is not taken for a blocked one.
  if command -v bash; then
    bash -c '{ sleep 1 && kill -KILL $$; } & : <"/dev/tcp/$0/$1"; reached=$?; kill -KILL $!; exit $reached' "$@"
  elif command -v nc; then
    nc -w 1 "$@"
  elif command -v python3; then
    python3 -c 'import socket, sys; socket.create_connection((sys.argv[1], int(sys.argv[2])), 1)' "$@"
  elif command -v node; then
    node -e 'net.connect(process.argv[2], process.argv[1], () => process.exit(0)).setTimeout(1000, () => process.exit(1))' "$@"
  else
    return 2
  fi || return 1
} </dev/null >/dev/null 2>&1
