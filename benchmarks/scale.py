"""Times each job at its usual size and at ten times that: python benchmarks/scale.py [FOLDER]

FOLDER holds tool files. Without one, tools are generated. `--only` takes the names of jobs, and of
the axes along which a schema can grow; "jobs" and "axes" stand for all of those.
"""

import argparse
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import count, cycle
from pathlib import Path

import httpx2
import yaml
from axes import AXES
from inputs import NOTE, arguments_for, chunks, conversation, functions, load_tools
from openai.types.chat import ChatCompletion

import schemalint
from schemalint.gateway.exchange import RoundTrip
from schemalint.gateway.transport import send

STRICT = ["-t", "openai-strict", "-t", "anthropic-strict"]
# One of each family: strict, strict with budgets, lenient, OpenAPI, and a local grammar.
FAMILIES = ["openai-strict", "anthropic-strict", "anthropic", "gemini-openapi", "llama-cpp"]
STEPS = ["lint", "convert", "encode", "valid", "invalid"]
# Memory is read in a small process, since a child starts with its parent's peak.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(time.perf_counter() - start, peak, done.returncode)
"""


# A process that lives long: no two lists are alike, and each has a tool that was never seen.
LONG_LIFE = """
import json, random, sys, schemalint
tools, rng = json.load(open("tools.json")), random.Random(0)
for number in range(int(sys.argv[1])):
    listed = rng.sample(tools, 3)
    listed[0] = listed[0] | {"name": f"new_{number}"}
    schemalint.lint(listed, "openai-strict", model=f"model-{number % 2000}")
    toolset = schemalint.Toolset(listed, "openai-strict", model=f"model-{number % 2000}")
    toolset.validate(listed[0]["name"], "{}")
"""


@cache
def all_tools():
    return [tool for tool in load_tools(OPTIONS.folder) if "type" in tool["inputSchema"]]


@cache
def sound_tools():
    return [tool for tool in all_tools() if schemalint.Toolset(tool, "mcp", on_error="skip").tools]


def command(*arguments):
    return measure(sys.executable, "-m", "schemalint", *arguments)


def measure(*arguments):
    measured = [sys.executable, "-c", MEASURE, *arguments]
    seconds, megabytes, status = subprocess.check_output(measured).split()
    assert status in (b"0", b"1"), arguments
    return float(seconds), float(megabytes)


def files(times, suffix="json"):
    for tool in all_tools():
        text = (
            json.dumps(tool, indent=2)
            if suffix == "json"
            else yaml.dump(tool, Dumper=yaml.CSafeDumper)
        )
        for copy in range(times):
            Path(str(copy)).mkdir(exist_ok=True)
            Path(str(copy), f"{tool['name']}.{suffix}").write_text(text, encoding="utf-8")


def check(*options, suffix="json"):
    def job(times):
        files(times, suffix)
        return command("check", *options)

    return job


def big_schema(*arguments):
    def job(times):
        properties, size = {}, 0
        plain = [
            tool
            for tool in sound_tools()
            if "$" not in json.dumps(tool["inputSchema"].get("properties"))
        ]
        while size < times * 500_000:
            properties[f"p{len(properties)}"] = member = plain[len(properties) % len(plain)][
                "inputSchema"
            ]
            size += len(json.dumps(member))
        Path("big.json").write_text(json.dumps({"type": "object", "properties": properties}))
        return command(*arguments, "big.json")

    return job


def convert(times):
    tools = [tool | {"name": f"{tool['name']}_{n}"} for n in range(times) for tool in sound_tools()]
    Path("tools.json").write_text(json.dumps(tools))
    return command("convert", "tools.json", "-t", "anthropic-strict")


def one_file(*arguments, usual):
    """A command on one file with `usual` tools, each of which has a mistake that can be fixed."""

    def job(times):
        listed = zip(range(usual * times), cycle(sound_tools()))
        tools = [with_mistake(tool) | {"name": f"tool_{number}"} for number, tool in listed]
        Path("tools.json").write_text(json.dumps(tools, indent=2))
        return command(*arguments, "tools.json")

    return job


def with_mistake(tool):
    schema = tool["inputSchema"]
    properties = schema.get("properties", {}) | {"remark": {"type": "str"}}
    return tool | {"inputSchema": schema | {"properties": properties}}


def wide_schema(*arguments):
    """A command on one tool, of whose many properties every other has a mistake."""

    def job(times):
        types = zip(range(500 * times), cycle(["str", "string"]))
        properties = {f"name_{number}": {"type": name} for number, name in types}
        tool = {"name": "wide", "inputSchema": {"type": "object", "properties": properties}}
        Path("tool.json").write_text(json.dumps(tool, indent=2))
        return command(*arguments, "tool.json")

    return job


def compat(*options):
    def job(times):
        Path("tools.json").write_text(json.dumps(sound_tools()[: 330 * times]))
        return command("compat", "tools.json", *options)

    return job


def diff(times):
    """Every tool gains a parameter, and one in ten has to be given it."""
    old, new = sound_tools()[: 330 * times], []
    for number, tool in enumerate(old):
        schema = tool["inputSchema"]
        added = {"properties": schema.get("properties", {}) | {"remark": {"type": "string"}}}
        if number % 10 == 0:
            added["required"] = [*schema.get("required", ()), "remark"]
        new.append(tool | {"inputSchema": schema | added})
    Path("old.json").write_text(json.dumps(old))
    Path("new.json").write_text(json.dumps(new))
    return command("diff", "old.json", "new.json")


def log(valid):
    def job(times):
        Path("tools.json").write_text(json.dumps(tools := sound_tools()[:100]))
        values = [arguments_for(tool["inputSchema"]) if valid else {"nothing": 1} for tool in tools]
        calls = [
            {"name": tool["name"], "arguments": json.dumps(v)}
            for tool, v in zip(tools, values, strict=True)
        ]
        Path("log.jsonl").write_text(
            "".join(f"{json.dumps(call)}\n" for call in calls) * 1000 * times
        )
        return command("validate", "tools.json", "log.jsonl")

    return job


def explain(times):
    files(times)
    return command("explain", "tools.3.custom.input_schema: JSON schema is invalid", ".")


def in_process(prepare):
    """A job whose `prepare(times)` returns the work to time."""

    def job(times):
        prepare(0.01)()  # loads the code and the rules
        work = prepare(times)
        start = time.process_time()
        work()
        return time.process_time() - start, None

    return job


@in_process
def stream(times):
    events = chunks(int(10_000 * times))

    def work():
        collector = schemalint.Toolset(NOTE, "openai").stream()
        for event in events:
            collector.feed(event)
        assert collector.calls()[0].ok

    return work


@in_process
def read_and_run(times):
    function = {"name": "note", "arguments": json.dumps({"text": "word " * 50})}
    calls = [
        {"id": f"c{n}", "type": "function", "function": function} for n in range(int(1000 * times))
    ]
    message = {"role": "assistant", "tool_calls": calls}
    reply = ChatCompletion.construct(choices=[{"message": message, "finish_reason": "tool_calls"}])
    toolset = schemalint.Toolset(NOTE, "openai")
    return lambda: toolset.run(toolset.read(reply), {"note": lambda text: {"saved": len(text)}})


@in_process
def new_functions(times):
    made = functions(int(100 * times))
    return lambda: schemalint.Toolset(made, "anthropic").tools


@in_process
def answer(times):
    row = {"type": "object", "properties": {"id": {"type": "integer"}, "tag": {"type": "string"}}}
    schema = {"type": "array", "items": row}
    rows = [{"id": n, "tag": None} for n in range(int(10_000 * times))]
    reply = {
        "choices": [{"message": {"content": json.dumps({"value": rows})}, "finish_reason": "stop"}]
    }

    def work():
        assert schemalint.Output(schema, "openai-strict").parse(reply).ok

    return work


def round_trip(body, reply, kind="application/json"):
    """What `wrap` and the gateway do with a request and its reply. Nothing is sent."""
    trip = RoundTrip("openai-strict", observe=False)
    request = httpx2.Request("POST", "http://127.0.0.1/v1/chat/completions", json=body)

    def provider(request):
        headers = {"content-type": kind}
        return httpx2.Response(200, headers=headers, content=iter(reply), request=request)

    def work():
        response = send(trip, request, provider)
        assert response.is_success and response.read()

    return work


def reply_with(calls):
    message = {"role": "assistant", "content": "Done.", "tool_calls": calls}
    reply = {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}
    return [json.dumps(reply).encode()]


NOTE_REQUEST = {"model": "m", "messages": [], "tools": [{"type": "function", "function": NOTE}]}


@in_process
def wrap_request(times):
    *_, last = conversation(sound_tools()[:114], int(400 * times))
    last["messages"] = last["messages"][: int(800 * times) + 1]
    return round_trip(last, reply_with([]))


@in_process
def wrap_reply(times):
    function = {"name": "note", "arguments": '{"text": null}'}
    count = int(1000 * times)
    calls = [{"id": f"c{n}", "type": "function", "function": function} for n in range(count)]
    return round_trip(NOTE_REQUEST, reply_with(calls))


@in_process
def wrap_stream(times):
    frames = [f"data: {json.dumps(event)}\n\n".encode() for event in chunks(int(10_000 * times))]
    return round_trip(NOTE_REQUEST | {"stream": True}, frames, "text/event-stream")


def long_life(times):
    Path("tools.json").write_text(json.dumps(sound_tools()))
    return measure(sys.executable, "-c", LONG_LIFE, str(10_000 * times))


JOBS = {  # by name: what it does at its usual size, and the job
    "check": ("a file for each tool, JSON output", check(*STRICT, "--format", "json")),
    "check-text": ("the same, text output", check(*STRICT)),
    "check-sarif": ("the same, SARIF output", check(*STRICT, "--format", "sarif")),
    "check-yaml": ("the same, YAML files", check(*STRICT, suffix="yaml")),
    "check-all": ("the same, every target", check("-t", "all")),
    "fix": ("the same, with --fix", check("--fix")),
    "fix-diff": ("--diff, one file of 500 tools", one_file("check", "--diff", usual=500)),
    "fix-diff-wide": ("--diff, a tool of 500 properties", wide_schema("check", "--diff")),
    "check-schema": ("a 0.5 MB schema", big_schema("check", *STRICT)),
    "convert-schema": ("a 0.5 MB schema", big_schema("convert", "-t", "openai-strict")),
    "convert": ("all the tools", convert),
    "compat": ("330 tools, every target", compat()),
    "compat-html": ("the same, as a page", compat("--format", "html")),
    "diff": ("330 changed tools", diff),
    "validate": ("a log of 100,000 valid calls", log(valid=True)),
    "validate-invalid": ("a log of 100,000 invalid calls", log(valid=False)),
    "explain": ("an error, among a file for each tool", explain),
    "stream": ("10,000 events", stream),
    "read-and-run": ("an SDK's reply of 1,000 calls", read_and_run),
    "wrap-request": ("114 new tools and 800 messages", wrap_request),
    "wrap-reply": ("a reply of 1,000 calls", wrap_reply),
    "wrap-stream": ("a call in 10,000 events", wrap_stream),
    "functions": ("a toolset of 100 new functions", new_functions),
    "output": ("an answer of 10,000 rows", answer),
    "long-life": ("10,000 tool lists and model names", long_life),
}


def show_jobs(names):
    print(f"{'job':56}{'usual':>9}{'ten times':>12}{'peak':>10}")
    for name in names:
        title, job = JOBS[name]
        results = []
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                results.append(job(times))
                os.chdir(os.sep)
        (usual, _), (large, peak) = results
        memory = f"{peak:7.0f} MB" if peak else ""
        print(f"{name:18}{title:38}{usual:7.2f} s{large:10.2f} s{memory}", flush=True)


_numbers = count()  # for tools' names, so that no cache knows the tool


def seconds_by_step(case, target):
    name, seconds = f"tool_{next(_numbers)}", {}
    tool = {"name": name, "parameters": case.schema}

    def timed(step, work, *arguments):
        start = time.process_time()
        result = work(*arguments)
        seconds[step] = time.process_time() - start
        return result

    timed("lint", schemalint.lint, tool, target)
    toolset = timed("convert", schemalint.Toolset, tool, target)
    sent = timed("encode", toolset.encode, name, case.valid)
    assert timed("valid", toolset.validate, name, json.dumps(sent)).ok
    timed("invalid", toolset.validate, name, json.dumps(case.invalid))
    return seconds


def show_axes(names, targets):
    """For each step, the target that takes longest at the larger size."""
    print(f"{'axis, in ms of processor time':30}", *(f"{step:>15}" for step in STEPS))
    gc.disable()  # or a step would pay, by chance, for collecting what others left
    for name in names:
        make, usual = AXES[name]
        small, large = {}, {}
        for target in targets:
            seconds_by_step(make(2), target)  # loads the code and the rules
            small[target] = seconds_by_step(make(usual), target)
            large[target] = seconds_by_step(make(10 * usual), target)
            gc.collect()
        cells = []
        for step in STEPS:
            _, slowest = max((large[target][step], target) for target in targets)
            cells.append(f"{small[slowest][step] * 1e3:.1f} → {large[slowest][step] * 1e3:.0f}")
        print(f"{name:24}{usual:6,}", *(f"{cell:>15}" for cell in cells), flush=True)


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=os.path.abspath)
    names = ["jobs", "axes", *JOBS, *AXES]
    parser.add_argument("--only", nargs="+", choices=names, default=names[:2], metavar="NAME")
    parser.add_argument("--targets", nargs="+", default=FAMILIES, help="for the axes")
    parser.epilog = f"Jobs: {', '.join(JOBS)}. Axes: {', '.join(AXES)}."
    return parser.parse_args()


if __name__ == "__main__":
    OPTIONS = read_options()
    if chosen := [name for name in JOBS if {name, "jobs"} & set(OPTIONS.only)]:
        show_jobs(chosen)
    if chosen := [name for name in AXES if {name, "axes"} & set(OPTIONS.only)]:
        show_axes(chosen, OPTIONS.targets)
