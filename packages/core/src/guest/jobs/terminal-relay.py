"""`script -qfec COMMAND /dev/null`, for an image that lacks util-linux: runs it on a terminal, and relays both ways."""
import os
import pty
import select
import signal
import sys
import termios


def start(command):
    with open("/proc/self/environ", "rb") as original:
        entries = [entry.split(b"=", 1) for entry in original.read().split(b"\0") if b"=" in entry[1:]]
    pid, terminal = pty.fork()
    if pid == 0:
        # Python ignores these and may add LC_CTYPE, and the command must inherit neither.
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored, signal.SIG_DFL)
        os.execve(os.environ["SHELL"], ["sh", "-c", command], dict(entries))
    return pid, terminal


def pass_output(terminal):
    """Whether there was any."""
    try:
        output = os.read(terminal, 65536)
    except OSError:
        return False
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()
    return output != b""


def relay(pid, terminal):
    """Gives the command's wait status."""
    child_ended, on_signal = os.pipe()
    for descriptor in (on_signal, terminal):
        os.set_blocking(descriptor, False)
    signal.set_wakeup_fd(on_signal)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    sources, typed = [0, terminal, child_ended], b""
    while True:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return status
        readable, writable, _ = select.select([s for s in sources if s or not typed], [terminal] if typed else [], [])
        if child_ended in readable:
            os.read(child_ended, 64)
        if terminal in readable and not pass_output(terminal):
            sources.remove(terminal)
        if 0 in readable:
            typed = os.read(0, 1024)
            if not typed:
                sources.remove(0)
                typed = termios.tcgetattr(terminal)[6][termios.VEOF]
        if writable:
            try:
                typed = typed[os.write(terminal, typed):]
            except BlockingIOError:
                pass
            except OSError:
                typed = b""


pid, terminal = start(sys.argv[1])
try:
    with open("/proc/self/comm", "w") as name:
        name.write("SANDPORT")
except OSError:
    pass
status = relay(pid, terminal)
# A process that it left may write for ever, so this takes no more than a terminal can hold.
for _ in range(32):
    if not pass_output(terminal):
        break
sys.exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))
