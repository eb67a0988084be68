"""Tools as Python values: plain data, SDK objects, Pydantic models, paths and namespaces."""

import os
from functools import lru_cache
from typing import Any

from schemalint import jsondata
from schemalint.arguments.binding import Binding
from schemalint.errors import InputError, UsageError
from schemalint.wire.requests import read_request
from schemalint.wire.tools import Declaration, Request, combine


class Namespace:
    """Tools whose names are sent with a prefix, so that several servers can be combined."""

    def __init__(self, name: str, tools: Any) -> None:
        if not isinstance(name, str) or not name:
            raise UsageError("a namespace needs a name")
        self.name, self.tools = name, tools

    def __repr__(self) -> str:
        return f"Namespace({self.name!r}, {self.tools!r})"


def is_model(value: Any) -> bool:
    return isinstance(value, type) and hasattr(value, "model_json_schema")


def fingerprint(tools: Any) -> tuple[bytes, tuple[Any, ...]]:
    """The input as JSON, and the models, namespaces and paths that stand in it as null."""
    special: list[Any] = []

    def stand_in(value: Any) -> Any:
        if isinstance(value, Namespace):
            special.append(value.name)
            return [value.tools]
        if is_model(value) or isinstance(value, os.PathLike):
            special.append(value)
            return None
        return jsondata.dump_object(value)

    return jsondata.encode(tools, stand_in), tuple(special)


def reads_files(special: tuple[Any, ...]) -> bool:
    return any(isinstance(value, os.PathLike) for value in special)


def read_objects(tools: Any, content: tuple[bytes, tuple[Any, ...]] | None = None) -> Request:
    """The tools as one request that shares nothing with the caller's objects."""
    encoded, special = content or fingerprint(tools)
    if not special:
        if isinstance(tools, str | bytes):
            raise InputError("expected tools, but found text; parse it, or pass a pathlib.Path")
        request = read_request(jsondata.copy(tools, encoded))
        for tool in request.tools:
            tool.size = len(encoded)
        return request
    if isinstance(tools, Namespace):
        request = read_objects(tools.tools)
        for tool in request.tools:
            tool.namespace = ".".join(filter(None, (tools.name, tool.namespace)))
            tool.group = None
        return request
    if isinstance(tools, os.PathLike):
        from schemalint.sources.files import Reader, read_all

        sources = read_all([tools], Reader())
        return combine(request for source in sources for request in source.requests)
    if is_model(tools):
        description, schema = _declared(tools)
        return Request(
            [
                Declaration(
                    tools.__name__, description, jsondata.copy(schema), binding=Binding(tools)
                )
            ]
        )
    if not isinstance(tools, list | tuple):
        raise InputError("a model, a path or a Namespace can stand only alone or in a list")
    parts = [read_objects(item) for item in tools]
    for index, part in enumerate(parts):
        for tool in (tool for tool in part.tools if tool.file is None):
            tool.path, tool.schema_path = f"/{index}{tool.path}", f"/{index}{tool.schema_path}"
    return combine(parts)


@lru_cache(maxsize=1024)
def _declared(model: Any) -> tuple[str | None, Any]:
    try:
        schema = model.model_json_schema()
    except Exception as error:
        raise InputError(f"{model.__name__} has no JSON Schema: {error}") from error
    # A model that contains itself is all in a definition.
    own = schema["$defs"].get(schema["$ref"].rpartition("/")[2], {}) if "$ref" in schema else schema
    return own.pop("description", None), schema
