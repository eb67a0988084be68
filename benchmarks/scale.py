"""Times each job at its usual size and at ten times that: python benchmarks/scale.py [FOLDER]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from inputs import NOTE, arguments_for, chunks, functions, load_tools
from openai.types.chat import ChatCompletion

import schemalint

STRICT = ["-t", "openai-strict", "-t", "anthropic-strict"]
TOOLS = [
    tool
    for tool in load_tools(sys.argv[1] if sys.argv[1:] else None)
    if "type" in tool["input_schema"]
]
SOUND = [tool for tool in TOOLS if schemalint.Toolset(tool, "mcp", on_error="skip").tools]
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


def command(*arguments):
    return measure(sys.executable, "-m", "schemalint", *arguments)


def measure(*arguments):
    measured = [sys.executable, "-c", MEASURE, *arguments]
    seconds, megabytes, status = subprocess.check_output(measured).split()
    assert status in (b"0", b"1"), arguments
    return float(seconds), float(megabytes)


def files(times, suffix="json"):
    for tool in TOOLS:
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
            tool for tool in SOUND if "$" not in json.dumps(tool["input_schema"].get("properties"))
        ]
        while size < times * 500_000:
            properties[f"p{len(properties)}"] = member = plain[len(properties) % len(plain)][
                "input_schema"
            ]
            size += len(json.dumps(member))
        Path("big.json").write_text(json.dumps({"type": "object", "properties": properties}))
        return command(*arguments, "big.json")

    return job


def convert(times):
    tools = [tool | {"name": f"{tool['name']}_{n}"} for n in range(times) for tool in SOUND]
    Path("tools.json").write_text(json.dumps(tools))
    return command("convert", "tools.json", "-t", "anthropic-strict")


def log(valid):
    def job(times):
        Path("tools.json").write_text(json.dumps(tools := SOUND[:100]))
        values = [
            arguments_for(tool["input_schema"]) if valid else {"nothing": 1} for tool in tools
        ]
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
        start = time.perf_counter()
        work()
        return time.perf_counter() - start, None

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


def long_life(times):
    Path("tools.json").write_text(json.dumps(SOUND))
    return measure(sys.executable, "-c", LONG_LIFE, str(10_000 * times))


JOBS = {
    f"check, {len(TOOLS):,} files, JSON output": check(*STRICT, "--format", "json"),
    "  text output": check(*STRICT),
    "  SARIF output": check(*STRICT, "--format", "sarif"),
    "  YAML files": check(*STRICT, suffix="yaml"),
    "  every target": check("-t", "all"),
    "  --fix": check("--fix"),
    "check, a 0.5 MB schema": big_schema("check", *STRICT),
    "convert, a 0.5 MB schema": big_schema("convert", "-t", "openai-strict"),
    f"convert, {len(SOUND):,} tools": convert,
    "validate, a log of 100,000 valid calls": log(valid=True),
    "validate, a log of 100,000 invalid calls": log(valid=False),
    "explain an error, among those files": explain,
    "a stream of 10,000 events": stream,
    "read and run an SDK's reply of 1,000 calls": read_and_run,
    "a toolset of 100 new functions": new_functions,
    "an Output's answer of 10,000 rows": answer,
    "10,000 tool lists and model names": long_life,
}

print(f"{'job':44}{'usual':>9}{'ten times':>12}{'peak':>10}")
for title, job in JOBS.items():
    results = []
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            results.append(job(times))
            os.chdir(os.sep)
    (usual, _), (large, peak) = results
    print(
        f"{title:44}{usual:7.2f} s{large:10.2f} s" + (f"{peak:7.0f} MB" if peak else ""), flush=True
    )
