"""A quick server with no SDK. It lists one tool a page, from the JSON files that it is given.

It writes its arguments, folder and environment to the file that $SEEN names, and answers a call
with the call's parameters.
"""

import json
import os
import sys
from pathlib import Path

files = [Path(word) for word in sys.argv[1:] if os.path.isfile(word)]
tools = [tool for file in files for tool in json.loads(file.read_text())]
if seen := os.environ.get("SEEN"):
    Path(seen).write_text(json.dumps({"args": sys.argv[1:], "cwd": os.getcwd(), **os.environ}))
print("Starting with", dict(os.environ), file=sys.stderr)


def answer(method, params):
    if method == "initialize":
        about = {"name": "plain", "version": "1"}
        capabilities = {"tools": {}} if files else {}
        return {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": about}
    if method == "tools/list" and files:
        page = len(params["cursor"]) + 1 if "cursor" in params else 0  # the first cursor is ""
        more = {"nextCursor": "." * page} if tools[page + 1 :] else {}
        return {"tools": tools[page : page + 1]} | more
    if method == "tools/call":
        return {"content": [{"type": "text", "text": json.dumps(params)}]}
    return None


for request in map(json.loads, sys.stdin):
    if request.get("method") == "server/discover" and "ON_DISCOVERY" in os.environ:
        if os.environ["ON_DISCOVERY"] == "crash":
            sys.exit(1)
    elif "id" in request:
        result = answer(request["method"], request.get("params") or {})
        error = {"error": {"code": -32601, "message": "Method not found"}}
        body = {"result": result} if result else error
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | body), flush=True)
