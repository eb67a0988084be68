"""The whole loop against llama.cpp, through the SDKs. Its model writes at random."""

from contextlib import closing
from typing import Annotated, Literal

import pytest
from anthropic import Anthropic
from openai import OpenAI
from pydantic import BaseModel, Field

import schemalint


class Seat(BaseModel):
    row: Annotated[int, Field(ge=1, le=40)]
    letter: Literal["A", "B"]


def book(flight: Annotated[str, Field(pattern=r"^[A-Z]{2}\d{3}$")], seat: Seat | None = None):
    """Books a flight."""
    return f"booked {flight}"


def tip(cents: Annotated[int, Field(ge=0, le=99, multiple_of=2)]):
    """No grammar keeps this even."""
    return "thanks"


def chat(url, **request):
    with OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0) as client:
        yield client.chat.completions.create(tool_choice="required", **request)


def responses(url, messages, max_tokens, **request):
    with OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0) as client:
        yield client.responses.create(
            input=messages, max_output_tokens=max_tokens, tool_choice="required", **request
        )


def messages(url, **request):
    with Anthropic(base_url=url, api_key="none", max_retries=0) as client:
        yield client.messages.create(tool_choice={"type": "any"}, **request)


APIS = {"openai-chat": chat, "openai-responses": responses, "anthropic-messages": messages}


def turns(server, api, toolset, stream, limits):
    """Each request holds the results of the one before, so the SDK raises if they are refused."""
    history = [{"role": "user", "content": "Hi"}]
    for seed, limit in enumerate(limits):
        request = {"model": "tiny", "messages": history, "tools": toolset.tools, "stream": stream}
        request["extra_body"] = {"seed": seed, "parallel_tool_calls": False}
        with closing(APIS[api](server.url, max_tokens=limit, **request)) as replies:
            if stream:
                collector = toolset.stream()
                for event in next(replies):
                    collector.feed(event)
                turn = collector.read()
            else:
                turn = toolset.read(next(replies))
        history += toolset.run(turn)
        yield turn


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_each_call_is_valid_or_gets_feedback(llama_cpp, api, stream):
    toolset = schemalint.Toolset([book, tip], "llama-cpp", api=api)
    calls = [c for turn in turns(llama_cpp, api, toolset, stream, [150] * 12) for c in turn.calls]
    assert len(calls) >= 12 and {call.name for call in calls} == {"book", "tip"}
    feedback = [call.feedback for call in calls if not call.ok]
    assert any("multiple of 2" in text for text in feedback) and len(feedback) < len(calls)
    assert all("multiple of 2" in text or "length limit" in text for text in feedback), feedback


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_a_call_that_is_cut_off_is_not_run(llama_cpp, api, stream):
    toolset = schemalint.Toolset([book], "llama-cpp", api=api)
    *cut, last = turns(llama_cpp, api, toolset, stream, [3, 20, 34, 38, 44, 400])
    calls = [call for turn in cut for call in turn.calls]
    assert calls and all(not call.ok and call.feedback for call in calls)
    assert last.calls[0].ok
