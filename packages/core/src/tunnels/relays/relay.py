"""Joins standard input and output to ports, by the frames of ../frames.ts. It has to run on Python 3.5."""
import collections
import errno
import fcntl
import itertools
import os
import select
import socket
import struct

WINDOW_BYTES = int(os.environ["SANDPORT_WINDOW_BYTES"])
ACK_BYTES = int(os.environ["SANDPORT_ACK_BYTES"])
LISTEN_PORT = int(os.environ.get("SANDPORT_LISTEN_PORT", 0))
READ_BYTES = 1024 * 1024
F_SETPIPE_SZ = 1031
connections = {}
client_keys = itertools.count(1000000001)
source, output = 0, open(1, "wb", closefd=False)
bypass_folder = bypass_source = None
# A new buffer for each read would cost more than the read.
scratch = memoryview(bytearray(READ_BYTES))


def say(kind, key, number=0):
    output.write(b"%s %d %d\n" % (kind, key, number))


def addresses(port):
    """Both loopbacks, and only if they refuse, any other address that has a listener."""
    yield socket.AF_INET, "127.0.0.1"
    yield socket.AF_INET6, "::1"
    for family, path in ((socket.AF_INET, "/proc/net/tcp"), (socket.AF_INET6, "/proc/net/tcp6")):
        try:
            with open(path) as table:
                rows = [line.split() for line in table]
        except OSError:
            continue
        for row in rows:
            if row[3] == "0A" and row[1].endswith(":%04X" % port):
                words = [int(row[1][at : at + 8], 16) for at in range(0, len(row[1]) - 5, 8)]
                yield family, socket.inet_ntop(family, struct.pack("=%dI" % len(words), *words))


class Connection:
    def __init__(self, key, port, client=None):
        self.key, self.port, self.addresses = key, port, addresses(port)
        self.socket, self.connected = client, bool(client)
        # None in the queue is the host's end.
        self.queue, self.unacked, self.credit = collections.deque(), 0, WINDOW_BYTES
        self.ended = self.shut = self.broken = False
        connections[key] = self
        if not client:
            self.try_next_address()

    def try_next_address(self):
        for family, host in self.addresses:
            if self.socket:
                self.socket.close()
            try:
                self.socket = socket.socket(family)
            except OSError:
                continue
            self.socket.setblocking(False)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.socket.connect_ex((host, self.port)) in (0, errno.EINPROGRESS):
                return
        self.close(b"refused")

    def events(self):
        if not self.connected:
            return select.POLLOUT
        return (select.POLLIN if self.credit and not self.ended else 0) | (select.POLLOUT if self.queue else 0)

    def proceed(self):
        if not self.connected:
            if self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == errno.ECONNREFUSED:
                return self.try_next_address()
            self.connected = True
        self.write()
        if self.credit and not self.ended:
            self.read()
        if self.ended and (self.shut or self.broken):
            self.close(b"reset" if self.broken else None)

    def write(self):
        try:
            while self.queue and self.queue[0] is not None:
                sent = self.socket.send(self.queue[0])
                self.unacked += sent
                self.queue[0] = self.queue[0][sent:]
                if not self.queue[0]:
                    self.queue.popleft()
            if self.queue:
                self.socket.shutdown(socket.SHUT_WR)
                self.queue.clear()
                self.shut = True
                say(b"shut", self.key)
        except BlockingIOError:
            pass
        except OSError:
            # What the server said before it hung up can still be read.
            self.queue.clear()
            self.broken = True
        if self.unacked >= ACK_BYTES:
            say(b"ack", self.key, self.unacked)
            self.unacked = 0

    def read(self):
        try:
            data = scratch[: self.socket.recv_into(scratch, min(self.credit, READ_BYTES))]
        except BlockingIOError:
            return
        except OSError:
            data, self.broken = b"", True
        self.credit -= len(data)
        self.ended = not data
        if data:
            say(b"data", self.key, len(data))
            output.writelines((data, b"\n"))
        elif not self.broken:
            say(b"end", self.key)

    def cut(self, last_word):
        if not self.ended:
            # The server must not take a cut stream for a whole one.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close(last_word)

    def close(self, last_word):
        del connections[self.key]
        if self.socket:
            self.socket.close()
        if last_word:
            say(last_word, self.key)


def move_to_bypass(kind, data):
    global source, output, bypass_folder, bypass_source
    if kind == b"data":
        bypass_folder = bytes(data)
    elif kind == b"switch":
        source = bypass_source
    else:
        # Neither open may wait, since the bypass may have ended.
        bypass_source = os.open(bypass_folder + b"/in", os.O_RDONLY | os.O_NONBLOCK)
        sink = os.open(bypass_folder + b"/out", os.O_WRONLY | os.O_NONBLOCK)
        os.set_blocking(sink, True)
        widen_pipes(bypass_source, sink)
        say(b"divert", 0)
        output.flush()
        output = open(sink, "wb")


def obey(kind, key, number, data):
    connection = connections.get(key)
    if key == 0:
        move_to_bypass(kind, data)
    elif kind == b"open":
        Connection(key, number)
    elif not connection:
        if kind == b"reset":
            say(b"reset", key)
    elif kind == b"reset":
        connection.cut(b"reset")
    elif kind == b"ack":
        connection.credit += number
    else:
        connection.queue.append(memoryview(data) if kind == b"data" else None)


def obey_whole_frames(received):
    while True:
        start = received.find(b"\n") + 1
        if not start:
            return
        kind, key, number = received[:start].split()
        end = start + int(number) + 1 if kind == b"data" else start
        if len(received) < end:
            return
        obey(kind, int(key), int(number), received[start : end - 1])
        del received[:end]


def listen():
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind(("127.0.0.1", LISTEN_PORT))
    listener.listen(512)
    listener.setblocking(False)
    return listener


def accept():
    try:
        client = listener.accept()[0]
    except OSError:
        return
    client.setblocking(False)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    say(b"open", Connection(next(client_keys), LISTEN_PORT, client).key)


def hide():
    """Takes the guest's name, so that `pkill python` and `pkill -f python` pass it by."""
    try:
        with open("/proc/self/comm", "w") as name:
            name.write("SANDPORT")
        with open("/proc/self/stat") as stat:
            start, end = map(int, stat.read().split()[47:49])
        with open("/proc/self/mem", "r+b", 0) as memory:
            memory.seek(start)
            memory.write(b"SANDPORT".ljust(end - start, b"\0")[: end - start])
    except (OSError, ValueError):
        pass


def widen_pipes(*descriptors):
    """Bulk then takes fewer turns of the processor."""
    try:
        for descriptor in descriptors:
            fcntl.fcntl(descriptor, F_SETPIPE_SZ, READ_BYTES)
    except OSError:
        pass


hide()
widen_pipes(0, 1)
listener = LISTEN_PORT and listen()
say(b"ready", 0, 1)
received = bytearray()
while True:
    output.flush()
    waiting = {each.socket.fileno(): each for each in connections.values() if each.events()}
    poll = select.poll()
    poll.register(source, select.POLLIN)
    if listener:
        poll.register(listener, select.POLLIN)
    for descriptor, each in waiting.items():
        poll.register(descriptor, each.events())
    ready = dict(poll.poll())
    for descriptor in ready.keys() & waiting.keys():
        waiting[descriptor].proceed()
    if listener and listener.fileno() in ready:
        accept()
    if source in ready:
        count = os.readv(source, [scratch])
        if not count:
            break
        received += scratch[:count]
        obey_whole_frames(received)
for each in list(connections.values()):
    each.cut(None)
