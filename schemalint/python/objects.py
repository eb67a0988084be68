"""Tools as Python values: plain data, SDK objects, tools in code, paths and namespaces."""

import os
from collections.abc import Callable, Hashable
from typing import Any

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.errors import InputError, LimitError, NotToolsError, UsageError
from schemalint.python.framework_results import plain_output
from schemalint.python.readers import is_data, read_python
from schemalint.python.tool import ADVICE, label
from schemalint.wire.requests import read_request
from schemalint.wire.tools import Declaration, Definition, Request, combine

_LISTS = (list, tuple)


class Namespace:
    """Tools whose names are sent with a prefix, so that several servers can be combined.

    `Namespace("github", tools)` sends the tool `search` as `github__search`. Its calls come back
    with `name` "search" and `namespace` "github", and its handler's key is "github.search".

    Args:
        name: The prefix.
        tools: Anything that a `Toolset` takes, other namespaces included.
    """

    def __init__(self, name: str, tools: Any) -> None:
        if not isinstance(name, str) or not name:
            raise UsageError("a namespace needs a name")
        self.name, self.tools = name, tools

    def __repr__(self) -> str:
        return f"Namespace({self.name!r}, {self.tools!r})"


class Tool:
    """One tool of any kind, or a schema, with a name, description or handler of your choice.

    Args:
        source: A function, a type, a framework's tool, a tool's JSON or a bare schema.
        name: In place of the source's own. A lambda needs one.
        description: In place of the source's own.
        handler: What `Toolset.run` calls for this tool, with the arguments as keywords.
    """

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


class InputPart(msgspec.Struct, frozen=True):
    """A piece of an input that is not all JSON, with what a Tool or a Namespace round it says."""

    path: str  # within the input
    source: object  # a Definition, a path, or JSON that holds any number of tools
    namespace: str | None = None
    name: str | None = None
    description: str | None = None
    binding: Binding | None = None

    def definition(self) -> Definition | None:
        """The tool, if a Python reader has defined it and so nothing is left to read."""
        if not isinstance(own := self.source, Definition):
            return None
        return replace(
            own,
            name=self.name or own.name,
            description=own.description if self.description is None else self.description,
            namespace=self.namespace,
            python=self.binding.traits if self.binding else None,
        )

    def key(self) -> tuple[Hashable, int]:
        """What it reads as, with none of the user's objects, and about how large that is."""
        content: Definition | bytes
        if isinstance(self.source, Definition):
            content, size = self.source, len(self.source.schema_json)
        else:
            size = len(content := jsondata.content_key(self.source, _dump_nested))
        traits = self.binding.traits if self.binding else None
        return (self.path, content, self.namespace, self.name, self.description, traits), size

    def read(self) -> Request:
        if definition := self.definition():
            return Request([definition.declaration(self.path)])
        if isinstance(self.source, os.PathLike):
            from schemalint.files.reading import Reader, read_all

            sources = read_all([self.source], Reader())
            request = combine(request for source in sources for request in source.requests)
        else:
            request = _read_json(self.source)
        if self.binding and (self.name or request.tools):  # a framework may hold a built-in tool
            _require_one(len(request.tools))
        request.tools = list(map(self._as_given, request.tools))
        return request

    def _as_given(self, tool: Declaration) -> Declaration:
        if self.namespace:
            namespace = ".".join(filter(None, (self.namespace, tool.namespace)))
            tool = replace(tool, namespace=namespace, group=None)
        if self.name:
            tool = replace(tool, name=self.name, named=True)
        if self.description is not None:
            tool = replace(tool, description=self.description)
        if self.binding:
            tool = replace(tool, python=self.binding.traits)
        if tool.file is None:
            path, schema_path = self.path + tool.path, self.path + tool.schema_path
            tool = replace(tool, path=path, schema_path=schema_path)
        return tool


class ToolInput:
    """Whatever a caller passed as tools. It holds the caller's objects, so no cache may hold it.

    Inputs with equal keys read as equal tools. The key is None if files have to be read.
    """

    def __init__(self, tools: Any) -> None:
        self.parts: list[InputPart] = []  # none if it is all JSON
        self.key: Hashable | None
        # The input, if it is all JSON. Otherwise the request round the parts, if there is one.
        self._json = tools
        try:
            if _is_plain(tools):
                content = jsondata.content_key(tools, _dump_nested)
                self.key, self.size = content, len(content)
            else:
                self._take_apart(tools)
        except RecursionError:
            raise LimitError(jsondata.TOO_DEEP) from None

    def _take_apart(self, tools: Any) -> None:
        if isinstance(tools, dict):
            self._json = {**tools, "tools": []}
            self._add(tools["tools"], "/tools", None, None)
        else:
            self._json = []
            self._add(tools, "", None, None)
        if any(isinstance(part.source, os.PathLike) for part in self.parts):
            self.key, self.size = None, 0
            return
        around, keys = jsondata.content_key(self._json, _dump_nested), [p.key() for p in self.parts]
        self.key = (around, *(key for key, _ in keys))
        self.size = len(around) + sum(size for _, size in keys)

    def item_keys(self) -> list[bytes] | None:
        """The key of each item, if the input is a list that is all JSON."""
        is_list = isinstance(self._json, _LISTS)
        return jsondata.item_keys(self.key) if is_list and type(self.key) is bytes else None

    def plain(self) -> Any:
        """A copy in plain JSON types, of an input that has no parts."""
        return jsondata.copy(self._json, jsondata.encode(self._json, _dump_nested))

    def around(self) -> Request:
        """The request body that holds the parts, without its tools. Empty if there is none."""
        return _read_json(self._json) if self._json else Request()

    def read(self) -> Request:
        """The tools as one request that shares nothing with the caller's objects."""
        if not self.parts:
            return _read_json(self._json)
        requests = [part.read() for part in self.parts]
        if not self._json:
            return requests[0] if len(requests) == 1 else combine(requests)
        body, listed = self.around(), combine(requests)
        body.tools, body.built_ins = listed.tools, listed.built_ins
        return body

    def _add(self, value: Any, path: str, namespace: str | None, wrapper: Tool | None) -> None:
        if isinstance(value, Tool):
            self._add_wrapped(value, path, namespace, wrapper)
        elif isinstance(value, Namespace):
            self._add(value.tools, path, ".".join(filter(None, (namespace, value.name))), wrapper)
        elif isinstance(value, os.PathLike) or _is_plain(value):
            self._add_part(InputPart(path, value, namespace), wrapper)
        elif isinstance(value, _LISTS):
            for index, item in enumerate(value):
                self._add(item, f"{path}/{index}", namespace, wrapper)
        elif isinstance(value, dict):
            self._add(value["tools"], f"{path}/tools", namespace, wrapper)
        else:
            self._add_python(value, path, namespace, wrapper)

    def _add_python(
        self, value: Any, path: str, namespace: str | None, wrapper: Tool | None
    ) -> None:
        found = read_python(value)
        for index, tool in enumerate(found):
            if not (tool.is_named or (wrapper and wrapper.name)):
                raise InputError(f'{label(value)} has no name; pass Tool(it, name="...")')
            own_path = path if len(found) == 1 else f"{path}/{index}"
            part = InputPart(own_path, tool.definition, namespace, binding=tool.binding)
            self._add_part(part, wrapper)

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

    def _add_part(self, part: InputPart, wrapper: Tool | None) -> None:
        if wrapper:
            binding = part.binding or Binding()
            if wrapper.handler is not None:
                handler = OwnHandler(wrapper.handler, read_output=plain_output)
                binding = replace(binding, handler=handler)
            name, description = wrapper.name, wrapper.description
            part = replace(part, name=name, description=description, binding=binding)
        self.parts.append(part)


def read_objects(tools: Any) -> Request:
    """Any tools as one request that shares nothing with the caller's objects."""
    return ToolInput(tools).read()


def _is_plain(value: Any) -> bool:
    """Whether it is all data. The encoder cannot be asked, since it takes any dataclass as JSON."""
    if isinstance(value, dict):
        value = value.get("tools")
        if not isinstance(value, _LISTS):
            return True
    if not isinstance(value, _LISTS):
        return is_data(type(value))
    kinds = set(map(type, value))
    if list in kinds or tuple in kinds:
        return all(map(_is_plain, value))
    return kinds == {dict} or all(map(is_data, kinds))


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


def _read_json(value: Any) -> Request:
    encoded = jsondata.encode(value, _dump_nested)
    copied, size = jsondata.copy(value, encoded), len(encoded)
    if type(copied) is str:
        raise InputError("expected tools, but found text; parse it, or pass a pathlib.Path")
    try:
        request = read_request(copied)
    except NotToolsError as error:
        raise NotToolsError(f"{error.reason}; {ADVICE}", path=error.path) from None
    request.tools = [replace(tool, size=size) for tool in request.tools]
    return request
