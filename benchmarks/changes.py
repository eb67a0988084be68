"""Times `diff`: python benchmarks/changes.py PAIRS FOLDER [--peer PYTHON]

PAIRS is JSON Lines, each with the schemas "old" and "new". FOLDER holds MCP tool lists. PYTHON has
jsoncompat, which needs Python 3.12. Times are processor time, and the best of several runs.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5


def best(work, items):
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        for item in items:
            work(*item)
        times.append(time.process_time() - start)
    return min(times)


def ours(pairs):
    import schemalint

    tools = [[[{"name": "t", "inputSchema": schema}] for schema in pair] for pair in pairs]
    return best(schemalint.diff, tools)


def closed(value):
    """As jsoncompat has to be given it, to refuse unknown keys. This is not timed."""
    if type(value) is list:
        return list(map(closed, value))
    if type(value) is not dict:
        return value
    node = {key: closed(item) for key, item in value.items() if key != "$schema"}
    is_object = node.get("type") == "object" and node.get("properties")
    return {"additionalProperties": False} | node if is_object else node


def theirs(pairs):
    """Its verdict alone, with no example and no message."""
    import jsoncompat

    def compare(old, new):
        try:
            return jsoncompat.check_compat(json.dumps(old), json.dumps(new), "deserializer")
        except ValueError:
            return None

    return best(compare, [closed(pair) for pair in pairs])


def release(tool, rng):
    """A tool with one of the changes that releases make. Of six, one breaks callers."""
    schema = tool.get("inputSchema")
    if type(schema) is not dict or type(properties := schema.get("properties")) is not dict:
        return
    kind, name = rng.randrange(6), next(iter(properties), None)
    if kind == 0 and name:
        schema["required"] = list(properties)
        properties[f"{name}_id"] = properties.pop(name)
    elif kind < 3 and name and type(properties[name]) is dict:
        properties[name]["description"] = "Reworded."
    else:
        properties["added"] = {"type": "string"}


def two_versions(folder, share):
    """Seconds for the command, start-up included, where this share of the tools has changed."""
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as new:
        for path in sorted(Path(folder).glob("*.json")):
            listed = json.loads(path.read_text(encoding="utf-8"))
            for tool in listed["tools"] if type(listed) is dict else listed:
                if rng.random() < share:
                    release(tool, rng)
            Path(new, path.name).write_text(json.dumps(listed, indent=2))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "schemalint", "diff", folder, new, "--format", "concise"]
        summary = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1]
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, summary


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("pairs")
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    rows = map(json.loads, Path(options.pairs).read_text(encoding="utf-8").splitlines())
    pairs = [[row["old"], row["new"]] for row in rows]
    if options.as_peer:
        print(theirs(pairs))
        return
    print(f"{len(pairs)} pairs, schemalint: {1000 * (own := ours(pairs)):.0f} ms")
    if options.peer:
        peer = float(subprocess.check_output([options.peer, __file__, options.pairs, "--as-peer"]))
        print(f"{len(pairs)} pairs, jsoncompat: {1000 * peer:.0f} ms; ratio {own / peer:.2f}")
    for share in (0, 0.1, 1) if options.folder else ():
        seconds, summary = two_versions(options.folder, share)
        print(f"{share:.0%} of the tools changed: {seconds:.2f} s. {summary}")


if __name__ == "__main__":
    main()
