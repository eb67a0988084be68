"""Resolves references, within a schema and to neighbouring files. Nothing is ever fetched."""

from collections.abc import Callable, Iterable
from functools import wraps
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, cast
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from schemalint.cache import cached_property
from schemalint.errors import InputError
from schemalint.jsondata import Json, copy, escape, lookup, section, to_steps
from schemalint.schema import drafts
from schemalint.schema.keywords import HOLD_SCHEMAS, OPENAPI_HOLD_SCHEMAS, REFERENCES
from schemalint.schema.walk import children, is_schema, walk

if TYPE_CHECKING:
    from referencing._core import Resolver

Edges = Callable[[Json], Iterable[Json]]  # gives the subschemas that a node leads to
Result = TypeVar("Result")
IN_MEMORY = "urn:schemalint:tool"  # the base URI of a schema that came from no file
_NODE = itemgetter(0)
_REFERRING = frozenset(REFERENCES)


class Home(Protocol):
    """The file that a schema came from."""

    @property
    def uri(self) -> str: ...

    def read(self, uri: str) -> Any:
        """A file that the schema refers to. Raises InputError if it may not be read."""


class Reference(msgspec.Struct, frozen=True, gc=False):
    """A `$ref`, `$dynamicRef` or `$recursiveRef`, and where it leads."""

    node: Json  # that holds the keyword
    pointer: str  # of that node
    keyword: str
    target: Json | bool | None = None  # None if there is a failure
    target_pointer: str = ""
    failure: Literal["dangling", "remote", "unreadable"] | None = None
    reason: str = ""  # why the file is unreadable


class Schema:
    """A schema's subschemas and resolved references.

    A pointer into another file is that file's URI, `#`, and the pointer within it.
    """

    def __init__(
        self, root: Json, home: Home | None = None, openapi: bool = False, files: Json | None = None
    ) -> None:
        holders = OPENAPI_HOLD_SCHEMAS if openapi else HOLD_SCHEMAS
        self.root, self.home = root, home
        self.draft = drafts.draft_of(root) if "$schema" in root else drafts.LATEST
        self.with_booleans: set[int] = set()  # the ids of the nodes that hold a boolean schema
        self.nodes = walk(root, "", "", holders, self.with_booleans)
        self.keywords: set[str] = set().union(*map(_NODE, self.nodes))  # of all the nodes
        self.references: dict[int, Reference] = {}  # by the id of the node that refers
        self.derived: dict[object, object] = {}  # the results that `once_per_schema` keeps
        # The targets that only a reference leads to: in another file, or under an unknown keyword.
        self.outlying: list[Json] = []
        self.files: Json = files or {}  # the other files read, by URI
        if not _REFERRING.isdisjoint(self.keywords):
            _Resolution(self, holders).run()

    @cached_property
    def property_names(self) -> set[str]:
        return {name for node, _, _ in self.nodes for name in section(node, "properties")}

    def target_of(self, node: Json) -> Any:
        """The schema that a node refers to. None if it has no reference, or that leads nowhere."""
        reference = self.references.get(id(node))
        return reference.target if reference else None

    def successors(self, node: Json, edges: Edges = children) -> list[Json]:
        """The object subschemas along a node's edges, and the one that it refers to."""
        target = self.target_of(node)
        return [*edges(node), target] if type(target) is dict else list(edges(node))


def once_per_schema(compute: Callable[[Schema], Result]) -> Callable[[Schema], Result]:
    """Decorates a function of a schema, so that its result is kept with that schema."""

    @wraps(compute)
    def remembered(schema: Schema) -> Result:
        if compute not in schema.derived:
            schema.derived[compute] = compute(schema)
        return cast(Result, schema.derived[compute])

    return remembered


class _Resolution:
    """Fills in a schema's `references`, and adds the nodes that only they lead to."""

    def __init__(self, schema: Schema, holders: frozenset[str]) -> None:
        self.schema, self.holders = schema, holders
        self.pointers = {id(node): pointer for node, pointer, _ in schema.nodes}
        self.id_keyword = "id" if schema.draft == 4 else "$id"
        # Below the root, an "$id" changes what the references under it are relative to.
        self.scoped = self.id_keyword in schema.keywords and any(
            type(name := node.get(self.id_keyword)) is str and not name.startswith("#")
            for node, _, _ in schema.nodes[1:]
        )
        self.resolver: Resolver[Any] | None = None
        self._places: dict[int, str] = {}  # by id, the pointers of values of every kind

    def run(self) -> None:
        # An outlying target adds to `nodes` during the loop, so its references are resolved too.
        for node, pointer, _ in self.schema.nodes:
            for keyword in () if _REFERRING.isdisjoint(node) else REFERENCES:
                if type(node.get(keyword)) is str:
                    reference = self._resolve(Reference(node, pointer, keyword))
                    self.schema.references[id(node)] = reference
                    self._include(reference.target, reference.target_pointer)
                    break

    def _include(self, target: Any, pointer: str) -> None:
        if type(target) is dict and id(target) not in self.pointers:
            self.schema.outlying.append(target)
            for entry in walk(target, pointer, "$defs", self.holders, self.schema.with_booleans):
                if id(entry[0]) not in self.pointers:
                    self.pointers[id(entry[0])] = entry[1]
                    self.schema.nodes.append(entry)
                    self.schema.keywords.update(entry[0])

    def _resolve(self, site: Reference) -> Reference:
        text = site.node[site.keyword]
        local = text == "#" or text.startswith("#/")
        if not local or self.scoped or is_foreign(site.pointer):
            return self._resolve_by_uri(site, text)
        # A plain pointer is looked up directly, since `referencing` is slow to import.
        pointer = unquote(text[1:])
        try:
            target = lookup(self.schema.root, to_steps(pointer))
        except LookupError:
            target = None
        if not is_schema(target):
            return replace(site, failure="dangling")
        return Reference(site.node, site.pointer, site.keyword, target, pointer)

    def _resolve_by_uri(self, site: Reference, text: str) -> Reference:
        from referencing.exceptions import Unresolvable, Unretrievable

        try:
            target = self._resolver_at(site.pointer).lookup(text).contents
        except Unresolvable as error:
            if not isinstance(error.__cause__, Unretrievable):
                return replace(site, failure="dangling")
            cause = error.__cause__.__cause__
            if isinstance(cause, InputError):
                return replace(site, failure="unreadable", reason=str(cause))
            return replace(site, failure="remote")
        except (AttributeError, TypeError, ValueError):  # `referencing` expects a valid schema
            return replace(site, failure="dangling")
        if not is_schema(target):
            return replace(site, failure="dangling")
        return replace(site, target=target, target_pointer=self._pointer_to(target))

    def _resolver_at(self, pointer: str) -> "Resolver[Any]":
        """A resolver whose base URI is that of the node at `pointer`."""
        from urllib.parse import quote

        from referencing import Registry
        from referencing.jsonschema import specification_with

        schema = self.schema
        if self.resolver is None:
            specification = specification_with(drafts.URIS[schema.draft])

            def retrieve(uri: str) -> Any:
                if not (schema.home and uri.startswith("file:")):
                    raise LookupError(uri)
                if uri not in schema.files:
                    schema.files[uri] = copy(schema.home.read(uri))
                return specification.create_resource(schema.files[uri])

            base = schema.home.uri if schema.home else IN_MEMORY
            root = specification.create_resource(schema.root)
            registry = Registry(retrieve=retrieve).with_resource(base, root)  # type: ignore[call-arg]
            self.resolver = registry.crawl().resolver(base).in_subresource(root)
        uri, within = split_foreign(pointer)
        return self.resolver.lookup(f"{uri}#{quote(within)}").resolver

    def _pointer_to(self, target: Any) -> str:
        if id(target) in self.pointers:
            return self.pointers[id(target)]
        if id(target) not in self._places:
            self._place_new_documents()
        return self._places.get(id(target), "")

    def _place_new_documents(self) -> None:
        """Notes the pointer of each value in the documents that were read since the last call."""
        documents = [(self.schema.root, ""), *((v, f"{k}#") for k, v in self.schema.files.items())]
        pending = [entry for entry in documents if id(entry[0]) not in self._places]
        for value, pointer in pending:
            self._places.setdefault(id(value), pointer)
            if type(value) in (dict, list):
                members = value.items() if type(value) is dict else enumerate(value)
                pending += [(item, f"{pointer}/{escape(str(key))}") for key, item in members]


def is_foreign(pointer: str) -> bool:
    """Whether a pointer is into another file."""
    return pointer.startswith("file:")


def split_foreign(pointer: str) -> tuple[str, str]:
    """A pointer's file URI, empty for the schema's own file, and the pointer within that file."""
    if not is_foreign(pointer):
        return "", pointer
    uri, _, within = pointer.partition("#")
    return uri, within
