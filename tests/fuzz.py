"""Fuzzes our own parsers: pip install atheris; python -m tests.fuzz TARGET -max_total_time=120

test_fuzz.py runs the same checks on seeded input, and on what fuzzing has found.
"""

import json
import random
import sys
from contextlib import suppress

from tests.wire.replies import APIS, streamed

SCHEMA = {"type": "object", "properties": {"q": {"type": "string"}, "n": {"type": "integer"}}}
CALLS = [("c1", "find", {"q": "maps"}), ("c2", "find", {"n": 1})]
JUNK = [None, True, 0, -1, 1.5, "", "x", [], {}, [None], [{}], {"a": []}]


def _every_span_holds_its_value(document, pointer, value):
    from schemalint.jsondata import escape

    members = (
        value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    )
    for key, item in members:
        span = document.span(below := f"{pointer}/{escape(str(key))}")
        assert 0 <= span.key_start <= len(document.text)
        if not document.name.endswith("yaml"):
            assert json.loads(document.text[span.start : span.end]) == item
        _every_span_holds_its_value(document, below, item)


def positions(data):
    from schemalint.errors import InputError
    from schemalint.files.document import decode
    from schemalint.files.parsing import parse_text

    for name in ("a.json", "a.jsonl", "a.yaml"):
        try:
            document = parse_text(decode(data, name), name)
        except InputError:
            continue
        _every_span_holds_its_value(document, "", document.value)


def repair(data):
    import schemalint

    call = schemalint.validate(SCHEMA, data)
    assert (
        schemalint.validate(SCHEMA, call.arguments, repair=False).ok if call.ok else call.feedback
    )
    call.feedback.encode()


def streams(data):
    """Damages a good stream in the ways that `data` spells out."""
    import schemalint

    choices = iter(data)
    api = list(APIS)[next(choices, 0) % len(APIS)]
    events = json.loads(json.dumps(streamed(api, CALLS)))
    for choice in choices:
        holder = events
        while holder:
            keys = list(holder) if type(holder) is dict else range(len(holder))
            key = keys[next(choices, 0) % len(keys)]
            if (
                type(holder[key]) in (dict, list)
                and holder[key]
                and (holder is events or next(choices, 0) % 4)
            ):
                holder = holder[key]
                continue
            if choice % 3 == 0 or holder is events:
                del holder[key]
            else:
                holder[key] = json.loads(json.dumps(JUNK[choice % len(JUNK)]))
            break
    toolset = schemalint.Toolset({"name": "find", "parameters": SCHEMA}, APIS[api], api=api)
    stream = toolset.stream()
    with suppress(schemalint.InputError):
        for event in events:
            stream.feed(event)
        assert all(call.ok or call.feedback for call in stream.calls())
        json.dumps(toolset.run(stream.reply(), lambda call: "done"))


def seeded_bytes(seed):
    rng = random.Random(seed)
    return rng.randbytes(rng.randint(2, 30))


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["schemalint"]):
        pass
    target = {"positions": positions, "repair": repair, "streams": streams}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, target)
    atheris.Fuzz()
