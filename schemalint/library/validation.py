"""`schemalint.validate`."""

from typing import Any, Literal

from schemalint import cache
from schemalint.arguments.binding import Parser
from schemalint.arguments.call import Call
from schemalint.arguments.checker import Checker
from schemalint.cache import Cache
from schemalint.downgrade.convert import Original
from schemalint.errors import ConversionError, InputError, UsageError
from schemalint.python.objects import ToolInput
from schemalint.wire.requests import is_tool
from schemalint.wire.tools import Declaration

_checkers: Cache[Checker] = cache.shared("bare checkers")


def validate(
    tool: Any,
    arguments: Any,
    repair: bool = True,
    formats: bool = True,
    *,
    extra: Literal["forbid", "allow"] | None = None,
) -> Call:
    """Checks arguments against one tool or bare schema, with no target and no downgrade.

    Args:
        tool: One tool in any provider's format, a bare schema, a `pathlib.Path`, or a Python
            function or type.
        arguments: What the model sent. A `str` or `bytes` is JSON text.
        repair: Whether to mend slips that can be read in only one way, such as a code fence.
        formats: Whether to check known formats, such as "date-time".
        extra: What to do with a key that the schema does not declare. By default it is refused for
            a Python tool, which would lose it, and allowed for a schema that does not forbid it.

    Returns:
        A `Call`. Invalid arguments give one whose `ok` is false, and never an exception.

    Raises:
        InputError: `tool` is not one tool.
        ConversionError: Its schema is not valid.
    """
    given = ToolInput(tool)
    parser = _parser_of(given) if given.parts else None
    checkers, key = cache.kept_by(parser, _checkers), (given.key, formats, extra)
    if (checker := checkers.get(key)) is None:
        if extra not in ("forbid", "allow", None):
            raise UsageError('extra is "forbid" or "allow"')
        checker = _checker_for(_sole_tool(tool, given), parser, extra, formats)
        if given.key is not None:
            checkers.put(key, checker, given.size)
    return checker.check(arguments, repair)


def _parser_of(given: ToolInput) -> Parser | None:
    parsers = (part.binding.parser for part in given.parts if part.binding)
    return next(filter(None, parsers), None)


def _sole_tool(value: Any, given: ToolInput) -> Declaration:
    if type(value) is bool or (isinstance(value, dict) and not given.parts and not is_tool(value)):
        title = value.get("title") if isinstance(value, dict) else None
        name = title if type(title) is str else "tool"
        return Declaration(name, None, given.plain(), named=False)
    tools = given.read().tools
    if len(tools) != 1:
        raise InputError(f"expected one tool, but found {len(tools)}; use a Toolset for several")
    return tools[0]


def _checker_for(
    tool: Declaration, parser: Parser | None, extra: str | None, formats: bool
) -> Checker:
    forbid = extra == "forbid" if extra else parser is not None
    try:
        return Checker(tool, Original(tool), forbid=forbid, formats=formats, parser=parser)
    except ConversionError as error:
        raise ConversionError(error.reason, str(tool.name), error.pointer) from None
