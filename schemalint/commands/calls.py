"""One run of `schemalint validate`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from schemalint import jsondata
from schemalint.arguments.call import Call
from schemalint.errors import UsageError
from schemalint.jsondata import section
from schemalint.sources.files import STDIN
from schemalint.sources.logs import records
from schemalint.targets import get_target
from schemalint.text import unknown
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.loop import Loop
from schemalint.toolset.options import Options
from schemalint.toolset.stream import MALFORMED
from schemalint.wire import WIRES
from schemalint.wire.base import RawCall
from schemalint.wire.tools import Request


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
    options = Options(get_target(target or "mcp"), model=model, as_written=target is None)
    catalogue = Catalogue(request, options)
    if tool is not None and tool not in catalogue.by_name:
        raise UsageError(unknown("tool", tool, catalogue.by_name))
    return _checked(Loop(catalogue), path, tool)


def _checked(loop: Loop, path: str, tool: str | None) -> Iterator[Checked]:
    name = STDIN if path == "-" else path
    for line, text in records(path, may_be_log=tool is None):
        if tool is not None:
            yield Checked(name, line, loop.validate(tool, text.strip()))
            continue
        try:
            calls = _calls_in(jsondata.parse(text.encode()))
        except (ValueError, *MALFORMED) as error:
            yield Checked(name, line, None, str(error))
            continue
        for raw in calls:
            yield Checked(name, line, loop.check_call(raw))


def _calls_in(record: Any) -> list[RawCall]:
    """The calls in a reply of any API, in a record of one call, or in a list of either."""
    if type(record) is list:
        return [call for item in record for call in _calls_in(item)]
    fields = section(record, "function") or section(record)
    name = fields.get("name", fields.get("tool"))
    key = next((key for key in ("arguments", "input", "args") if key in fields), None)
    if type(name) is str and key:
        return [RawCall(record.get("call_id") or record.get("id"), name, fields[key])]
    for reply in (section(record), section(record, "response")):
        if wire := next((wire for wire in WIRES.values() if wire.is_reply(reply)), None):
            return wire.calls(reply)
    raise ValueError(
        'expected a reply, or a "name" and "arguments"; for bare arguments, use --tool'
    )
