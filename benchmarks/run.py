"""Times each job beside its fastest Python peer: python benchmarks/run.py [FOLDER]

FOLDER holds tool files. Without one, tools are generated.
"""

import argparse
import copy
import gc
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import NOTE, arguments_for, chunks, conversation, functions, load_tools

BIN = Path(sys.executable).parent
WARM_UP = 100  # tools that load the code and the rules, and are not timed


def seconds(work, items):
    start = time.perf_counter()
    for item in items:
        try:  # noqa: SIM105 (contextlib.suppress would be timed too)
            work(item)
        except Exception:
            pass  # both sides meet the same few broken schemas
    return time.perf_counter() - start


def first_sight(ours, theirs, tools):
    """Each side sees each tool once, in a fresh process."""
    schemas = [tool["inputSchema"] for tool in tools]
    seconds(ours, tools[:WARM_UP]), seconds(theirs, schemas[:WARM_UP])
    count = len(tools) - WARM_UP
    gc.collect()  # or one side would pay, by chance, for the collection that the imports made due
    return seconds(ours, tools[WARM_UP:]) / count, seconds(theirs, schemas[WARM_UP:]) / count


def lint_new(tools):
    import schemafit

    import schemalint

    return first_sight(
        lambda tool: schemalint.lint(tool, "openai-strict"),
        lambda schema: schemafit.lint(schema, "openai"),
        tools,
    )


def convert_new(tools):
    from pydantic_ai.profiles.openai import _OpenAIJsonSchemaTransformer

    import schemalint

    return first_sight(
        lambda tool: schemalint.Toolset(tool, "openai-strict").tools,
        lambda schema: _OpenAIJsonSchemaTransformer(schema, strict=True).walk(),
        tools,
    )


def repeated(ours, theirs, tools):
    """Requests of ten tools, each sent again and again."""
    requests = [tools[start : start + 10] for start in range(0, min(len(tools), 1000), 10)]
    seconds(ours, requests)
    timed = (seconds(work, requests * 10) for work in (ours, theirs))
    return tuple(total / len(requests) / 10 for total in timed)


def lint_again(tools):
    import schemafit

    import schemalint

    return repeated(
        lambda request: schemalint.lint(request, "openai-strict"),
        lambda request: [schemafit.lint(tool["inputSchema"], "openai") for tool in request],
        tools,
    )


def openai_helper(request):
    from openai.lib._pydantic import _ensure_strict_json_schema

    for tool in request:
        schema = copy.deepcopy(tool["inputSchema"])
        _ensure_strict_json_schema(schema, path=(), root=schema)


def strict_tools(request):
    import schemalint

    return schemalint.Toolset(request, "openai-strict", on_error="skip").tools


def convert_again(tools):
    return repeated(strict_tools, openai_helper, tools)


def convert_subset(tools):
    """Requests of ten known tools, no two with the same ten. Tools with icons are taken first."""
    rng, known = random.Random(0), sorted(tools, key=lambda tool: "icons" not in tool)[:114]
    strict_tools(known), seconds(openai_helper, [known])
    requests = [rng.sample(known, 10) for _ in range(1000)]
    return tuple(seconds(work, requests) / len(requests) for work in (strict_tools, openai_helper))


def each_turn(name):
    def job(tools):
        import schemalint

        work = getattr(schemalint, name)
        sound = [t for t in tools[:200] if schemalint.Toolset(t, "openai", on_error="skip").tools]
        first, *requests = conversation(sound[:114], 30)
        work(first)
        return tuple(seconds(side, requests) / len(requests) for side in (work, json.dumps))

    return job


def new_functions(tools):
    import pydantic_ai

    import schemalint

    def ours(function):
        return schemalint.Toolset([function], "openai").tools

    def theirs(function):
        return pydantic_ai.Tool(function).tool_def

    made = functions(400)
    seconds(ours, made[:WARM_UP]), seconds(theirs, made[:WARM_UP])
    gc.collect()
    return tuple(seconds(work, made[WARM_UP:]) / len(made[WARM_UP:]) for work in (ours, theirs))


def sdk_stream(tools):
    from openai.lib.streaming.chat import ChatCompletionStreamState
    from openai.types.chat import ChatCompletionChunk

    import schemalint

    events = [ChatCompletionChunk.model_validate(chunk) for chunk in chunks(200)]
    toolset = schemalint.Toolset(NOTE, "openai")

    def ours(events):
        stream = toolset.stream()
        for event in events:
            stream.feed(event)
        return stream.read()

    def theirs(events):
        state = ChatCompletionStreamState()
        for event in events:
            state.handle_chunk(event)
        return state.get_final_completion()

    assert ours(events).calls[0].ok and theirs(events).choices
    return tuple(seconds(work, [events] * 10) / 10 / len(events) for work in (ours, theirs))


def validation(tools, target):
    import jsonschema

    import schemalint

    ours, theirs = [], []
    for tool in tools[:1000]:
        try:
            toolset = schemalint.Toolset(tool, target)
            value = arguments_for(tool["inputSchema"])
            ours.append((toolset, tool["name"], json.dumps(toolset.encode(tool["name"], value))))
        except schemalint.SchemalintError:
            continue
        theirs.append((jsonschema.Draft202012Validator(tool["inputSchema"]), json.dumps(value)))
    sides = (
        (lambda call: call[0].validate(call[1], call[2]), ours),
        (lambda call: call[0].validate(json.loads(call[1])), theirs),
    )
    return tuple(min(seconds(work, calls) for _ in range(20)) / len(calls) for work, calls in sides)


IN_PROCESS = {
    "lint(), tools never seen": lint_new,
    "lint(), the same ten tools again": lint_again,
    "Toolset().tools, tools never seen": convert_new,
    "Toolset().tools, the same ten tools again": convert_again,
    "Toolset().tools, a new subset of known tools": convert_subset,
    "Toolset().tools, a function never seen": new_functions,
    "lint(request), each turn": each_turn("lint"),
    "prepare(request), each turn": each_turn("prepare"),
    "a stream of the SDK's events, each": sdk_stream,
    "Toolset.validate, anthropic": lambda tools: validation(tools, "anthropic"),
    "Toolset.validate, openai-strict": lambda tools: validation(tools, "openai-strict"),
}


def process_seconds(command, folder):
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False)
    assert done.returncode in (0, 1), command[:4]
    return time.perf_counter() - start


def check_files(files, folder):
    ours = [BIN / "schemalint", "check", "-t", "openai-strict", "-t", "anthropic-strict"]
    theirs = [BIN / "schemafit", "lint", "--provider", "openai,anthropic"]
    return [process_seconds([*side, "--format", "json", *files], folder) for side in (ours, theirs)]


def show(job, pairs):
    ours, theirs = (min(side) for side in zip(*pairs, strict=True))
    unit, scale = ("ms", 1e3) if theirs > 1e-2 else ("µs", 1e6)
    print(
        f"{job:46}{ours * scale:9.1f} {unit}{theirs * scale:9.1f} {unit}{theirs / ours:8.2f}x",
        flush=True,
    )


def show_command_line(tools, rounds):
    with tempfile.TemporaryDirectory() as folder:
        # A schema that says nothing is no tool file, to either side.
        schemas = [tool["inputSchema"] for tool in tools if "type" in tool["inputSchema"]]
        files = [f"{index}.json" for index in range(len(schemas))]
        for file, schema in zip(files, schemas, strict=True):
            Path(folder, file).write_text(json.dumps(schema, indent=2), encoding="utf-8")
        show(f"check, {len(files):,} files", [check_files(files, folder) for _ in range(rounds)])
        middle = sorted(files, key=lambda file: Path(folder, file).stat().st_size)[len(files) // 2]
        show("check, one file", [check_files([middle], folder) for _ in range(rounds * 10)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--rounds", type=int, default=5, help="the best of this many counts")
    parser.add_argument("--only", help="run only the library's jobs whose title has this text")
    parser.add_argument("--job", choices=IN_PROCESS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    tools = load_tools(options.folder)
    if len(tools) <= WARM_UP:
        parser.error(f"it takes more than {WARM_UP} tools, since that many only warm up")
    if options.job:
        print(json.dumps(IN_PROCESS[options.job](tools)))
        return
    print(f"{'job':46}{'schemalint':>12}{'peer':>12}{'ratio':>9}")
    if not options.only:
        show_command_line(tools, options.rounds)
    for job in IN_PROCESS:
        if (options.only or "") in job:
            command = [sys.executable, __file__, *sys.argv[1:], "--job", job]
            show(job, [json.loads(subprocess.check_output(command)) for _ in range(options.rounds)])


if __name__ == "__main__":
    main()
