"""How a rule is written. Its checks say what they see, and the facts how much that matters."""

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec

from schemalint.jsondata import Json
from schemalint.linting.findings import Finding
from schemalint.linting.generators import Hints
from schemalint.linting.rewrites import Rewrite
from schemalint.schema.keywords import BEYOND_LITERALS, types_of
from schemalint.schema.references import Schema
from schemalint.wire.tools import Declaration, Request

if TYPE_CHECKING:
    from schemalint.linting.conversation import Conversation
    from schemalint.linting.target_set import TargetSet

DESCRIBE = "move it to the description and check it on return"


class Fix(msgspec.Struct, frozen=True):
    """An edit of `check --fix`. It keeps the set of valid values, or corrects a plain mistake."""

    # From a copy of the schema, the findings, and the pointers that other files use: the new root.
    apply: Callable[[Schema, list[Finding], Collection[str]], Json]
    # It brings no fault that the schema lacked, so lint offers it without trying it first.
    harmless: bool = False


class Hit(msgspec.Struct, gc=False):
    """Something that a check saw."""

    subject: str  # a noun phrase, to follow "openai refuses"
    help: str  # one instruction
    keyword: str | None = None
    value: str | None = None  # picks among the rule's facts
    amount: int | str | None = None  # held against a fact's limit or pattern
    convert: str | None = "do it"  # what the rule's rewrite does; None if it leaves this case
    fix: Fix | None = None
    hints: Hints | None = None
    pointer: str | None = None  # where it is not the node being checked
    path: str | None = None  # where it is outside the schema
    absent: bool = False  # the keyword is missing, so the place is its node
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
    closed: bool  # its "additionalProperties" is false
    with_booleans: bool  # some property or branch has true or false as its schema

    @staticmethod
    def of(node: Json, role: str, closed: bool, with_booleans: bool) -> "Shape":
        is_list, bare = type(node.get("type")) is list, BEYOND_LITERALS.isdisjoint(node)
        keywords = tuple(node), frozenset(node)
        return Shape(*keywords, types_of(node), is_list, bare, role, closed, with_booleans)

    def has(self, *keywords: str) -> bool:
        return not self.present.isdisjoint(keywords)


class Subject(msgspec.Struct, gc=False):
    """A tool under examination."""

    tool: Declaration
    schema: Schema
    targets: "TargetSet"
    # Nodes under these pointers are misplaced as a whole, so one finding says all there is.
    misplaced: tuple[str, ...] = ()


Hits = Iterable[Hit]
ShapeCheck = Callable[[Shape], Hits]
NodeCheck = Callable[[Json, Shape, Subject], Hits]
SchemaCheck = Callable[[Subject], Hits]
ToolCheck = Callable[[Declaration, "TargetSet"], Hits]
BudgetCheck = Callable[[list[tuple[Declaration, int]], "TargetSet"], Hits]
RequestCheck = Callable[[Request, "TargetSet"], Hits]
ConversationCheck = Callable[["Conversation", "TargetSet"], Hits]
Function = TypeVar("Function", bound=Callable[..., Hits])
Scope = Literal[
    "tool",
    "fields",
    "schema",
    "count",
    "many",
    "references",
    "shape",
    "node",
    "budget",
    "request",
    "conversation",
]


class Check(msgspec.Struct, frozen=True):
    rule: "Rule"
    scope: Scope
    run: Callable[..., Hits]
    given: Any = None  # a node check's test of a shape, or a budget's measure of a tool
    values: tuple[str, ...] = ()  # of all its hits, so that it need not run if no fact covers one


RULES: dict[str, "Rule"] = {}
CHECKS: dict[str, list[Check]] = {}  # by the module that has them


class Rule:
    """A problem that has a name. Its methods are decorators that add checks."""

    def __init__(
        self,
        name: str,
        rewrite: Rewrite | None = None,
        *,
        values: Collection[str] = (),
        open_values: bool = False,
        measure: Literal["limit", "pattern"] | None = None,
        used_only: bool = False,
        request_wide: bool = False,
    ) -> None:
        self.name = name
        self.rewrite = rewrite  # which clears it, where the facts say to avoid it
        self.values = values  # that its facts may name
        self.open_values = open_values  # they are names from users' tools, so there may be others
        self.measure = measure  # the field of its facts that a hit's amount is held against
        self.used_only = used_only  # its node checks skip definitions that nothing uses
        self.request_wide = request_wide  # it counts across the tools of a request
        RULES[name] = self

    def __repr__(self) -> str:
        return f"<rule {self.name}>"

    def _add(self, scope: Scope, run: Function, given: Any = None, *values: str) -> Function:
        CHECKS.setdefault(run.__module__, []).append(Check(self, scope, run, given, values))
        return run

    def on_tool(self, check: ToolCheck) -> ToolCheck:
        return self._add("tool", check)

    def on_fields(self, check: ToolCheck) -> ToolCheck:
        """Runs on a tool that has unusual fields, or no schema object."""
        return self._add("fields", check)

    def on_schema(self, check: SchemaCheck) -> SchemaCheck:
        return self._add("schema", check)

    def on_count(self, check: SchemaCheck) -> SchemaCheck:
        """For a count of things that each take up a byte: runs on a tool longer than the limit."""
        return self._add("count", check)

    def on_many(self, check: SchemaCheck) -> SchemaCheck:
        """For a count of subschemas: runs on a schema that has more of them than the limit."""
        return self._add("many", check)

    def on_references(self, check: SchemaCheck) -> SchemaCheck:
        """Runs on a whole schema that has references."""
        return self._add("references", check)

    def on_shape(self, check: ShapeCheck) -> ShapeCheck:
        return self._add("shape", check)

    def on_node(
        self, when: Callable[[Shape], bool], *values: str
    ) -> Callable[[NodeCheck], NodeCheck]:
        return lambda check: self._add("node", check, when, *values)

    def on_budget(self, use: Callable[[Subject], int]) -> Callable[[BudgetCheck], BudgetCheck]:
        """Runs on the tools of a request that the rule applies to, each with its `use`."""
        return lambda check: self._add("budget", check, use)

    def on_request(self, check: RequestCheck) -> RequestCheck:
        """Runs on a request that has a body or several tools."""
        return self._add("request", check)

    def on_conversation(self, check: ConversationCheck) -> ConversationCheck:
        """Runs on a request's body, once it is known which API that is for."""
        return self._add("conversation", check)


def having(*keywords: str) -> Callable[[Shape], bool]:
    return lambda shape: not shape.present.isdisjoint(keywords)
