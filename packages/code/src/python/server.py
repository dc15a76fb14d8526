"""Gives cells to the interpreter one at a time, keeps their time, and frames their output.

The interpreter is a child process, so that nothing a cell does can hold this one up. javascript/server.ts is its twin.
"""
import sys

# A file in the working folder must not stand in for a module of ours. The interpreter puts the folder back.
sys.path[:] = [folder for folder in sys.path if folder]

import base64
import collections
import contextlib
import json
import os
import select
import signal
import time

# shell/open.sh opened these.
ALIVE, INBOX = 3, 4
FOLDER = os.environ.pop("SANDPORT_CONTEXT")
STREAMS = ("stdout", "stderr")
STREAM_BYTES = 1 << 20
BACKLOG_BYTES = 1 << 16
TICK_SECONDS = 0.1
# One a second. If the cell outlasts them all, the interpreter is killed.
INTERRUPTS = 3
DONE = b'{"type": "done"}'


class Lines:
    """Whole lines from a pipe."""

    def __init__(self, pipe):
        self.pipe = pipe
        self.partial = bytearray()
        os.set_blocking(pipe, False)

    def read(self):
        data = read_available(self.pipe)
        self.partial += data
        if b"\n" not in data:
            return []
        *lines, self.partial = self.partial.split(b"\n")
        return lines


def read_available(pipe):
    try:
        return os.read(pipe, 1 << 20)
    except BlockingIOError:
        return b""


class Cell:
    """A cell, and the process of shell/cell.sh that waits for it."""

    def __init__(self, line):
        waiter, name = line.decode().split()
        self.waiter = int(waiter)
        self.path = f"{FOLDER}/{name}"
        self.room = dict.fromkeys(STREAMS, STREAM_BYTES)
        self.interrupts = 0

    def is_awaited(self):
        try:
            return os.path.samefile(f"/proc/{self.waiter}/fd/3", f"{FOLDER}/alive")
        except OSError:
            return False

    def take(self):
        """Gives the request, or None if the cell's job was cancelled while it waited."""
        try:
            with open(self.path, "rb") as file:
                request = file.read()
            os.unlink(self.path)
            if not self.is_awaited():
                return None
            self.reply = os.open(f"/proc/{self.waiter}/fd/5", os.O_WRONLY)
        except OSError:
            return None
        self.deadline = time.monotonic() + json.loads(request.decode())["timeoutMs"] / 1000
        return request

    def write(self, line):
        rest = memoryview(line + b"\n")
        with contextlib.suppress(BrokenPipeError):
            while rest:
                rest = rest[os.write(self.reply, rest) :]

    def send(self, **frame):
        self.write(json.dumps(frame).encode())

    def print(self, stream, data):
        room = self.room[stream]
        self.room[stream] -= len(data)
        if data and room > 0:
            self.send(type=stream, data=base64.b64encode(data[:room]).decode())
        if 0 <= room < len(data):
            self.send(type="truncated")

    def release(self):
        os.close(self.reply)
        if self.is_awaited():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.waiter, signal.SIGPIPE)


def become_interpreter(requests, frames):
    # In a group of its own, an interrupt reaches its children too, as Ctrl-C would.
    os.setpgid(0, 0)
    for number, stream in enumerate(STREAMS, 1):
        pipe = os.open(f"{FOLDER}/{stream}", os.O_WRONLY)
        os.dup2(pipe, number)
        os.close(pipe)
    scope = {}
    for name in ("SANDPORT_DISPLAY", "SANDPORT_INTERPRETER"):
        exec(compile(os.environ.pop(name), "<sandport>", "exec"), scope)
    scope["interpret"](requests, frames)
    sys.exit()


class Server:
    def __init__(self):
        self.pipes = {stream: os.open(f"{FOLDER}/{stream}", os.O_RDWR | os.O_NONBLOCK) for stream in STREAMS}
        their_requests, requests = os.pipe()
        frames, their_frames = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            for pipe in (ALIVE, INBOX, requests, frames, *self.pipes.values()):
                os.close(pipe)
            become_interpreter(their_requests, their_frames)
        # `their_frames` stays open here, so that the pipe never reads as ended. SIGCHLD tells of the end.
        os.close(their_requests)
        self.requests = open(requests, "wb")
        self.inbox, self.frames = Lines(INBOX), Lines(frames)
        self.backlog = dict.fromkeys(STREAMS, b"")
        self.queue = collections.deque()
        self.cell = None
        self.started = False
        self.status = None

    def serve(self):
        signals, wakeup = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(wakeup)
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        pipes = [signals, INBOX, self.frames.pipe, *self.pipes.values()]
        while not self.has_ended() and signal.SIGTERM not in read_available(signals):
            self.queue.extend(map(Cell, self.inbox.read()))
            self.relay()
            while self.started and self.queue and not self.cell:
                self.begin(self.queue.popleft())
            if self.cell:
                self.keep_time()
            select.select(pipes, [], [], TICK_SECONDS if self.cell else None)
        self.end()

    def begin(self, cell):
        request = cell.take()
        if request is None:
            return
        self.cell = cell
        for stream in STREAMS:
            cell.print(stream, self.backlog[stream])
            self.backlog[stream] = b""
        with contextlib.suppress(BrokenPipeError):
            self.requests.write(request + b"\n")
            self.requests.flush()

    def relay(self):
        # Frames are read first, so that all that a cell printed before it was done is in the pipes by now.
        lines = self.frames.read()
        for stream, pipe in self.pipes.items():
            data = read_available(pipe)
            if self.cell:
                self.cell.print(stream, data)
            else:
                self.backlog[stream] = (self.backlog[stream] + data)[-BACKLOG_BYTES:]
        for line in lines:
            if self.cell:
                self.cell.write(line)
            if line == DONE:
                self.finish()

    def finish(self):
        if self.cell:
            self.cell.release()
            self.cell = None
        elif not self.started:
            self.started = True
            print("ready", flush=True)

    def keep_time(self):
        cell, now = self.cell, time.monotonic()
        if now < cell.deadline and (cell.interrupts or cell.is_awaited()):
            return
        if cell.interrupts == 0:
            cell.send(type="timed-out")
        self.signal(signal.SIGINT if cell.interrupts < INTERRUPTS else signal.SIGKILL)
        cell.interrupts += 1
        cell.deadline = now + 1

    def signal(self, number):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def has_ended(self, flags=os.WNOHANG):
        if self.status is None:
            pid, status = os.waitpid(self.pid, flags)
            self.status = status if pid else None
        return self.status is not None

    def end(self):
        """The cell's job ends when this process does, so whoever has its result finds the name free."""
        with contextlib.suppress(BrokenPipeError):
            self.requests.close()
        # An idle interpreter gets a moment to flush its files.
        deadline = time.monotonic() + 1
        while not self.cell and not self.has_ended() and time.monotonic() < deadline:
            time.sleep(0.01)
        self.signal(signal.SIGKILL)
        self.has_ended(0)
        self.relay()
        if self.cell:
            self.cell.send(type="ended", how=describe(self.status))
        if not self.started:
            os.write(2, self.backlog["stderr"])
        os._exit(0)


def describe(status):
    if os.WIFEXITED(status):
        return f"exit code {os.WEXITSTATUS(status)}"
    names = {number.value: number.name for number in signal.Signals}
    return names.get(os.WTERMSIG(status), f"signal {os.WTERMSIG(status)}")


Server().serve()
