"""The time that a proxy adds to a call, ours and FastMCP's: python benchmarks/proxy.py

It needs `pip install ".[mcp]" fastmcp`. One client that only writes and reads lines calls the same
server directly and through each proxy, in turns, so that they all meet the same load. FastMCP's
proxy runs in its default form, and in its fastest: given a client that is already connected.
"""

import http.client
import json
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack

ROUNDS, WARM_UP = 200, 20
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}
CALLS = {
    "small": {"rows": [{"id": 1, "text": "a"}], "size": 10},
    "500 rows in": {"rows": [{"id": n, "text": "a" * 40} for n in range(500)], "size": 10},
    "1 MB out": {"rows": [], "size": 1_000_000},
}
SERVER = """
import socket, sys, uvicorn
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

class Row(BaseModel):
    id: int
    text: str

server = MCPServer("bench", log_level="CRITICAL")

@server.tool(name="rows.store", structured_output=False)
async def store(rows: list[Row], size: int) -> str:
    return "x" * size

if sys.argv[1:]:
    config = uvicorn.Config(server.streamable_http_app(json_response=True), log_level="critical")
    config.timeout_keep_alive = 600
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    server.run()
"""
FASTMCP = """
import asyncio, os, sys
from contextlib import nullcontext
os.environ.update(FASTMCP_CHECK_FOR_UPDATES="off", FASTMCP_LOG_LEVEL="CRITICAL")
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy

async def main(form, first, *rest):
    server = StdioTransport(first, list(rest)) if rest else first
    async with Client(server) if form == "connected" else nullcontext(server) as backend:
        await create_proxy(backend).run_async(show_banner=False)

asyncio.run(main(*sys.argv[1:]))
"""


class Client:
    def __init__(self, process, tool):
        self.process, self.tool = process, tool
        self.ask("initialize", **HELLO)
        process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        self.ask("tools/list")

    def ask(self, method, **params):
        """The seconds from the request to its answer."""
        line = request(method, params)
        start = time.perf_counter()
        self.process.stdin.write(line)
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        seconds = time.perf_counter() - start
        assert not json.loads(answer)["result"].get("isError"), answer
        return seconds


class HttpClient:
    """The same, straight to a server at a URL."""

    tool = "rows.store"

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.headers = {
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
        }
        self.ask("initialize", **HELLO)

    def ask(self, method, **params):
        line = request(method, params)
        start = time.perf_counter()
        self.connection.request("POST", "/mcp", line, self.headers)
        response = self.connection.getresponse()
        answer = response.read()
        seconds = time.perf_counter() - start
        assert not json.loads(answer)["result"].get("isError"), answer
        self.headers["mcp-session-id"] = response.getheader("mcp-session-id")
        return seconds


def request(method, params):
    message = {"jsonrpc": "2.0", "id": time.time_ns(), "method": method, "params": params}
    return json.dumps(message).encode() + b"\n"


def compare(title, clients):
    for case, arguments in CALLS.items():
        rounds = [
            [each.ask("tools/call", name=each.tool, arguments=arguments) for each in clients]
            for _ in range(WARM_UP + ROUNDS)
        ]
        times = zip(*rounds[WARM_UP:], strict=True)
        direct, *proxied = (statistics.median(each) * 1000 for each in times)
        ours, *theirs = (each - direct for each in proxied)
        shares = " | ".join(f"{each:.1f} ({ours / each:.0%})" for each in theirs)
        print(f"| {title} | {case} | {direct:.1f} | {ours:.2f} | {shares} |")


def main():
    server, fastmcp = ([sys.executable, "-c", code] for code in (SERVER, FASTMCP))
    proxy = [sys.executable, "-m", "schemalint", "proxy", "-t", "anthropic,openai,gemini"]
    with ExitStack() as stack:

        def start(command, tool="rows.store"):
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            return Client(stack.enter_context(process), tool)

        def both_forms(*behind):
            return [start([*fastmcp, form, *behind]) for form in ("default", "connected")]

        print("Median milliseconds: direct, then what each proxy adds, with our share of it")
        print("| Server | Call | Direct | schemalint | FastMCP | FastMCP, connected |")
        ours = start([*proxy, "--", *server], "rows_store")
        compare("command", [start(server), ours, *both_forms(*server)])

        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port, descriptor = listener.getsockname()[1], listener.fileno()
        web = subprocess.Popen([*server, str(descriptor)], pass_fds=[descriptor])
        stack.callback(web.kill)
        url = f"http://127.0.0.1:{port}/mcp"
        ours = start([*proxy, "--mcp-url", url], "rows_store")
        compare("URL", [HttpClient(port), ours, *both_forms(url)])


if __name__ == "__main__":
    main()
