"""An MCP server that lists the tools in one JSON file, and adds each call to another as a line."""

import json
import sys
from pathlib import Path

tools, calls = map(Path, sys.argv[1:])


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        return {"result": {"tools": json.loads(tools.read_text())}}
    if method == "tools/call":
        with calls.open("a") as log:
            print(json.dumps([params["name"], params.get("arguments")]), file=log)
        return {"result": {"content": [{"type": "text", "text": "The server ran it."}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        reply = answer(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
