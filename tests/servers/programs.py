"""Starts a real llama.cpp server and a real Ollama on 127.0.0.1, with the model in tiny.gguf."""

import hashlib
import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

HERE = Path(__file__).parent
MODEL = HERE / "tiny.gguf"
HELLO = [{"role": "user", "content": "Hi"}]


def chat_tool(schema, name="act", description="Acts."):
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


def meaningful(value):
    """Tools without what Ollama respells to no effect: empty fields, and a list of one type."""
    if type(value) is not dict:
        return [meaningful(item) for item in value] if type(value) is list else value
    if type(value.get("type")) is list and len(value["type"]) == 1:
        value = value | {"type": value["type"][0]}
    empty = [("required", []), ("description", "")]
    return {key: meaningful(item) for key, item in value.items() if (key, item) not in empty}


def find(program, package):
    path = shutil.which(program)
    if path is None:
        pytest.skip(f"{program} is not on the PATH; conda-forge has it as {package}")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


@contextmanager
def running(command, port, ready, home, **variables):
    """A client of a program that sees none of our environment, and has `home` as its home."""
    log = home / "log"
    environment = {"HOME": str(home), "TMPDIR": str(home), "OMP_NUM_THREADS": "1", **variables}
    # llama.cpp closes a connection after a stream without saying so.
    client = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Connection": "close"},
        timeout=120,
        trust_env=False,
    )
    with log.open("wb") as output, client:
        process = subprocess.Popen(command, cwd=home, env=environment, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 60
            while not _answers(client, ready):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield client
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
            process.wait()


def _answers(client, path):
    try:
        return client.get(path).is_success
    except httpx2.TransportError:
        return False


class LlamaCpp:
    def __init__(self, client):
        self.client, self.url = client, str(client.base_url).rstrip("/")

    def chat(self, tools, **fields):
        body = {"model": "tiny", "messages": HELLO, "tools": tools, "tool_choice": "required"}
        return self.client.post("/v1/chat/completions", json=body | fields)

    def verdict(self, tools):
        """What becomes of Chat tools: "refused", "unconstrained" or "constrained"."""
        response = self.chat(tools, max_tokens=4)
        if not response.is_success:
            return "refused"
        # The model tries to stop at its third token, which only a grammar prevents.
        stopped = response.json()["choices"][0]["finish_reason"] != "length"
        return "unconstrained" if stopped else "constrained"

    def can_write(self, schema, value):
        """Whether a schema's grammar lets the model write this value, with its keys in this order."""
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        # The server runs the start of an answer through the grammar, and fails if it does not fit.
        body = {"prompt": "x", "json_schema": schema, "generation_prompt": text, "n_predict": 1}
        return self.client.post("/completion", json=body).is_success


@contextmanager
def llama_cpp(home, context=8192):
    port = free_port()
    command = [find("llama-server", "llama.cpp"), "-m", MODEL, "--port", str(port)]
    command += ["--chat-template-file", HERE / "template.jinja", "--host", "127.0.0.1"]
    command += f"-t 1 -np 1 -c {context} --cache-ram 0 --offline --no-ui --no-warmup".split()
    with running(command, port, "/health", home) as client:
        yield LlamaCpp(client)


class Ollama:
    def __init__(self, client, proxy):
        self.client, self.url, self.proxy = client, str(client.base_url).rstrip("/"), proxy
        weights = MODEL.read_bytes()
        digest = f"sha256:{hashlib.sha256(weights).hexdigest()}"
        client.post(f"/api/blobs/{digest}", content=weights).raise_for_status()
        model = {
            "model": "tiny",
            "files": {MODEL.name: digest},
            "template": "{{ json .Tools }}{{ range .Messages }}{{ end }}",
            "parameters": {"num_thread": 1, "num_ctx": 2048},
        }
        client.post("/api/create", json=model | {"stream": False}).raise_for_status()

    def shown(self, tools):
        """Chat tools as Ollama gives them to the model, or None if it refuses them."""
        body = {"model": "tiny", "messages": HELLO, "tools": tools, "stream": False}
        response = self.client.post("/api/chat", json=body | {"_debug_render_only": True})
        if response.status_code == 400:
            return None
        return json.loads(response.raise_for_status().json()["_debug_info"]["rendered_template"])


@contextmanager
def ollama(home):
    command, port = [find("ollama", "ollama"), "serve"], free_port()
    # Should it reach for the network all the same, it meets a proxy that never answers.
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        variables = {
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_NO_CLOUD": "1",
            "GOMAXPROCS": "1",
            "HTTP_PROXY": address,
            "HTTPS_PROXY": address,
        }
        with running(command, port, "/api/version", home, **variables) as client:
            yield Ollama(client, proxy)
