"""`schemalint.lint`, and what it remembers between calls."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from schemalint import cache, jsondata
from schemalint.cache import Cache
from schemalint.errors import NotToolsError
from schemalint.jsondata import Json
from schemalint.linting.conversation import Message, history_keys
from schemalint.linting.engine import Linter, ToolResult, weight
from schemalint.linting.findings import Finding
from schemalint.python.objects import ToolInput, read_objects
from schemalint.targets import TargetName, get_targets
from schemalint.wire.apis import HISTORY_KEYS, ApiName
from schemalint.wire.bodies import late_tools
from schemalint.wire.tools import Request

_linter = lru_cache(maxsize=256)(Linter)
_inputs: Cache[tuple[Finding, ...]] = cache.shared("findings")
_tools: Cache[ToolResult] = cache.shared("tool results")
_heads: Cache[tuple[Request, list[Finding]]] = cache.shared("request heads")
_messages: Cache[Message] = cache.shared("messages")
_PARSED = 6  # a parsed value takes about this many times the memory of its JSON


def lint(
    tools: Any,
    target: TargetName | Iterable[TargetName] | None = None,
    *,
    api: ApiName | None = None,
    model: str | None = None,
) -> list[Finding]:
    """Finds what each target will refuse or handle poorly in some tools or a request.

    Args:
        tools: One tool, a list of them or a request body, in any provider's format. A bare schema,
            a `pathlib.Path`, SDK objects and Python functions are taken too.
        target: A target's name such as "openai-strict", the path of a target file, or a list of
            those. With none, each tool is checked for the provider whose format it is in.
        api: The API that the tools are sent to, such as "openai-responses".
        model: The model's id, for the rules that depend on it.

    Returns:
        The findings. A project's ignores and baseline are not applied.

    Raises:
        InputError: `tools` holds no tools, or cannot be read.
        UsageError: The target or the API is unknown.
    """
    linter = _linter(() if target is None else get_targets(target), api, model, "", _tools)
    if type(tools) is dict and not HISTORY_KEYS.isdisjoint(tools) and (keys := history_keys(tools)):
        # With only its first message, it may not be recognised as a request. Then read it whole.
        with suppress(NotToolsError):
            return _lint_turn(tools, keys, linter)
    return _lint_input(tools, linter)


def _lint_input(tools: Any, linter: Linter) -> list[Finding]:
    given = ToolInput(tools)
    if given.key is None:
        return _lint_paths(tools, linter)
    if (found := _inputs.get(key := (given.key, linter))) is None:
        found = tuple(linter.lint(given.read()))
        _inputs.put(key, found, given.size + weight(found))
    return list(found)


def _lint_turn(body: Json, keys: list[str], linter: Linter) -> list[Finding]:
    """Lints a request whose history grows from call to call, and reads only what is new."""
    # The head stays the same on each turn. It keeps the first message, which may show the API.
    head = ToolInput(body | {key: body[key][:1] for key in keys})
    if head.key is None:
        return _lint_input(body, linter)
    if (known := _heads.get((head.key, linter))) is None:
        request = head.read()
        known = request, linter.lint_tools(request)
        _heads.put((head.key, linter), known, _PARSED * head.size + weight(known[1]))
    request, of_tools = known
    if request.body is None:
        return _lint_input(body, linter)
    history = {key: list(map(_message, body[key])) for key in keys}
    whole = request.body | {key: [message.value for message in history[key]] for key in keys}
    request = replace(request, body=whole, late_tools=late_tools(whole))
    if request.late_tools:
        of_tools = linter.lint_tools(request)
    return of_tools + linter.lint_whole(request, history)


def _message(value: Any) -> Message:
    key = jsondata.content_key(value)
    if (message := _messages.get(key)) is None:
        message = Message(jsondata.copy(value))
        _messages.put(key, message, 2 * len(key) + 1500)  # an estimate of its memory
    return message


def _lint_paths(tools: Any, linter: Linter) -> list[Finding]:
    from schemalint.files.checking import lint_paths

    items = tools if isinstance(tools, list | tuple) else [tools]
    paths = [item for item in items if isinstance(item, os.PathLike)]
    others = [item for item in items if not isinstance(item, os.PathLike)]
    return lint_paths(paths, linter) + (linter.lint(read_objects(others)) if others else [])
