"""Runs the gateway until a signal ends it."""

import asyncio
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn

from schemalint.errors import UsageError
from schemalint.gateway.app import Gateway, is_loopback, upstream_url
from schemalint.gateway.exchange import RoundTrip

# Clients and load balancers keep an idle connection for up to ten minutes. They close it first.
_IDLE_SECONDS = 620


def serve(upstream: str, trip: RoundTrip, host: str, port: int, say: Callable[[str], None]) -> None:
    url = upstream_url(upstream)
    with _listening(host, port) as listener:
        address, port = listener.getsockname()[:2]
        if is_loopback(url.host) and url.port == port and url.host in (address, "localhost"):
            raise UsageError("--upstream is the gateway's own address")
        gateway = Gateway(url, trip, is_local=is_loopback(address))
        server = uvicorn.Server(_config(gateway))
        # uvicorn raises the signal again once the requests have ended, which would fail the run.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        # While a thread converts a huge schema, each step of another request waits this long.
        sys.setswitchinterval(0.0005)
        say(f"listening on http://{f'[{address}]' if ':' in address else address}:{port}")
        if not is_loopback(address):
            say("this is not loopback, so whoever can reach it can reach the upstream")
        asyncio.run(_run(server, gateway, listener))


async def _run(server: uvicorn.Server, gateway: Gateway, listener: socket.socket) -> None:
    async with gateway.transport:
        await server.serve([listener])


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:  # the second is for a name that cannot be encoded
        reason = getattr(error, "strerror", None) or error
        raise UsageError(f"cannot listen on {host}, port {port}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # each event goes out at once
    return listener


def _config(gateway: Gateway) -> uvicorn.Config:
    return uvicorn.Config(
        gateway,
        http="h11",  # httptools loses the body of a request that offers an upgrade to HTTP/2
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="critical",
        access_log=False,  # a query may hold a key
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
    )
