"""What a tool written in Python brings beside its schema."""

import dataclasses
import logging
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.arguments.call import Issue
from schemalint.jsondata import Steps, lookup


class Parser:
    """Makes Python values of arguments that fit the schema, by way of Pydantic."""

    def __init__(
        self,
        validate_json: Callable[[bytes], Any],
        keys: Mapping[str, tuple[str, ...]],
        kind: Any = None,
    ) -> None:
        self.validate_json = validate_json
        self.keys = keys  # by a field's Python name, the keys that it is read from
        self.kind = kind  # the class that it makes, or None for a function's parameters
        self.reserved = frozenset[str]()  # hidden names, which an unknown key must not set

    def parse(self, value: Any) -> tuple[Any, list[Issue]]:
        from pydantic import ValidationError

        if self.reserved and (taken := sorted(self.reserved.intersection(value))):
            return None, [Issue((key,), "validator", "is a reserved name") for key in taken]
        try:
            return self.validate_json(jsondata.encode(value)), []
        except ValidationError as error:
            details = error.errors(include_url=False, include_input=False)
            return None, [
                Issue(_present(value, entry["loc"]), "validator", entry["msg"]) for entry in details
            ]
        except Exception:
            logging.getLogger("schemalint").exception("a validator failed")
            return None, [Issue((), "validator", "they could not be checked")]

    def fields(self, parsed: Any, arguments: Any) -> tuple[Any, set[str]]:
        """The values by their Python names, and the names of those that the model left out.

        What has no fields, such as a list, comes back as it is.
        """
        kind = type(parsed)
        if getattr(kind, "__pydantic_root_model__", False):
            return self.fields(parsed.root, arguments)
        if type(arguments) is not dict:
            return parsed, set()
        if hasattr(kind, "model_fields"):
            declared = {name: vars(parsed)[name] for name in kind.model_fields}
            return (parsed.model_extra or {}) | declared, declared.keys() - parsed.model_fields_set
        if dataclasses.is_dataclass(kind):
            parsed = {f.name: getattr(parsed, f.name) for f in dataclasses.fields(kind) if f.init}
        return parsed, {
            name for name, keys in self.keys.items() if arguments.keys().isdisjoint(keys)
        }


class Binding(msgspec.Struct, frozen=True):
    """Caches keep it, so it holds no handler, which could keep a closure or an object alive."""

    parser: Parser | None = None
    null_is_omitted: frozenset[str] = frozenset()  # the root properties that cannot tell them apart
    slot: int | None = None  # of the tool's own handler, among those that its toolset holds


class OwnHandler(msgspec.Struct, frozen=True):
    """How a tool runs when the caller gives no handler for it."""

    function: Callable[..., Any] | None = None
    takes_json: bool = False  # as one argument, since its framework does the parsing
    visible_errors: tuple[type[Exception], ...] = ()  # its framework's kinds of ToolError
    obstacle: str | None = None  # why only its framework can run it
    read_output: Callable[[Any], Any] | None = None  # for its framework's kinds of result


def _present(value: Any, location: tuple[int | str, ...]) -> Steps:
    """A Pydantic error's location, without the labels that it adds for unions."""
    steps: Steps = ()
    for step in location:
        try:
            value, steps = lookup(value, [step]), (*steps, step)
        except LookupError:
            continue
    return steps
