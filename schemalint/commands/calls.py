"""One run of `schemalint validate`."""

from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from schemalint import jsondata
from schemalint.arguments.call import Call
from schemalint.errors import InputError, UsageError
from schemalint.files.folders import Found
from schemalint.files.logs import records
from schemalint.jsondata import Json, section
from schemalint.targets import get_targets
from schemalint.text import unknown
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.options import Options
from schemalint.toolset.reading import read_reply
from schemalint.toolset.turn import check_call, check_named, look_in_text
from schemalint.wire.base import Wire
from schemalint.wire.registry import all_wires
from schemalint.wire.replies import RawCall, is_empty
from schemalint.wire.tools import Request

_CHUNK = "this is a piece of a stream; log the whole reply"


class Checked(NamedTuple):
    """A call, or the reason why a record holds none."""

    file: str
    line: int
    call: Call | None
    unreadable: str | None = None


def check_calls(
    request: Request, path: str, target: str | None, tool: str | None, model: str | None
) -> Iterator[Checked]:
    """With no target, the model is taken to have seen the tools as they are written."""
    options = Options(get_targets([target or "mcp"]), model=model, as_written=target is None)
    catalogue = Catalogue(request, options)
    if tool is not None and tool not in catalogue.by_name:
        raise UsageError(unknown("tool", tool, catalogue.by_name))
    return _checked(catalogue, path, tool)


def _checked(catalogue: Catalogue, path: str, tool: str | None) -> Iterator[Checked]:
    name = Found(path).name
    checker_of = cache(attrgetter("checker"))  # a log may call more tools than the library keeps
    for line, text in records(path, may_be_log=tool is None):
        if tool is not None:
            yield Checked(name, line, check_named(catalogue, tool, text.strip()))
            continue
        try:
            calls = _calls_in(jsondata.parse(text.encode()), catalogue)
        except (ValueError, InputError) as error:
            yield Checked(name, line, None, str(error))
            continue
        for raw in calls:
            if raw.group and (whole_name := f"{raw.group}.{raw.name}") in catalogue.by_name:
                raw.name, raw.group = whole_name, None  # a log may be of another API than the tools
            yield Checked(name, line, check_call(catalogue, raw, checker_of))


def _calls_in(record: Any, catalogue: Catalogue) -> list[RawCall]:
    """The calls in a reply of any API, in a record of one call, or in a list of either."""
    if type(record) is list and record:
        return [call for item in record for call in _calls_in(item, catalogue)]
    if call := _single_call(section(record)):
        return [call]
    for reply in (section(record), section(record, "response")):
        if wire := next((wire for wire in all_wires() if wire.is_reply(reply)), None):
            return _calls_in_reply(wire, reply, catalogue)
    if any(wire.is_event(section(record)) for wire in all_wires()):
        raise ValueError(_CHUNK)
    raise ValueError(
        'expected a reply, or a "name" and "arguments"; for bare arguments, use --tool'
    )


def _calls_in_reply(wire: Wire, reply: Json, catalogue: Catalogue) -> list[RawCall]:
    reading = read_reply(wire, reply)
    look_in_text(catalogue, reading)
    if not reading.calls and reading.ending in ("unknown", "error"):
        raise ValueError(f"no call, and no normal end to the reply ({reading.reason})")
    return [call for call in reading.calls if call.is_the_users]


def _single_call(record: Json) -> RawCall | None:
    fields = section(record, "function") or record
    name = fields.get("name", fields.get("tool"))
    keys = [key for key in ("arguments", "input", "args") if key in fields]
    if type(name) is not str or len(keys) != 1:
        return None
    arguments = fields[keys[0]]
    # Either would pass for a call with no arguments.
    is_unfinished = "index" in record or record.get("status") in ("in_progress", "incomplete")
    if is_unfinished and is_empty(arguments):
        raise ValueError(_CHUNK)
    if (fields.get("parameters") or fields.get("params")) and is_empty(arguments):
        return None
    group = record.get("namespace") or record.get("toolset_name")
    return RawCall(record.get("call_id") or record.get("id"), name, arguments, group=group)
