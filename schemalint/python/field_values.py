"""The values that a handler gets from a parsed call."""

import dataclasses
from typing import Any

from schemalint import jsondata
from schemalint.arguments.binding import Field, Passed
from schemalint.jsondata import Json
from schemalint.python import core_schemas
from schemalint.python.core_type import CoreType, Record


def fields(core: CoreType, parsed: Any, arguments: Any) -> dict[str, Field] | None:
    """The fields by their Python names, or None for a value that has none, such as a list."""
    if (values := _values_of(parsed)) is None or type(arguments) is not dict:
        return None
    found = {name: Field(value, Passed.ALWAYS) for name, value in values.items()}
    if dataclasses.is_dataclass(parsed):
        computed = (f.name for f in dataclasses.fields(parsed) if not f.init and f.name in values)
        found |= {name: Field(values[name], Passed.IF_NAMED) for name in computed}
    record = _record_of(core, parsed)
    return found if record is None else found | _special(core, record, parsed, values, arguments)


def _special(
    core: CoreType, record: Record, parsed: Any, values: Json, arguments: Json
) -> dict[str, Field]:
    """The fields that not every handler gets: InitVars, and those that the model left out."""
    found = {}
    sent = {record.by_key[key].name: arguments[key] for key in arguments if key in record.by_key}
    for field in record.fields:
        if field.node.get("init_only") and field.name in sent:  # an InitVar, which is not kept
            value = core.validate(field.node, _schema_of, sent[field.name], as_json=True)
            found[field.name] = Field(value, Passed.IF_TAKEN)
        elif field.name in values and field.name not in sent and field.node.get("init", True):
            when = _when_omitted(core, field, parsed, values[field.name])
            found[field.name] = Field(values[field.name], when)
    return found


def _values_of(parsed: Any) -> Json | None:
    kind = type(parsed)
    if hasattr(kind, "model_fields"):
        return (parsed.model_extra or {}) | {name: vars(parsed)[name] for name in kind.model_fields}
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
        # With extra="allow", a dataclass keeps other keys as plain attributes.
        is_open = core_schemas.config_of(kind).get("extra") == "allow"
        others = getattr(parsed, "__dict__", {}) if is_open else {}
        return others | {name: getattr(parsed, name) for name in names if hasattr(parsed, name)}
    is_keyed = isinstance(parsed, dict) and all(type(name) is str for name in parsed)
    return parsed if is_keyed else None


def _record_of(core: CoreType, parsed: Any) -> Record | None:
    if isinstance(parsed, dict):
        return core.records.get(id(core.beneath_validators(core.root)))
    kind = type(parsed)
    return next((r for r in core.records.values() if r.fields and r.fields[0].owner is kind), None)


def _when_omitted(core: CoreType, field: core_schemas.CoreField, parsed: Any, value: Any) -> Passed:
    """A value that the type worked out is passed. A plain default yields to the handler's own."""
    if field.name in getattr(parsed, "model_fields_set", ()):  # a validator has set it
        return Passed.ALWAYS
    default = _default_node(core, field.node)
    is_validated = default.get("validate_default", core.config_of(default).get("validate_default"))
    if field.owner is None and not is_validated:  # a function's own default
        return Passed.IF_REQUIRED
    return Passed.IF_REQUIRED if _is_plain_default(value, default) else Passed.IF_TAKEN


def _default_node(core: CoreType, node: Json) -> Json:
    while node["type"] != "default" and (inner := core.inner(node)):
        node = inner
    return node


def _is_plain_default(value: Any, node: Json) -> bool:
    if "default" not in node:  # it has a factory
        return type(value) in (list, dict, set) and not value
    default = node["default"]
    try:
        return value is default or (type(value) is type(default) and bool(value == default))
    except ValueError:  # as an array raises
        return False


def _schema_of(field: Json) -> Any:
    return field["schema"]


def before_validators(core: CoreType, arguments: Json) -> Json:
    """The arguments as Python values, under the same keys, but without the user's validators.

    These suit a function that validates by itself: given JSON, a strict `date` would refuse its
    text, and given finished values, each validator would run on its own result.
    """
    record = core.records.get(id(core.beneath_validators(core.root)))
    if record is None:
        return arguments
    parsed = core.without_validators.validate_json(jsondata.encode(arguments))
    values = parsed[1] if type(parsed) is tuple else parsed  # positional arguments come first
    names = {key: record.by_key[key].name if key in record.by_key else key for key in arguments}
    return {key: values[name] for key, name in names.items()}
