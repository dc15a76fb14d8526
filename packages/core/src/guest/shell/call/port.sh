# Whether a server inside the sandbox is up.

# sp_op_probe PORT HTTP_PATH
sp_op_probe() {
  local host
  sp_find_listener "$1"
  if [ -n "$2" ] && [ "$sp_listener" != closed ]; then
    for host in 127.0.0.1 ::1 ''; do
      [ -n "$host" ] || sp_listener=closed
      [ -z "$host" ] || case $(sp_fetch_status "$host" "$1" "$2") in
      *HTTP/1.?\ [23]??*) break ;;
      no-client) sp_listener=no-client && break ;;
      esac
    done
  fi
  sp_frame port "$sp_listener"
}

# sp_find_listener PORT: sets sp_listener to closed, loopback-only or open.
sp_find_listener() {
  local sockets
  sockets=$(grep -hE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp /proc/net/tcp6)
  if [ -z "$sockets" ]; then
    sp_listener=closed
    # Some kernels list no sockets, so a connection has the last word.
    if sp_connects "$1"; then sp_listener=open; fi
  elif echo "$sockets" | grep -qvE '^ *[0-9]+: ((0{16}FFFF0000)?[0-9A-F]{6}7F|0{24}01000000):'; then
    sp_listener=open
  else
    sp_listener=loopback-only
  fi
}

# sp_connects PORT
sp_connects() {
  if [ -n "$sp_bash" ]; then
    # shellcheck disable=SC2016 # bash expands it.
    timeout 2 "$sp_bash" -c 'exec 3<>"/dev/tcp/127.0.0.1/$1"' sh "$1"
  else
    timeout 2 nc 127.0.0.1 "$1" -e true </dev/null
  fi >/dev/null
}

# sp_fetch_status HOST PORT PATH: prints the first status line, with whatever client the image has.
sp_fetch_status() {
  local url="http://$1:$2$3"
  [ "$1" != ::1 ] || url="http://[$1]:$2$3"
  if [ -n "$sp_bash" ]; then
    # shellcheck disable=SC2016 # bash expands it.
    timeout 5 "$sp_bash" -c 'exec 3<>"/dev/tcp/$1/$2" &&
      printf "GET %s HTTP/1.1\r\nHost: localhost:%s\r\nConnection: close\r\n\r\n" "$3" "$2" >&3 && head -n 1 <&3' sh "$@"
  elif command -v wget >/dev/null; then
    http_proxy='' timeout 5 wget -S -O /dev/null "$url" 2>&1 | grep -m 1 '^ *HTTP/'
  else
    echo no-client
  fi
}
