"""One request with the tool through each SDK and API, whole or streamed, sync or async."""

import asyncio
import inspect
import json
import warnings
from collections.abc import Callable
from typing import NamedTuple

import anthropic
import openai
from google import genai

from tests.gateway.support import CHAT, FUNCTION, HELLO, NAME, SCHEMA

MESSAGES = {"model": "m", "max_tokens": 9, "messages": HELLO}
MESSAGES["tools"] = [{"name": NAME, "input_schema": SCHEMA}]
FLAT = {"model": "m", "input": "Hi", "tools": [{"type": "function", **FUNCTION}]}
DECLARED = {"function_declarations": [{"name": NAME, "parameters_json_schema": SCHEMA}]}
CONTENTS = {"model": "m", "contents": "Hi", "config": {"tools": [DECLARED]}}


def openai_client(url, is_async=False, **options):
    kind = openai.AsyncOpenAI if is_async else openai.OpenAI
    return kind(base_url=f"{url}/v1", api_key="x", **options)


def anthropic_client(url, is_async=False, **options):
    kind = anthropic.AsyncAnthropic if is_async else anthropic.Anthropic
    return kind(base_url=url, api_key="x", **options)


def genai_client(url, is_async=False, **options):
    retries = {"attempts": 2, "initial_delay": 0.01, "jitter": 0.01}
    settings = {"base_url": url, "retry_options": retries} | options
    return genai.Client(api_key="x", vertexai=False, http_options=settings)


def _generate(client, stream):
    models = client.models
    return (models.generate_content_stream if stream else models.generate_content)(**CONTENTS)


def _interact(client, stream):
    with warnings.catch_warnings(action="ignore"):  # that it is experimental
        return client.interactions.create(**FLAT, stream=stream)


class Sdk(NamedTuple):
    client: Callable
    create: Callable  # takes the client, and whether to stream


SDKS = {
    "openai-chat": Sdk(openai_client, lambda c, s: c.chat.completions.create(**CHAT, stream=s)),
    "openai-responses": Sdk(openai_client, lambda c, s: c.responses.create(**FLAT, stream=s)),
    "anthropic-messages": Sdk(
        anthropic_client, lambda c, s: c.messages.create(**MESSAGES, stream=s)
    ),
    "gemini-generate-content": Sdk(genai_client, _generate),
    "gemini-interactions": Sdk(genai_client, _interact),
}


def reply_of(api, client, stream=False, is_async=False):
    """The SDK's reply, or its events."""
    if not is_async:
        reply = SDKS[api].create(client, stream)
        return list(reply) if stream else reply

    async def run():
        async with getattr(client, "aio", client) as own:
            reply = SDKS[api].create(own, stream)
            reply = await reply if inspect.isawaitable(reply) else reply
            return [event async for event in reply] if stream else reply

    return asyncio.run(run())


def call_in(reply):
    """The name and arguments of the one call in a reply or its events, in any API."""
    names, wholes, pieces = set(), [], []

    def search(value):
        for key, item in value.items() if type(value) is dict else enumerate(value):
            if key == "name" and item:
                names.add(item)
            elif (
                key in ("arguments", "args", "input", "partial_json", "delta") and type(item) is str
            ):
                is_whole = "name" in value and item.endswith("}")
                wholes.append(json.loads(item)) if is_whole else pieces.append(item)
            elif key in ("arguments", "args", "input") and item:
                wholes.append(item)
            elif type(item) in (dict, list) and key != "tools":
                search(item)

    parts = reply if type(reply) is list else [reply]
    for part in (part.model_dump(warnings=False) for part in parts):
        if part.get("type") != "response.function_call_arguments.done":
            search(part)
    readings = wholes + ([json.loads("".join(pieces))] if "".join(pieces) else [])
    assert len(names) == 1 and all(each == readings[0] for each in readings), parts
    return names.pop(), readings[0]
