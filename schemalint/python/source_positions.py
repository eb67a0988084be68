"""Where a Python tool's parameters and fields are written."""

import ast
import inspect
import linecache
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_origin

from schemalint.errors import InputError
from schemalint.files.disk import relative
from schemalint.jsondata import escape, section
from schemalint.python.core_schemas import TypeOutline
from schemalint.wire.tools import Declaration

Place = tuple[str, int, int]  # file, line and column
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class SourceFile:
    def __init__(self, path: str) -> None:
        self.name, self.lines = relative(path), linecache.getlines(path)
        self.tree = ast.parse("".join(self.lines))
        self.classes = dict(_classes(self.tree, ""))
        self.functions = {  # by the line that their code starts on
            min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))): node
            for node in ast.walk(self.tree)
            if isinstance(node, _FUNCTIONS)
        }

    def place(self, node: ast.stmt | ast.expr | ast.arg) -> Place:
        before = self.lines[node.lineno - 1].encode()[: node.col_offset]  # ast counts bytes
        return self.name, node.lineno, len(before.decode()) + 1


class Locator:
    def __init__(self) -> None:
        self._files: dict[str, SourceFile | None] = {}

    def file_of(self, thing: Any) -> SourceFile | None:
        """None for what was made at run time, or has no source."""
        try:
            path = inspect.getsourcefile(thing) or ""
        except (OSError, TypeError):
            return None
        if path not in self._files:
            self._files[path] = None
            with suppress(SyntaxError, ValueError):
                self._files[path] = SourceFile(path) if os.path.isfile(path) else None
        return self._files[path]

    def places(self, tool: Declaration, origin: Any) -> Iterator[tuple[str, Place]]:
        """By path: the tool itself, each definition, and the properties of these."""
        try:
            origin, outline = _outline(origin)
        except InputError:  # a framework takes functions that we would not
            return
        if place := self._start(origin):
            yield tool.path, place
        owner = None if inspect.isfunction(origin) else origin
        # A framework may lift the fields of a function's only parameter to the root.
        yield from self._properties(
            tool.schema, tool.schema_path, [owner, *outline.classes], outline, origin
        )
        for name, definition in section(tool.schema, "$defs").items():
            path = f"{tool.schema_path}/$defs/{escape(name)}"
            kinds = [kind for kind in outline.classes if name in _definition_names(kind)][:1]
            if kinds and (place := self._start(kinds[0])):
                yield path, place
                yield from self._properties(definition, path, kinds, outline, origin)

    def _properties(
        self, schema: Any, path: str, owners: list[Any], outline: TypeOutline, origin: Any
    ) -> Iterator[tuple[str, Place]]:
        fields = {f.key: f for kind in reversed(owners) for f in outline.fields if f.owner is kind}
        for key in section(schema, "properties").keys() & fields.keys():
            if place := self._member(fields[key].owner or origin, fields[key].name):
                yield f"{path}/properties/{escape(key)}", place

    def _start(self, thing: Any) -> Place | None:
        file, node = self._definition(thing)
        return file.place(node) if file and node else None

    def _member(self, holder: Any, name: str) -> Place | None:
        for ancestor in _ancestors(holder):
            file, node = self._definition(ancestor)
            if file and node and (member := _members(node).get(name)):
                return file.place(member)
        return None

    def _definition(self, thing: Any) -> tuple[SourceFile | None, Any]:
        if isinstance(thing, type):
            thing = getattr(thing, "__pydantic_generic_metadata__", {}).get("origin") or thing
        else:
            thing = inspect.unwrap(thing)
        if (file := self.file_of(thing)) is None:
            return None, None
        if isinstance(thing, type):
            return file, file.classes.get(thing.__qualname__)
        return file, file.functions.get(thing.__code__.co_firstlineno)


def _outline(origin: Any) -> tuple[Any, TypeOutline]:
    from schemalint.python import functions, hints, typed_dicts

    if hints.has_fields(origin):
        hint = typed_dicts.portable(origin)
        return get_origin(hint) or hint, hints.read_hint(origin).outline
    function, signature = functions.signature_of(origin)
    return function, signature.reading.outline


def _definition_names(kind: type) -> set[str]:
    """Pydantic adds the module where two classes share a name."""
    name = re.sub(r"[^a-zA-Z0-9.\-_]", "_", kind.__name__)
    return {kind.__name__, name, f"{kind.__module__}.{name}".replace(".", "__")}


def _ancestors(holder: Any) -> Iterator[Any]:
    yield from getattr(holder, "__mro__", [holder])
    for base in getattr(holder, "__orig_bases__", ()):  # a TypedDict's are nowhere else
        if isinstance(base, type):
            yield from _ancestors(base)


def _classes(node: ast.AST, prefix: str) -> Iterator[tuple[str, ast.ClassDef]]:
    """By qualified name."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            yield prefix + child.name, child
            yield from _classes(child, f"{prefix}{child.name}.")
        elif isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _classes(child, f"{prefix}{child.name}.<locals>.")
        elif not isinstance(child, ast.expr):
            yield from _classes(child, prefix)


def _members(node: Any) -> dict[str, ast.AnnAssign | ast.arg]:
    if isinstance(node, ast.ClassDef):
        annotated = [item for item in node.body if isinstance(item, ast.AnnAssign)]
        return {ast.unparse(item.target): item for item in annotated}
    return {
        arg.arg: arg for arg in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
    }


def written_places(file: SourceFile, name: str, value: Any) -> Iterator[tuple[str, Place]]:
    """By path: the value itself, and whatever within it is written out in lists and dicts."""
    assigned = _assignments(file.tree)

    def within(node: ast.expr, value: Any, path: str) -> Iterator[tuple[str, Place]]:
        node = assigned.get(node.id, node) if isinstance(node, ast.Name) else node
        if isinstance(node, ast.List | ast.Tuple) and isinstance(value, list | tuple):
            is_literal = not any(isinstance(item, ast.Starred) for item in node.elts)
            for index, item in enumerate(
                node.elts if is_literal and len(node.elts) == len(value) else ()
            ):
                written = assigned.get(item.id, item) if isinstance(item, ast.Name) else item
                yield f"{path}/{index}", file.place(written)
                yield from within(written, value[index], f"{path}/{index}")
        elif isinstance(node, ast.Dict) and isinstance(value, dict):
            for key, item in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and type(key.value) is str and key.value in value:
                    yield (at := f"{path}/{escape(key.value)}"), file.place(key)
                    yield from within(item, value[key.value], at)

    written = assigned.get(name.partition(".")[0])
    yield "", file.place(written) if written else (file.name, 1, 1)
    if name in assigned:
        yield from within(assigned[name], value, "")


def _assignments(tree: ast.Module) -> dict[str, ast.expr]:
    found: dict[str, ast.expr] = {}
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            names = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            found |= {name.id: statement.value for name in names if isinstance(name, ast.Name)}
    return found
