"""Runs cells in one namespace, and sends frames for what they give. It runs in the scope of display.py."""
import ast
import builtins
import contextlib
import fcntl
import importlib
import inspect
import json
import linecache
import os
import signal
import sys
import threading
import traceback
import types

TEXT_CHARACTERS = 1 << 20
DISPLAY_CHARACTERS = 16 << 20
OWN_FILE = "<sandport>"


class Interpreter:
    def __init__(self, frames):
        self.frames = frames
        self.sending = threading.RLock()
        self.pid = os.getpid()
        self.cwd = os.getcwd()
        # As `__main__`, a cell's classes and functions can be pickled.
        self.main = sys.modules["__main__"] = types.ModuleType("__main__")
        self.count = 0
        self.room, self.dropped = 0, False
        self.loop = None
        self.interruptible = False

    def interrupt(self, *_):
        if self.interruptible:
            raise KeyboardInterrupt

    @contextlib.contextmanager
    def allowing_interrupts(self, allowed):
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        before, self.interruptible = self.interruptible, allowed
        try:
            yield
        finally:
            self.interruptible = before

    def send(self, **frame):
        # Half a frame would spoil the next.
        if os.getpid() == self.pid:
            with self.allowing_interrupts(False), self.sending:
                self.frames.write(json.dumps(frame).encode() + b"\n")
                self.frames.flush()

    def cut(self, text):
        if len(text) > TEXT_CHARACTERS:
            self.send(type="truncated")
        return text[:TEXT_CHARACTERS]

    def show(self, kind, value):
        forms = forms_of(value)
        forms["text/plain"] = self.cut(forms.get("text/plain", ""))
        kept = {}
        for mime, text in forms.items():
            size = len(json.dumps([mime, text]))
            # However much was displayed, the value's text still comes.
            if size <= self.room or (kind, mime) == ("value", "text/plain"):
                kept[mime] = text
                self.room -= size
            elif not self.dropped:
                self.dropped = True
                self.send(type="truncated")
        if kept:
            self.send(type=kind, data=kept)

    def display(self, *values):
        """Adds each value to the cell's displays."""
        for value in values:
            self.show("display", value)

    def show_figures(self):
        self.display(*open_figures())

    def run(self, source):
        self.count += 1
        self.room, self.dropped = DISPLAY_CHARACTERS, False
        self.keep_cwd()
        # An earlier cell may have written or installed a module.
        importlib.invalidate_caches()
        errors = [self.attempt(self.execute, source), self.attempt(self.show_figures)]
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            with contextlib.suppress(Exception):
                stream.flush()
        if os.getpid() != self.pid:
            # The cell forked, and this is the child.
            os._exit(0)
        error = next((error for error in errors if error is not None), None)
        if error is not None:
            self.send(type="error", **{field: self.cut(text) for field, text in describe(error).items()})
        self.keep_cwd()

    def attempt(self, step, *arguments):
        try:
            try:
                self.interruptible = True
                step(*arguments)
            finally:
                self.interruptible = False
        except BaseException as error:
            return error
        return None

    def keep_cwd(self):
        """Follows a working folder that was removed and made again."""
        try:
            self.cwd = os.getcwd()
        except OSError:
            with contextlib.suppress(OSError):
                os.chdir(self.cwd)

    def execute(self, source):
        name = f"<cell {self.count}>"
        linecache.cache[name] = (len(source), None, [f"{line}\n" for line in source.split("\n")], name)
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        tree = compile(source, name, "exec", flags | ast.PyCF_ONLY_AST)
        parts = [(tree, "exec")]
        if tree.body and isinstance(tree.body[-1], ast.Expr) and not source.rstrip().endswith(";"):
            parts.append((ast.Expression(tree.body.pop().value), "eval"))
        for code in [compile(part, name, mode, flags) for part, mode in parts]:
            value = eval(code, self.main.__dict__)
            if code.co_flags & inspect.CO_COROUTINE:
                value = self.wait_for(value)
        if value is not None:
            builtins._ = value
            self.show("value", value)

    def wait_for(self, coroutine):
        """One loop serves all cells, so that their tasks and connections last. It only turns during an `await`."""
        import asyncio

        if self.loop is None or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        task = self.loop.create_task(coroutine)
        try:
            return self.loop.run_until_complete(task)
        finally:
            # An interrupted task would go on in a later cell.
            while not task.done():
                task.cancel()
                with contextlib.suppress(BaseException):
                    self.loop.run_until_complete(task)
            if not task.cancelled():
                task.exception()


def describe(error):
    report = traceback.TracebackException.from_exception(error)
    link = report
    while link:
        files = [frame.filename for frame in link.stack]
        first = next((index for index, file in enumerate(files) if file.startswith("<cell ")), len(files))
        if OWN_FILE in files:
            link.stack[:] = [frame for frame in link.stack[first:] if frame.filename != OWN_FILE]
        link = link.__cause__ or link.__context__
    try:
        message = str(error)
    except Exception:
        message = ""
    return {"name": type(error).__name__, "message": message, "traceback": "".join(report.format())}


def out_of_the_way(pipe, mode):
    """Moves a pipe to a number that a cell will not write to by mistake."""
    moved = fcntl.fcntl(pipe, fcntl.F_DUPFD_CLOEXEC, 200)
    os.close(pipe)
    return open(moved, mode)


def interpret(requests, frames):
    requests = out_of_the_way(requests, "rb")
    interpreter = Interpreter(out_of_the_way(frames, "wb"))
    builtins.display = interpreter.display
    sys.meta_path.insert(0, PyplotHook(interpreter.show_figures))
    sys.path.insert(0, "")
    sys.argv[:] = [""]
    while True:
        # The last cell may have set a handler of its own.
        signal.signal(signal.SIGINT, interpreter.interrupt)
        interpreter.send(type="done")
        request = requests.readline()
        if not request:
            return
        interpreter.run(json.loads(request)["code"])
