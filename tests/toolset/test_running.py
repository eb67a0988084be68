"""Calls run in order, and each gets the result of its own moment, whatever its handler raises."""

import asyncio
import json

import pytest

from schemalint import File, ToolError, Toolset
from tests.support import STRING, obj, tool
from tests.wire.replies import whole

STEP = tool(obj(name=STRING), "step")
TOOLSET = Toolset(STEP, "anthropic")
CALLS = [("c1", "step", {"name": "write"}), ("c2", "step", {"name": "deploy"})]
REPLY = whole("anthropic-messages", CALLS)


def as_async(handler):
    async def awaited(name):
        return handler(name)

    return awaited


def arun(handler, **options):
    running = TOOLSET.arun(REPLY, {"step": handler}, **options)
    return asyncio.run(asyncio.wait_for(running, 20))


WAYS = {
    "run": lambda handler: TOOLSET.run(REPLY, {"step": handler}),
    "thread": arun,
    "async": lambda handler: arun(as_async(handler)),
    "decorated": lambda handler: arun(lambda name: as_async(handler)(name)),
    "concurrent": lambda handler: arun(as_async(handler), concurrent=True),
}
every_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


def results(messages):
    return [(block["content"], "is_error" in block) for block in messages[-1]["content"]]


def keeping_a_log():
    def step(name):
        state["done"].append(name)
        return state

    state = {"done": []}
    return step


LOGS = [('{"done":["write"]}', False), ('{"done":["write","deploy"]}', False)]


@every_way
def test_a_result_is_the_value_as_it_was_returned(way):
    assert results(way(keeping_a_log())) == LOGS


def test_results_takes_each_output_as_it_comes():
    step = keeping_a_log()
    pairs = ((call, step(**call.arguments)) for call in TOOLSET.calls(REPLY))
    assert results(TOOLSET.results(pairs)) == LOGS


def test_an_mcp_result_shares_nothing_with_its_handler():
    toolset, step = Toolset(STEP, "mcp"), keeping_a_log()
    call = toolset.validate("step", {"name": "write"})
    pairs = ((call, {"content": [], "structuredContent": step(name)}) for name in "ab")
    first, second = map(json.dumps, toolset.results(pairs))
    assert '{"done": ["a"]}' in first and '{"done": ["a", "b"]}' in second


@every_way
def test_a_file_is_the_buffer_as_it_was_returned(way):
    def step(name):
        buffer[:] = name.encode()
        return File(buffer, "text/csv")

    buffer = bytearray()
    first, second = results(way(step))
    assert "write" in str(first) and "deploy" in str(second)


@every_way
@pytest.mark.parametrize(
    "error", [StopIteration, StopAsyncIteration, asyncio.CancelledError, TimeoutError, MemoryError]
)
def test_any_exception_gives_an_error_result(way, error, caplog):
    def step(name):
        if name == "write":
            raise error("private")
        return name

    failure = "The tool failed because of an internal error."
    assert results(way(step)) == [(failure, True), ("deploy", False)]
    assert "the handler of 'step' failed" in caplog.text


@every_way
def test_a_generator_that_fails_gives_an_error_result(way):
    def step(name):
        yield name
        if name == "write":
            raise ToolError("The disk is full.")

    assert results(way(step)) == [("The disk is full.", True), ('["deploy"]', False)]


def test_keys_that_would_become_one_are_sent_as_pairs():
    messages = TOOLSET.run(REPLY, {"step": lambda name: {1: "a", "1": {2: "b"}}})
    assert results(messages)[0] == ('[[1,"a"],["1",{"2":"b"}]]', False)


@every_way
def test_a_result_that_cannot_be_serialised_says_that_the_tool_ran(way):
    class Unprintable:
        def __str__(self):
            raise StopIteration

    told = ("The tool ran, but its result cannot be shown.", False)
    assert results(way(lambda name: Unprintable())) == [told, told]


@pytest.mark.parametrize("way", ["run", "thread", "async"])
@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit])
def test_the_end_of_the_program_is_no_result(way, error):
    def step(name):
        started.append(name)
        raise error

    started = []
    with pytest.raises(error):
        WAYS[way](step)
    assert started == ["write"]


@pytest.mark.parametrize("is_swallowed", [False, True])
@pytest.mark.parametrize("concurrent", [False, True])
def test_cancelling_arun_reaches_its_caller(concurrent, is_swallowed, caplog):
    async def step(name):
        started.append(name)
        is_running.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            if not is_swallowed:
                raise

    async def go():
        task = asyncio.create_task(TOOLSET.arun(REPLY, {"step": step}, concurrent=concurrent))
        await is_running.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    started, is_running = [], asyncio.Event()
    asyncio.run(go())
    assert started == (["write", "deploy"] if concurrent else ["write"]) and not caplog.text


@pytest.mark.parametrize(
    ("options", "order"), [({}, ["write", "deploy"]), ({"concurrent": True}, ["deploy", "write"])]
)
def test_a_call_starts_when_the_one_before_has_ended(options, order):
    async def step(name):
        for _ in range(50 if name == "write" else 0):
            await asyncio.sleep(0)
        ended.append(name)
        return name

    ended = []
    assert results(arun(step, **options)) == [("write", False), ("deploy", False)]
    assert ended == order
