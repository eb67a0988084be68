"""Joins the client on our standard streams to the server, until either ends."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Condition, Thread
from typing import Any

from schemalint import limits
from schemalint.errors import InputError
from schemalint.mcp.connect import connect
from schemalint.mcp.connection import BUFFER_BYTES
from schemalint.mcp.proxy.relay import Relay
from schemalint.mcp.proxy.tools import ProxiedTools
from schemalint.mcp.server import Server
from schemalint.secrets import redact_log

_GRACE_SECONDS = 3  # for the server to finish once the client has
_STOPPING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def serve(server: Server, tools: ProxiedTools, validate: bool) -> None:
    """Returns when the client leaves or the server ends well. Raises if the server fails."""
    for number in _STOPPING:
        signal.signal(number, _stop)
    _Session(server, tools, validate).run()


def _stop(number: int, frame: object) -> None:
    raise SystemExit(128 + number)


def _write(descriptor: int, data: bytes | bytearray) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


class _Output:
    """Holds what the client has yet to read, so that a slow client loses nothing at the end."""

    def __init__(self, descriptor: int, on_broken: Callable[[], None]) -> None:
        self._descriptor, self._on_broken = descriptor, on_broken
        self._unread, self._changed = bytearray(), Condition()
        self._is_closed = False
        self._writer = Thread(target=self._run, daemon=True)
        self._writer.start()

    def write(self, line: bytes) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or len(self._unread) < limits.FILE_BYTES)
            if not self._is_closed:
                self._unread += line
                self._changed.notify_all()

    def close(self) -> None:
        """Returns once the client has read it all, or has gone."""
        self._refuse_more()
        while self._writer.is_alive():
            self._writer.join(1)  # Windows cannot interrupt an endless wait

    def _refuse_more(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _run(self) -> None:
        try:
            while data := self._take():
                _write(self._descriptor, data)
        except OSError:
            self._refuse_more()
            self._on_broken()

    def _take(self) -> bytearray:
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or self._unread)
            data, self._unread = self._unread, bytearray()
            self._changed.notify_all()
            return data


class _Session:
    def __init__(self, server: Server, tools: ProxiedTools, validate: bool) -> None:
        self._server = server
        self._endings: SimpleQueue[Exception | None] = SimpleQueue()
        # Streams of our own, since Python cannot shut down while a thread holds sys.stdin.
        self._input = os.fdopen(os.dup(0), "rb", BUFFER_BYTES)
        self._output = _Output(os.dup(1), lambda: self._endings.put(None))
        self._relay = Relay(tools, self._output.write, self._to_server, validate, bool(server.url))
        from_server = partial(self._guarded, self._relay.from_server)
        self._connection = connect(server, from_server, self._server_ended, self._log)

    def run(self) -> None:
        try:
            Thread(target=self._guarded, args=[self._read_client], daemon=True).start()
            while True:
                with suppress(Empty):  # Windows cannot interrupt an endless wait
                    failure = self._endings.get(timeout=1)
                    break
        finally:
            self._connection.close(0)
        self._output.close()
        if failure:
            raise failure

    def _guarded(self, work: Callable[..., None], *arguments: Any) -> None:
        """A fault on a thread has to end the session, or the client would wait for ever."""
        try:
            work(*arguments)
        except Exception as error:
            self._endings.put(error)

    def _read_client(self) -> None:
        with self._input:
            for line in self._input:
                self._relay.from_client(line if line.endswith(b"\n") else line + b"\n")
        self._relay.holds_nothing.wait(_GRACE_SECONDS)
        self._connection.close(_GRACE_SECONDS)
        self._endings.put(None)

    def _to_server(self, line: bytes) -> None:
        self._connection.send(line)

    def _log(self, line: str) -> None:
        with suppress(OSError):
            _write(2, redact_log(line).encode())

    def _server_ended(self, reason: str | None) -> None:
        self._endings.put(InputError(reason, file=self._server.name) if reason else None)
