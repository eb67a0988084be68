"""How a check is declared. It says what it sees; the targets' facts say how much that matters."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from schemalint.jsondata import Json
from schemalint.schema.keywords import BEYOND_LITERALS, types_of
from schemalint.schema.references import Schema
from schemalint.wire.tools import Declaration, Request

if TYPE_CHECKING:
    from schemalint.linting.target_set import TargetSet

CONVERT = "let `schemalint convert`"
CONVERT_TELLS = f"{CONVERT} move it to the description and check it on return"


class Hit(msgspec.Struct, gc=False):
    """Something that a check saw."""

    subject: str  # a noun phrase, to follow "openai refuses"
    help: str  # one instruction
    keyword: str | None = None
    value: str | None = None  # picks among the rule's facts
    amount: int | str | None = None  # held against a fact's limit or pattern
    pointer: str | None = None  # where it is not the node being checked
    path: str | None = None  # where it is outside the schema
    absent: bool = False  # the keyword is missing, so the place is its node
    fixable: bool = False
    only: frozenset[str] | None = None  # the targets, by name or dialect, that it concerns
    below: str = ""  # from the node being checked down to the one at fault
    names: tuple[str, ...] = ()
    tool: Declaration | None = None
    file: str | None = None


class Shape(msgspec.Struct, frozen=True):
    """What many nodes have in common. Checks that need no more run once for each shape."""

    keywords: tuple[str, ...]
    present: frozenset[str]  # the same, for looking up
    types: tuple[str, ...]
    type_list: bool
    bare: bool  # nothing but its type and literals constrains it
    role: str  # the keyword that holds the node; "" for the root

    @staticmethod
    def of(node: Json, role: str) -> "Shape":
        is_list, bare = type(node.get("type")) is list, BEYOND_LITERALS.isdisjoint(node)
        return Shape(tuple(node), frozenset(node), types_of(node), is_list, bare, role)

    def has(self, *keywords: str) -> bool:
        return not self.present.isdisjoint(keywords)


class Subject(msgspec.Struct, gc=False):
    """A tool under examination."""

    tool: Declaration
    schema: Schema
    panel: "TargetSet"
    # Nodes under these pointers are misplaced as a whole, so one finding says all there is.
    misplaced: tuple[str, ...] = ()


Hits = Iterable[Hit]
Function = TypeVar("Function", bound=Callable[..., Hits])


class Check(msgspec.Struct, frozen=True):
    rule: str
    scope: str
    run: Callable[..., Hits]
    when: Any
    value: str | None  # of all its hits, so that it need not run where no fact covers that


CHECKS: list[Check] = []


def _declare(
    rule: str, scope: str, when: Any = None, value: str | None = None
) -> Callable[[Function], Function]:
    def register(run: Function) -> Function:
        CHECKS.append(Check(rule, scope, run, when, value))
        return run

    return register


ShapeCheck = Callable[[Shape], Hits]
NodeCheck = Callable[[Json, Shape, Subject], Hits]
SchemaCheck = Callable[[Subject], Hits]
ToolCheck = Callable[[Declaration, "TargetSet"], Hits]
GroupCheck = Callable[[list[Subject], "TargetSet"], Hits]
RequestCheck = Callable[[Request, "TargetSet"], Hits]


def shape_check(rule: str) -> Callable[[ShapeCheck], ShapeCheck]:
    return _declare(rule, "shape")


def node_check(
    rule: str, when: Callable[[Shape], bool], value: str | None = None
) -> Callable[[NodeCheck], NodeCheck]:
    return _declare(rule, "node", when, value)


def schema_check(rule: str) -> Callable[[SchemaCheck], SchemaCheck]:
    return _declare(rule, "schema")


def reference_check(rule: str) -> Callable[[SchemaCheck], SchemaCheck]:
    """Runs on a whole schema that has references."""
    return _declare(rule, "references")


def size_check(rule: str) -> Callable[[SchemaCheck], SchemaCheck]:
    """Runs on a whole schema, unless it is too small to come near any limit of the targets."""
    return _declare(rule, "size")


def tool_check(rule: str) -> Callable[[ToolCheck], ToolCheck]:
    return _declare(rule, "tool")


def field_check(rule: str) -> Callable[[ToolCheck], ToolCheck]:
    """Runs on a tool that has other fields than its envelope's usual ones."""
    return _declare(rule, "fields")


def budget_check(rule: str) -> Callable[[GroupCheck], GroupCheck]:
    """Runs on the schemas of a request that one target has this rule for."""
    return _declare(rule, "budget")


def request_check(rule: str) -> Callable[[RequestCheck], RequestCheck]:
    """Runs on a request that has a body or several tools."""
    return _declare(rule, "request")


def having(*keywords: str) -> Callable[[Shape], bool]:
    return lambda shape: not shape.present.isdisjoint(keywords)
