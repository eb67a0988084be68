"""Joins the client on our standard streams to the server, until either ends."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any

from schemalint.commands.proxy.relay import Relay
from schemalint.commands.proxy.tools import ProxiedTools
from schemalint.errors import InputError
from schemalint.sources.servers.connection import BUFFER_BYTES, connect
from schemalint.sources.servers.server import Server

_GRACE_SECONDS = 3  # for the server to finish once the client has
_STOPPING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def serve(server: Server, tools: ProxiedTools) -> None:
    """Returns when the client leaves or the server ends well. Raises if the server fails."""
    for number in _STOPPING:
        signal.signal(number, _stop)
    _Session(server, tools).run()


def _stop(number: int, frame: object) -> None:
    raise SystemExit(128 + number)


def _write(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


class _Session:
    def __init__(self, server: Server, tools: ProxiedTools) -> None:
        self._server = server
        self._endings: SimpleQueue[Exception | None] = SimpleQueue()
        self._writing = Lock()
        # Streams of our own, since Python cannot shut down while a thread holds sys.stdin.
        self._input = os.fdopen(os.dup(0), "rb", BUFFER_BYTES)
        self._output = os.dup(1)
        self._relay = Relay(tools, self._to_client, lambda line: self._connection.send(line))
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

    def _to_client(self, line: bytes) -> None:
        with self._writing:
            try:
                _write(self._output, line)
            except OSError:  # the client has gone
                self._endings.put(None)

    def _log(self, line: str) -> None:
        with suppress(OSError):
            _write(2, self._server.redact(line).encode())

    def _server_ended(self, reason: str | None) -> None:
        self._endings.put(InputError(reason, file=self._server.name) if reason else None)
