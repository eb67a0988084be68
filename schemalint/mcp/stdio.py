"""A server that runs as a child process."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Lock, Thread
from time import monotonic, sleep

from schemalint import limits
from schemalint.errors import InputError
from schemalint.mcp.connection import BUFFER_BYTES, OnEnd, OnLog, OnMessage
from schemalint.mcp.server import Server, without_options
from schemalint.secrets import redact

_TERM_SECONDS = 1  # the official clients kill us two seconds after their own SIGTERM
_DRAIN_SECONDS = 2
_LONGEST_LOG_LINE = 2**20
# A shell that ends the server once its own input closes, which happens even if we get SIGKILL.
_WATCHDOG = f'read _; kill -TERM "-$0" && sleep {_TERM_SECONDS} && kill -KILL "-$0"'


class StdioConnection:
    def __init__(self, server: Server, on_message: OnMessage, on_end: OnEnd, on_log: OnLog) -> None:
        self._process = _start(server)
        self._family = _Family(self._process)
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._silent, self._ended = Event(), Event()
        self._logging = Thread(target=self._read_log, args=[on_log], daemon=True)
        self._logging.start()
        Thread(target=self._write, daemon=True).start()
        Thread(target=self._read, args=[on_message], daemon=True).start()
        Thread(target=self._watch, args=[on_end], daemon=True).start()

    def send(self, line: bytes) -> None:
        self._outbox.put(line)

    def close(self, grace: float) -> None:
        self._outbox.put(None)
        try:
            self._ended.wait(grace)
        finally:
            self._family.end()

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            for line in iter(self._outbox.get, None):
                pipe.write(line)
                pipe.flush()

    def _read(self, on_message: OnMessage) -> None:
        assert self._process.stdout
        try:
            with self._process.stdout as pipe:
                while line := pipe.readline(limits.FILE_BYTES + 1):
                    on_message(line)
        finally:
            self._silent.set()
            self.close(_DRAIN_SECONDS)  # a server that has closed its output is of no more use

    def _read_log(self, on_log: OnLog) -> None:
        assert self._process.stderr
        with self._process.stderr as pipe:
            while line := pipe.readline(_LONGEST_LOG_LINE):
                on_log(line.decode(errors="replace"))

    def _watch(self, on_end: OnEnd) -> None:
        status = self._process.wait()
        is_our_doing = self._family.was_ended
        self._family.end()  # its children could hold the pipe open for ever
        self._silent.wait(_DRAIN_SECONDS)
        self._logging.join(_DRAIN_SECONDS)
        how = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        on_end(f"it {how}" if status and not is_our_doing else None)
        self._ended.set()


def _start(server: Server) -> subprocess.Popen[bytes]:
    env = {name: value for name, value in (os.environ | server.env).items() if value is not None}
    program, *arguments = server.command
    if sys.platform == "win32":  # where npx is npx.cmd, and a relative path ignores cwd
        local = os.path.join(server.cwd or ".", program)
        program = shutil.which(local) or shutil.which(program, path=env.get("PATH")) or program
    try:
        return subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=BUFFER_BYTES,
            env=env,
            cwd=server.cwd,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        in_folder = server.cwd and not os.path.isdir(server.cwd)
        what = f"it in {server.cwd}" if in_folder else without_options(program)
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(redact(f"cannot start {what}: {reason}"), file=server.name) from None


class _Family:
    """A process and all that it starts, as npx and uvx do."""

    def __init__(self, leader: subprocess.Popen[bytes]) -> None:
        self._leader, self._lock, self.was_ended = leader, Lock(), False
        self._watchdog = None
        if sys.platform != "win32" and os.path.exists("/bin/sh"):  # a container may lack it
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, str(leader.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def end(self) -> None:
        with self._lock:
            if not self.was_ended:  # a second time, the process id might belong to another
                self.was_ended = True
                self._kill()

    def _kill(self) -> None:
        leader = self._leader.pid
        if sys.platform == "win32":
            if self._leader.poll() is None:
                subprocess.run(["taskkill", "/T", "/F", "/PID", str(leader)], capture_output=True)
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGTERM)
            deadline = monotonic() + _TERM_SECONDS
            while monotonic() < deadline:
                sleep(0.005)
                os.killpg(leader, 0)  # raises once they have all gone
            os.killpg(leader, signal.SIGKILL)
        if self._watchdog:
            self._watchdog.kill()
            self._watchdog.communicate()
