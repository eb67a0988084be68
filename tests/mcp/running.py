"""Starts the test servers."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

from tests.support import ROOT

SDK_SERVER = [sys.executable, str(ROOT / "tests/mcp/mcp_server.py")]
PLAIN_SERVER = [sys.executable, str(ROOT / "tests/mcp/plain_server.py")]
PROXY = [sys.executable, "-m", "schemalint", "proxy"]
KEY = "Authorization: Bearer open-sesame"


def environment():
    return os.environ | {"PYTHONPATH": str(ROOT)}


def mcp_tool(name, schema=None, **fields):
    schema = {"type": "object", "properties": {}} if schema is None else schema
    return {"name": name, "description": "Acts.", "inputSchema": schema, **fields}


@contextmanager
def web_server():
    """The SDK server's address, and its process."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = subprocess.Popen(
            [*SDK_SERVER, str(listener.fileno())], pass_fds=[listener.fileno()]
        )
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        with mock.patch.dict(os.environ, no_proxy="127.0.0.1"):
            yield address, process
    finally:
        process.kill()
        process.wait()
