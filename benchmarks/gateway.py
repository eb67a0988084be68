"""What the gateway adds to a request, beside LiteLLM's proxy: python benchmarks/gateway.py

It needs Linux and `pip install ".[gateway]"`. Install `litellm[proxy]` in another environment, and
give its program with --litellm. One client calls the same mock provider directly and through each
proxy, in turns, so that they all meet the same load.
"""

import argparse
import asyncio
import http.client
import json
import os
import re
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from inputs import conversation, load_tools

ROUNDS, WARM_UP, STREAMS = 100, 10, 200
TURNS = 10  # of the long conversation, which has one more call in each
PATH, KEY = "/v1/chat/completions", f"sk-{secrets.token_hex(32)}"  # LiteLLM starts only with a key
HEADERS = {"content-type": "application/json", "authorization": f"Bearer {KEY}"}
# Under openai-strict this tool needs a rename and a map, so every reply has to be restored.
LABELS = {"type": "object", "additionalProperties": {"type": "integer"}}
SCHEMA = {"type": "object", "properties": {"labels": LABELS}, "required": ["labels"]}
LABEL = {"type": "function", "function": {"name": "issues.label", "parameters": SCHEMA}}
HELLO = [{"role": "user", "content": "Hi"}]


async def provider(scope, receive, send):
    """Calls LABEL. A stream first has 50 words, which take four seconds."""
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body")
    function = {"name": "issues_label", "arguments": '{"labels":[{"key":"bug","value":2}]}'}
    calls = {"tool_calls": [{"index": 0, "id": "c", "type": "function", "function": function}]}
    is_streamed = b'"stream"' in body

    async def say(reason=None, more=is_streamed, **part):
        kind = "chat.completion.chunk" if is_streamed else "chat.completion"
        choice = {"index": 0, "finish_reason": reason, **part}
        text = json.dumps({"id": "r", "object": kind, "model": "m", "choices": [choice]})
        content = (f"data: {text}\n\n" if is_streamed else text).encode()
        await send({"type": "http.response.body", "body": content, "more_body": more})

    headers = [(b"content-type", b"text/event-stream" if is_streamed else b"application/json")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    if not is_streamed:
        return await say("tool_calls", message={"role": "assistant", **calls})
    for _ in range(50):
        await say(delta={"content": "word "})
        await asyncio.sleep(0.08)
    await say("tool_calls", delta=calls)
    return await send({"type": "http.response.body", "body": b"data: [DONE]\n\n"})


class Client:
    def __init__(self, port, expects=b"issues"):
        self.connection, self.expects = http.client.HTTPConnection("127.0.0.1", port), expects

    def ask(self, body):
        """The milliseconds from the request to the end of its reply."""
        start = time.perf_counter()
        self.connection.request("POST", PATH, body, HEADERS)
        response = self.connection.getresponse()
        reply = response.read()
        elapsed = (time.perf_counter() - start) * 1000
        assert response.status == 200 and self.expects in reply, reply
        return elapsed


def encoded(request, **fields):
    return json.dumps(
        request | {"model": "m", "tools": [LABEL, *request["tools"]]} | fields
    ).encode()


def started(stack, command_for, **variables):
    """The port and the process of a server that is ready."""
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command_for(str(port)), env=os.environ | variables, **quiet)
    stack.enter_context(process)
    stack.callback(process.kill)
    while process.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return port, process
        time.sleep(0.1)
    raise SystemExit(f"{process.args[0]} did not start")


def litellm(stack, program, upstream):
    route = {"model": "openai/m", "api_base": f"{upstream}/v1", "api_key": "x"}
    config = Path(stack.enter_context(tempfile.TemporaryDirectory()), "config.yaml")
    config.write_text(json.dumps({"model_list": [{"model_name": "m", "litellm_params": route}]}))
    command = [program, "--config", config, "--host", "127.0.0.1", "--telemetry", "False", "--port"]
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOG": "ERROR"}
    return started(stack, lambda port: [*command, port], LITELLM_MASTER_KEY=KEY, **offline)


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 // 10**6


def added_time(case, bodies, clients):
    rounds = [[client.ask(body) for client in clients] for body in bodies]
    direct, *proxied = map(statistics.median, zip(*rounds[WARM_UP:], strict=True))
    ours, *theirs = (each - direct for each in proxied)
    shares = "".join(f" {each:.1f} | {ours / each:.0%} |" for each in theirs)
    print(f"| {case} | {direct:.1f} | {ours:.1f} |{shares}")


def beside(work, client, body):
    """How long small requests take while `work` runs."""
    thread, times = threading.Thread(target=work), []
    thread.start()
    while thread.is_alive():
        times.append(client.ask(body))
        time.sleep(0.01)
    return f"median {statistics.median(times):.0f} ms, longest {max(times):.0f} ms"


def under_load(port, process, small):
    def streams():
        with ThreadPoolExecutor(STREAMS) as pool:
            body = encoded(small, stream=True)
            times = list(
                pool.map(lambda _: Client(port, b"issues.label").ask(body), range(STREAMS))
            )
        print(
            f"{STREAMS} streams of 4 s at once: the last took {max(times) / 1000:.1f} s, ", end=""
        )
        print(f"and the gateway at most {peak_megabytes(process)} MB")

    def huge():
        branches = [{"properties": {f"p{n}": LABELS}} for n in range(3000)]
        function = {"name": "huge", "parameters": {"type": "object", "allOf": branches}}
        body = encoded(small | {"tools": [{"type": "function", "function": function}]})
        print(f"An allOf of 3,000 maps took {Client(port).ask(body) / 1000:.1f} s")

    for work in (streams, huge):
        print("  A small request meanwhile:", beside(work, Client(port), encoded(small)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--litellm", metavar="PROGRAM")
    parser.add_argument("--tools", metavar="FOLDER", help="real tools, in place of generated ones")
    options = parser.parse_args()
    turns = list(conversation(load_tools(options.tools)[:113], TURNS))
    small = {"messages": HELLO, "tools": turns[0]["tools"][:4]}
    with ExitStack() as stack:
        server = [sys.executable, "-m", "uvicorn", "gateway:provider", "--lifespan", "off"]
        server += ["--app-dir", Path(__file__).parent, "--timeout-keep-alive", "600", "--port"]
        direct, _ = started(stack, lambda port: [*server, port])
        url = f"http://127.0.0.1:{direct}"
        ours = [sys.executable, "-m", "schemalint", "gateway", "-t", "openai-strict"]
        port, process = started(stack, lambda port: [*ours, "--upstream", url, "--port", port])
        others = [litellm(stack, options.litellm, url)] if options.litellm else []
        clients = [Client(direct), Client(port, b"issues.label"), *(Client(p) for p, _ in others)]

        print("Median milliseconds: direct, then what each proxy adds, and our share of LiteLLM's")
        print("| Request | Direct | schemalint | LiteLLM | Share |")
        added_time("5 tools", [encoded(small)] * (WARM_UP + ROUNDS), clients)
        long = list(map(encoded, turns)) * ((WARM_UP + ROUNDS) // TURNS)
        added_time("114 tools, 200 messages", long, clients)
        for _, other in others:
            print(f"LiteLLM has taken at most {peak_megabytes(other)} MB")
        under_load(port, process, small)


if __name__ == "__main__":
    main()
