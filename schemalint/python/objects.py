"""Tools as Python values: plain data, SDK objects, tools in code, paths and namespaces."""

import os
from collections.abc import Callable
from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.errors import InputError, LimitError, NotToolsError, UsageError
from schemalint.python import ADVICE, PythonTool, is_data, label, read_python
from schemalint.python.outputs import plain_output
from schemalint.wire.requests import read_request
from schemalint.wire.tools import Request, combine


class Namespace:
    """Tools whose names are sent with a prefix, so that several servers can be combined."""

    def __init__(self, name: str, tools: Any) -> None:
        if not isinstance(name, str) or not name:
            raise UsageError("a namespace needs a name")
        self.name, self.tools = name, tools

    def __repr__(self) -> str:
        return f"Namespace({self.name!r}, {self.tools!r})"


class Tool:
    """One tool of any kind, or a schema, with a name, description or handler of your choice."""

    def __init__(
        self,
        source: Any,
        name: str | None = None,
        description: str | None = None,
        handler: Callable[..., Any] | None = None,
    ) -> None:
        if not (name is None or (isinstance(name, str) and name)):
            raise UsageError("a tool's name has to be a string that is not empty")
        if not (description is None or isinstance(description, str)):
            raise UsageError("a tool's description has to be a string")
        if not (handler is None or callable(handler)):
            raise UsageError("a tool's handler has to be callable")
        self.source, self.name, self.description, self.handler = source, name, description, handler

    def __repr__(self) -> str:
        return f"Tool({self.source!r}, name={self.name!r})"


class InputPiece(msgspec.Struct, frozen=True):
    """A piece of an input that is not all JSON. Equal parts read as equal tools."""

    path: str  # within the input
    source: Any  # JSON as bytes, or a path
    namespace: str | None = None
    name: str | None = None  # as a Tool gives them
    description: str | None = None
    binding: Binding | None = None
    is_body: bool = False  # a request, whose tools are the other parts


# What an input reads as, fit to be a cache's key: its JSON, and its parts unless it is all JSON.
Content = tuple[bytes, tuple[InputPiece, ...]]


class Survey:
    """Takes an input apart. It keeps what no cache may: handlers, and the code itself."""

    def __init__(self) -> None:
        self.parts: list[InputPiece] = []
        self.own: list[OwnHandler] = []
        self.origins: dict[int | None, Any] = {}  # by slot, the code that defines a tool

    def take(self, tools: Any) -> Content:
        try:
            if _is_plain(tools):
                return jsondata.encode(tools, _dump_nested), ()
            if isinstance(tools, dict):
                body = jsondata.encode({**tools, "tools": []}, _dump_nested)
                self.parts.append(InputPiece("", body, is_body=True))
                self._add(tools["tools"], "/tools", None, None)
            else:
                self._add(tools, "", None, None)
        except RecursionError:
            raise LimitError(jsondata.TOO_DEEP) from None
        sources = [part.source for part in self.parts if type(part.source) is bytes]
        return b"".join(sources) or b"[]", tuple(self.parts)

    def _add(self, value: Any, path: str, namespace: str | None, wrapper: Tool | None) -> None:
        if isinstance(value, Tool):
            self._add_wrapped(value, path, namespace, wrapper)
        elif isinstance(value, Namespace):
            self._add(value.tools, path, ".".join(filter(None, (namespace, value.name))), wrapper)
        elif isinstance(value, os.PathLike):
            self._add_part(path, value, namespace, wrapper)
        elif _is_plain(value):
            self._add_part(path, jsondata.encode(value, _dump_nested), namespace, wrapper)
        elif isinstance(value, list | tuple):
            for index, item in enumerate(value):
                self._add(item, f"{path}/{index}", namespace, wrapper)
        elif isinstance(value, dict):
            self._add(value["tools"], f"{path}/tools", namespace, wrapper)
        else:
            found = read_python(value)
            for index, tool in enumerate(found):
                if not (tool.is_named or (wrapper and wrapper.name)):
                    raise InputError(f'{label(value)} has no name; pass Tool(it, name="...")')
                at = path if len(found) == 1 else f"{path}/{index}"
                self.origins[len(self.own)] = tool.origin
                self._add_part(at, tool.entry, namespace, wrapper, tool)

    def _add_wrapped(
        self, tool: Tool, path: str, namespace: str | None, outer: Tool | None
    ) -> None:
        if outer:
            description = tool.description if outer.description is None else outer.description
            handler = tool.handler if outer.handler is None else outer.handler
            tool = Tool(tool.source, outer.name or tool.name, description, handler)
        before = len(self.parts)
        self._add(tool.source, path, namespace, tool)
        _require_one(len(self.parts) - before)

    def _add_part(
        self,
        path: str,
        source: Any,
        namespace: str | None,
        wrapper: Tool | None,
        tool: PythonTool | None = None,
    ) -> None:
        if not (wrapper or tool):
            self.parts.append(InputPiece(path, source, namespace))
            return
        given = tool.binding if tool else Binding()
        binding = Binding(given.parser, given.null_is_omitted, len(self.own))
        if wrapper and wrapper.handler is not None:
            self.own.append(OwnHandler(wrapper.handler, read_output=plain_output))
        else:
            self.own.append(tool.own if tool else OwnHandler())
        name, description = (wrapper.name, wrapper.description) if wrapper else (None, None)
        self.parts.append(InputPiece(path, source, namespace, name, description, binding))


def _is_plain(value: Any) -> bool:
    """Whether it is all data. The encoder cannot be asked, since it takes any dataclass as JSON."""
    if isinstance(value, dict):
        value = value.get("tools")
        if not isinstance(value, list | tuple):
            return True
    if not isinstance(value, list | tuple):
        kind: type = type(value)
        return is_data(kind)
    kinds = set(map(type, value))
    if list in kinds or tuple in kinds:
        return all(map(_is_plain, value))
    return all(map(is_data, kinds))


def _dump_nested(value: Any) -> Any:
    if callable(value) or isinstance(value, Tool | Namespace | os.PathLike):
        raise TypeError(
            f"{label(value)} can stand only alone or in a list of tools; "
            "to give it a name or description, pass Tool(it, name=..., description=...)"
        )
    return jsondata.dump_object(value)


def _require_one(count: int) -> None:
    if count != 1:
        raise InputError(f"Tool takes one tool, but got {count}; for several, use a Namespace")


def survey(tools: Any) -> tuple[Content, tuple[OwnHandler, ...]]:
    """The input's content, and the handlers that its tools bring, by `Binding.slot`."""
    found = Survey()
    return found.take(tools), tuple(found.own)


def fingerprint(tools: Any) -> Content:
    if type(tools) is dict and "tools" not in tools:  # one tool, with nothing to take apart
        return jsondata.encode(tools, _dump_nested), ()
    return Survey().take(tools)


def reads_files(parts: tuple[InputPiece, ...]) -> bool:
    return any(type(part.source) is not bytes for part in parts)


def read_objects(tools: Any, content: Content | None = None) -> Request:
    """The tools as one request that shares nothing with the caller's objects."""
    encoded, parts = content or fingerprint(tools)
    if not parts:
        return _read_json(jsondata.copy(tools, encoded), len(encoded))
    if not parts[0].is_body:
        return _read_part(parts[0]) if len(parts) == 1 else combine(map(_read_part, parts))
    body, listed = _read_part(parts[0]), combine(map(_read_part, parts[1:]))
    body.tools, body.built_ins = listed.tools, listed.built_ins
    return body


def _read_json(value: Any, size: int) -> Request:
    if type(value) is str:
        raise InputError("expected tools, but found text; parse it, or pass a pathlib.Path")
    try:
        request = read_request(value)
    except NotToolsError as error:
        raise NotToolsError(f"{error.reason}; {ADVICE}", path=error.path) from None
    for tool in request.tools:
        tool.size = size
    return request


def _read_part(part: InputPiece) -> Request:
    if type(part.source) is bytes:
        request = _read_json(jsondata.parse(part.source), len(part.source))
    else:
        from schemalint.files.reading import Reader, read_all

        sources = read_all([part.source], Reader())
        request = combine(request for source in sources for request in source.requests)
    if part.binding and (part.name or request.tools):  # a framework may hold a built-in tool
        _require_one(len(request.tools))
    for tool in request.tools:
        if part.namespace:
            tool.namespace = ".".join(filter(None, (part.namespace, tool.namespace)))
            tool.group = None
        if part.name:
            tool.name, tool.named = part.name, True
        if part.description is not None:
            tool.description = part.description
        tool.binding = part.binding
        if tool.file is None:
            tool.path, tool.schema_path = part.path + tool.path, part.path + tool.schema_path
    return request
