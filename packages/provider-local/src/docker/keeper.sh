#!/bin/sh
# A container's first process, for $1 seconds. As pid 1 it inherits every orphan, which `wait` reaps, and no signal
# from inside reaches it: `kill -9 -1` costs it only its timer.
read -r now _ </proc/uptime
end=$((${now%.*} + $1))
while [ "${now%.*}" -lt "$end" ]; do
  sleep $((end - ${now%.*})) &
  wait $! && exit
  read -r now _ </proc/uptime
done
