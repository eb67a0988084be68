"""One tool that needs a rename and a map, and ways to put a gateway before a provider."""

import http.client
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from typing import NamedTuple

from tests.clients.provider import reply_to
from tests.support import INTEGER, ROOT, STRING, obj

TARGET = "openai-strict"
NAME, SENT_NAME = "issues.label", "issues_label"
SCHEMA = obj(["labels"], labels={"type": "object", "additionalProperties": INTEGER}, note=STRING)
ARGUMENTS = {"labels": {"bug": 2}}
SENT_ARGUMENTS = {"labels": [{"key": "bug", "value": 2}], "note": None}
UNRESTORABLE = {"labels": [{"key": "bug", "value": 2}, {"key": "bug", "value": 3}], "note": None}

HELLO = [{"role": "user", "content": "Hi"}]
FUNCTION = {"name": NAME, "description": "Labels.", "parameters": SCHEMA}
CHAT = {"model": "m", "messages": HELLO, "tools": [{"type": "function", "function": FUNCTION}]}
CHAT_PATH = "/v1/chat/completions"


def calling(*turns):
    """A model that calls the first tool with each of these arguments in turn, then the last."""
    left = list(turns or [SENT_ARGUMENTS])

    def answer(seen):
        if seen.has_result:
            return reply_to(seen)
        return reply_to(seen, seen.tools[0].name, left.pop(0) if left[1:] else left[0])

    return answer


def records(caplog):
    return [(r.kind, r.tool, r.cause) for r in caplog.records if r.name == "schemalint"]


class Running(NamedTuple):
    url: str
    process: subprocess.Popen
    log: list  # of lines, so far


@contextmanager
def gateway(upstream, *options, **variables):
    command = [sys.executable, "-m", "schemalint", "gateway", "--upstream", upstream, "--port", "0"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
    with subprocess.Popen(
        [*command, *options], env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        log = []
        reader = threading.Thread(target=lambda: [log.append(line) for line in process.stderr])
        try:
            first = process.stderr.readline()
            reader.start()
            assert "listening" in first, first
            yield Running(re.search(r"http://\S+", first)[0], process, log)
        finally:
            process.kill()
            reader.join()


@contextmanager
def gateway_url(options, upstream):
    """For the harness of real clients."""
    with gateway(upstream, *options) as running:
        yield running.url


def connect(url):
    return http.client.HTTPConnection(url.removeprefix("http://"), timeout=30)


def start(url, path=CHAT_PATH, body=CHAT, method="POST", headers=()):
    """Sends exactly these headers, and gives the connection."""
    content = json.dumps(body).encode() if type(body) is dict else body
    connection, names = connect(url), [name.lower() for name, _ in headers]
    connection.putrequest(method, path, skip_host="host" in names, skip_accept_encoding=True)
    for name, value in headers:
        connection.putheader(name, value)
    if content is not None and "content-length" not in names:
        connection.putheader("content-length", len(content))
    connection.endheaders(content)
    return connection


class Answered(NamedTuple):
    status: int
    headers: list
    content: bytes

    @property
    def body(self):
        return json.loads(self.content)


def ask(*arguments, **options):
    connection = start(*arguments, **options)
    try:
        response = connection.getresponse()
        headers = [(name.lower(), value) for name, value in response.getheaders()]
        return Answered(response.status, headers, response.read())
    finally:
        connection.close()
