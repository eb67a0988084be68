"""`schemalint.validate`."""

from typing import Any, Literal

from schemalint import jsondata
from schemalint.arguments.call import Call
from schemalint.arguments.checker import Checker
from schemalint.cache import Cache
from schemalint.downgrade.convert import Original
from schemalint.errors import ConversionError, InputError, UsageError
from schemalint.python.objects import fingerprint, read_objects, reads_files
from schemalint.wire.requests import is_tool
from schemalint.wire.tools import Declaration

_checkers: Cache[Checker] = Cache()


def validate(
    tool: Any,
    arguments: Any,
    repair: bool = True,
    formats: bool = True,
    *,
    extra: Literal["forbid", "allow"] | None = None,
) -> Call:
    """Checks arguments against one tool or bare schema, with no target and no downgrade.

    A `str` or `bytes` is JSON text. By default an unknown key is refused for a Python tool, which
    would lose it, and allowed for a JSON schema unless that forbids it.
    """
    content = fingerprint(tool)
    if (checker := _checkers.get((content, formats, extra))) is None:
        if extra not in ("forbid", "allow", None):
            raise UsageError('extra is "forbid" or "allow"')
        checker = _checker_for(_sole_tool(tool, content), extra, formats)
        if not reads_files(content[1]):
            _checkers.put((content, formats, extra), checker, len(content[0]))
    return checker.check(arguments, repair)


def _sole_tool(value: Any, content: tuple[bytes, tuple[Any, ...]]) -> Declaration:
    if type(value) is bool or (isinstance(value, dict) and not content[1] and not is_tool(value)):
        title = value.get("title") if isinstance(value, dict) else None
        return Declaration(
            title if type(title) is str else "tool", None, jsondata.copy(value), named=False
        )
    tools = read_objects(value, content).tools
    if len(tools) != 1:
        raise InputError(f"expected one tool, but found {len(tools)}; use a Toolset for several")
    return tools[0]


def _checker_for(tool: Declaration, extra: str | None, formats: bool) -> Checker:
    forbid = extra == "forbid" if extra else bool(tool.binding and tool.binding.parser)
    try:
        return Checker(tool, Original(tool), forbid=forbid, formats=formats)
    except ConversionError as error:
        raise ConversionError(error.reason, str(tool.name), error.pointer) from None
