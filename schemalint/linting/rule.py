"""How a rule is written.

A rule has checks, and a check yields a `Hit` for each thing that it sees. The check does not decide
whether that is a problem: the targets' facts do, and they give the severity.
"""

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Literal, TypeVar

import msgspec

from schemalint.jsondata import Json
from schemalint.linting.findings import Finding
from schemalint.linting.generators import Hints
from schemalint.linting.rewrites import Rewrite
from schemalint.linting.target_set import TargetSet
from schemalint.schema.keywords import BEYOND_LITERALS, types_of
from schemalint.schema.references import Schema
from schemalint.wire.tools import Declaration, Request

if TYPE_CHECKING:  # it imports every API's module, which only a request body needs
    from schemalint.linting.conversation import Conversation

DESCRIBE = "move it to the description and check it on return"


class Fix(msgspec.Struct, frozen=True):
    """An edit of `check --fix`. It keeps the set of valid values, or corrects a plain mistake."""

    # Takes a copy of the schema, the findings to fix, and the pointers into the schema that other
    # files use. Returns the new root.
    apply: Callable[[Schema, list[Finding], Collection[str]], Json]
    # True if it cannot bring a new kind of error. Lint then offers it without trying it first.
    harmless: bool = False


class Hit(msgspec.Struct, gc=False):
    """Something that a check saw."""

    subject: str  # a noun phrase, to follow "openai refuses"
    help: str  # one instruction
    keyword: str | None = None  # the keyword at fault
    value: str | None = None  # the case of the rule, which selects the facts that apply
    amount: int | str | None = None  # a count for a fact's limit, or a text for its pattern
    # Completes "or let `schemalint convert` ...". None if the rule's rewrite leaves this case.
    convert: str | None = "do it"
    fix: Fix | None = None
    hints: Hints | None = None  # what to write in Zod or Pydantic
    pointer: str | None = None  # of the node at fault, if that is not the one being checked
    path: str | None = None  # within the whole input, for a fault outside the schema
    absent: bool = False  # the keyword is missing, so the finding points at its node
    only: frozenset[str] | None = None  # limits it to the targets with these names or dialects
    below: str = ""  # like `pointer`, but relative to the node being checked
    names: tuple[str, ...] = ()  # the properties concerned
    tool: Declaration | None = None  # the tool at fault, for a check of a whole request
    file: str | None = None  # the file that `path` is in, if there is no tool


class Shape(msgspec.Struct, frozen=True):
    """A node's keywords and type, without the keywords' values. Many nodes share one shape."""

    keywords: tuple[str, ...]  # in the order written
    present: frozenset[str]  # the same keywords, for quick lookups
    types: tuple[str, ...]
    type_list: bool  # its "type" is a list
    bare: bool  # it has no constraint but "type", "enum", "const" and "format"
    role: str  # the keyword that holds the node; "" for the root
    closed: bool  # its "additionalProperties" is false
    with_booleans: bool  # some property or branch has true or false as its schema

    @staticmethod
    def of(node: Json, role: str, closed: bool, with_booleans: bool) -> "Shape":
        return Shape(
            keywords=tuple(node),
            present=frozenset(node),
            types=types_of(node),
            type_list=type(node.get("type")) is list,
            bare=BEYOND_LITERALS.isdisjoint(node),
            role=role,
            closed=closed,
            with_booleans=with_booleans,
        )

    def has(self, *keywords: str) -> bool:
        """Whether it has any of these."""
        return not self.present.isdisjoint(keywords)


class Subject(msgspec.Struct, gc=False):
    """The tool being checked, with its parsed schema and its targets."""

    tool: Declaration
    schema: Schema
    targets: TargetSet
    # Pointers under which a whole schema was put by mistake. One finding reports that, and those
    # that follow from it are dropped.
    misplaced: tuple[str, ...] = ()


Hits = Iterable[Hit]
ShapeCheck = Callable[[Shape], Hits]
NodeCheck = Callable[[Json, Shape, Subject], Hits]
SchemaCheck = Callable[[Subject], Hits]
ToolCheck = Callable[[Declaration, TargetSet], Hits]
BudgetCheck = Callable[[list[tuple[Declaration, int]], TargetSet], Hits]
RequestCheck = Callable[[Request, TargetSet], Hits]
ConversationCheck = Callable[["Conversation", TargetSet], Hits]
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
    """One function of a rule, and what to run it on."""

    rule: "Rule"
    scope: Scope
    run: Callable[..., Hits]
    when: Callable[[Shape], bool] = lambda shape: True  # for a node check: which nodes it wants
    values: tuple[str, ...] = ()  # all that its hits can have; it is skipped if no fact covers one
    use: Callable[[Subject], int] = lambda subject: 0  # for a budget: how much a tool uses of it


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
        self.rewrite = rewrite  # clears the problem; a downgrade runs it if a fact says to avoid
        self.values = values  # the cases that a fact's `values` may name
        self.open_values = open_values  # there may be other values, as with keywords and formats
        self.measure = measure  # the field of a fact that a hit's `amount` is compared with
        self.used_only = used_only  # its node checks skip definitions that nothing uses
        self.request_wide = request_wide  # it counts across the tools of a request
        RULES[name] = self

    def __repr__(self) -> str:
        return f"<rule {self.name}>"

    def _add(self, scope: Scope, run: Function) -> Function:
        _register(Check(self, scope, run))
        return run

    def on_tool(self, check: ToolCheck) -> ToolCheck:
        """Runs on every tool."""
        return self._add("tool", check)

    def on_fields(self, check: ToolCheck) -> ToolCheck:
        """Runs on a tool that has unusual fields, or no schema object."""
        return self._add("fields", check)

    def on_schema(self, check: SchemaCheck) -> SchemaCheck:
        """Runs once on every schema."""
        return self._add("schema", check)

    def on_count(self, check: SchemaCheck) -> SchemaCheck:
        """Runs on a tool with more bytes than the rule's limit.

        This suits any count of things that take at least a byte each, such as enum values.
        """
        return self._add("count", check)

    def on_many(self, check: SchemaCheck) -> SchemaCheck:
        """Runs on a schema with more subschemas than the rule's limit."""
        return self._add("many", check)

    def on_references(self, check: SchemaCheck) -> SchemaCheck:
        """Runs once on a schema that has references."""
        return self._add("references", check)

    def on_shape(self, check: ShapeCheck) -> ShapeCheck:
        """Runs once for each shape. Its hits are reported at every node of that shape."""
        return self._add("shape", check)

    def on_node(
        self, when: Callable[[Shape], bool], *values: str
    ) -> Callable[[NodeCheck], NodeCheck]:
        """Runs on each node whose shape passes `when`. For `values`, see `Check`."""

        def add(check: NodeCheck) -> NodeCheck:
            _register(Check(self, "node", check, when, values))
            return check

        return add

    def on_budget(self, use: Callable[[Subject], int]) -> Callable[[BudgetCheck], BudgetCheck]:
        """Runs once on a request's tools, each paired with its `use` of a limit that they share."""

        def add(check: BudgetCheck) -> BudgetCheck:
            _register(Check(self, "budget", check, use=use))
            return check

        return add

    def on_request(self, check: RequestCheck) -> RequestCheck:
        """Runs on a request that has a body or several tools."""
        return self._add("request", check)

    def on_conversation(self, check: ConversationCheck) -> ConversationCheck:
        """Runs on a request body whose API is known."""
        return self._add("conversation", check)


def _register(check: Check) -> None:
    CHECKS.setdefault(check.run.__module__, []).append(check)


def having(*keywords: str) -> Callable[[Shape], bool]:
    """For `on_node`: selects the nodes that have any of these keywords."""
    return lambda shape: not shape.present.isdisjoint(keywords)
