# shellcheck shell=sh disable=SC3043 # Every shell that runs the guest has `local`.
# Joins standard input and output to ports, by the frames of ../frames.ts. Python and Node do that far faster, so this
# hands over to one of them where it can.

hand_over() {
  if python3 -IS -c 'import fcntl, select, socket, struct; b"%d" % 0' 2>/dev/null; then
    exec python3 -IS -c 'import os; exec(os.environ["SANDPORT_PYTHON_RELAY"])'
  fi
  unset NODE_OPTIONS
  if node -e 'require("node:net")?.connect' 2>/dev/null; then
    exec node -e 'eval(process.env.SANDPORT_NODE_RELAY)'
  fi
}

choose_connector() {
  # Other kinds of nc do not tell when the server has ended its side.
  for netcat in nc 'busybox nc' ''; do
    case $(${netcat:-:} --help 2>&1) in *BusyBox*) break ;; esac
  done
  [ -n "$netcat" ] || [ -z "$SANDPORT_LISTEN_PORT" ] || exit 69
  # bash cannot close one half of a socket, so without perl to do that for it, nc is better.
  if [ -n "$BASH_VERSION" ] && { [ -z "$netcat" ] || command -v perl >/dev/null; }; then
    connector=connect_with_bash
  elif [ -n "$netcat" ]; then
    connector=connect_with_nc
  else
    exit 69
  fi
}

# Frames' headers are single lines on descriptor 3, which any process can write whole. Bytes wait in files.
say() {
  echo "$1 $id ${2:-0} $3" >&3
}

write_frames() {
  local kind id number file
  while read -r kind id number file; do
    echo "$kind $id $number"
    [ -z "$file" ] || { cat "$file" && echo && rm "$file"; } || return
  done
}

read_frames() {
  local kind id number count=0 pid
  id=0
  if [ -z "$SANDPORT_LISTEN_PORT" ]; then say ready; else listen; fi
  while read -r kind id number; do
    case $kind in
    open)
      mkfifo "$id.input" "$id.credit" || return
      { serve "$number" & } 6<>"$id.input" 7<>"$id.credit"
      echo $! >"$id.pid"
      ;;
    data)
      dd bs="$number" count=1 iflag=fullblock of="$id.$((count += 1))" 2>/dev/null || return
      tell input "$id.$count $number" || rm -f "$id.$count"
      ;;
    end) tell input end ;;
    ack) tell credit "$number" ;;
    reset)
      [ ! -p "$id.input" ] || { read -r pid <"$id.pid" && kill "$pid"; } 2>/dev/null
      rm -f "$id".*
      say reset
      ;;
    esac
  done
}

# nc runs this script again for each client. One kind of nc takes descriptor 3 for itself.
listen() {
  # shellcheck disable=SC2016 # That shell expands it.
  { $netcat -ll -p "$SANDPORT_LISTEN_PORT" -e sh -c 'eval "$SANDPORT_SHELL_RELAY"' sh client 8>&3; kill 0; } &
  # The probe is a client like any other, and ends only while frames are being read.
  {
    until $netcat -w 1 127.0.0.1 "$SANDPORT_LISTEN_PORT" </dev/null 2>/dev/null; do :; done
    say ready
  } &
}

# Its socket is this process's input and output. A shell cannot close one half of it, so the host's end closes both.
serve_client() {
  local id=$((1000000000 + $$)) connector=announce_client linger_seconds=0
  mkfifo "$id.input" "$id.credit" && echo $$ >"$id.pid" || return
  exec 3>&8 4<&0 5>&1 6<>"$id.input" 7<>"$id.credit" </dev/null >/dev/null
  serve
}

announce_client() {
  say open
}

# tell PIPE LINE: fails if the connection is over.
tell() {
  [ -p "$id.$1" ] && echo "$2" 1<>"$id.$1"
}

# serve PORT: one connection. The server is read on descriptor 4, and written on 5.
serve() {
  local nc='' sender='' receiver=''
  trap 'kill $nc $sender $receiver $!; exit' TERM
  if "$connector" "$1"; then
    send_to_server 4<&- &
    sender=$!
    exec 5>&-
    receive_from_server &
    receiver=$!
    if wait "$receiver" && { [ -z "$nc" ] || wait "$nc"; } && say end && wait "$sender"; then :; else
      kill "$sender"
      say reset
    fi
  else
    say refused
  fi
  rm -f "$id".*
} 2>/dev/null

# finish_or_stop: waits for the last background command, and takes it along if this process is ended meanwhile.
finish_or_stop() {
  local status
  trap 'kill $!; exit 1' TERM
  wait $!
  status=$?
  trap - TERM
  return "$status"
}

send_to_server() {
  local file size unacked=0
  while read -r file size <&6 && [ "$file" != end ]; do
    cat "$file" >&5 &
    finish_or_stop || return
    rm "$file"
    [ $((unacked += size)) -lt "$SANDPORT_ACK_BYTES" ] || { say ack "$unacked" && unacked=0; }
  done
  [ -n "$nc" ] || perl -e 'shutdown STDOUT, 1' >&5 || give_up_later
  say shut
}

# The server cannot be told that the client has ended, and may wait for that for ever.
give_up_later() {
  local pid
  { sleep "${linger_seconds:-10}" && read -r pid <"$id.pid" && kill "$pid" && rm -f "$id".* && say reset; } 5>&- &
}

receive_from_server() {
  local credit="$SANDPORT_WINDOW_BYTES" count=0 file size
  while :; do
    [ "$credit" -gt 0 ] || read -r credit <&7
    file=out.$id.$((count += 1))
    dd bs=$((credit < 262144 ? credit : 262144)) count=1 of="$file" <&4 &
    finish_or_stop || return
    [ -s "$file" ] || break
    size=$(($(wc -c <"$file")))
    credit=$((credit - size))
    say data "$size" "$file"
  done
  rm "$file"
}

connect_with_bash() {
  local host
  for host in 127.0.0.1 ::1 $(listeners "$1"); do
    # shellcheck disable=SC3025 # This shell is bash.
    command exec 4<>"/dev/tcp/$host/$1" && exec 5>&4 && return
  done
  return 1
}

# nc does not say whether it has connected, so there has to be a listener first. Some kernels list none.
connect_with_nc() {
  local host
  host=$(listeners "$1" | head -n 1)
  [ -n "$host" ] || for host in 127.0.0.1 ::1 ''; do
    [ -n "$host" ] || return
    ! $netcat -w 1 "$host" "$1" </dev/null >/dev/null || break
  done
  mkfifo "$id.up" "$id.down" || return
  $netcat "$host" "$1" <"$id.up" >"$id.down" &
  nc=$!
  exec 5>"$id.up" 4<"$id.down"
}

# listeners PORT: prints their addresses. The kernel writes each 32 bits of one backwards.
listeners() {
  local address
  sed -nE "s/^ *[0-9]+: ([0-9A-F]+):$(printf %04X "$1") [0-9A-F:]+ 0A .*/\\1/p" /proc/net/tcp /proc/net/tcp6 |
    sed -E 's/(..)(..)(..)(..)/\4\3:\2\1:/g; s/:$//' | while read -r address; do
    case $address in
    0000:0000) echo 127.0.0.1 ;;
    ????:????) echo $((0x${address%:*} >> 8)).$((0x${address%:*} & 255)).$((0x${address#*:} >> 8)).$((0x${address#*:} & 255)) ;;
    *[1-9A-F]*) echo "$address" ;;
    # A listener on every IPv6 address takes IPv4 too, which is all that some containers' loopback has.
    *) if grep -qs '^0*1 ' /proc/net/if_inet6; then echo ::1; else echo 127.0.0.1; fi ;;
    esac
  done
}

if [ "$1" = client ]; then
  serve_client
  exit
fi
hand_over
choose_connector
printf SANDPORT 2>/dev/null >/proc/self/comm
folder=$(mktemp -d /var/tmp/.sandport-relay.XXXXXX 2>/dev/null || mktemp -d /tmp/.sandport-relay.XXXXXX) && cd "$folder" || exit
trap 'rm -rf "$folder"' EXIT
trap exit TERM
# Connections outlive a reader that has failed, so it has to end the whole job.
{ read_frames 3>&1 >/dev/null; kill 0; } | { write_frames; kill 0; }
