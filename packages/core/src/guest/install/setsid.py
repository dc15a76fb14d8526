"""setsid PROGRAM ARGUMENT..., for an image that lacks it."""
import os
import signal
import sys

# Python ignores these and may add LC_CTYPE, and the program must inherit neither.
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored, signal.SIG_DFL)
with open("/proc/self/environ", "rb") as original:
    environment = dict(entry.split(b"=", 1) for entry in original.read().split(b"\0") if b"=" in entry[1:])

# The leader of a process group cannot start a session.
if os.getpgrp() == os.getpid() and os.fork():
    os._exit(0)
os.setsid()
os.execvpe(sys.argv[1], sys.argv[1:], environment)
