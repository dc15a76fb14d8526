#!/bin/sh
# microsandbox keeps /tmp in memory, where a snapshot of the disk misses it and a restart loses it.
# "save" copies it to the disk; "restore" copies it back, and is safe to repeat.
saved=/.sandport-tmp
case $1 in
  save)
    rm -rf "$saved" && mkdir "$saved" || exit
    # Files may vanish under the copy, and only a full disk matters.
    case $(LC_ALL=C cp -a /tmp/. "$saved" 2>&1) in
      *"No space left"*) rm -rf "$saved" && echo "the disk is full" >&2 && exit 1 ;;
    esac
    sync
    ;;
  restore) [ ! -d "$saved" ] || { cp -a "$saved/." /tmp && rm -rf "$saved"; } ;;
esac
