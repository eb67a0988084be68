"""A tool's fields that are missing, unknown, invalid or on the wrong level."""

from schemalint.jsondata import TYPE_NAMES, Json, escape, objects
from schemalint.linting import rewrites
from schemalint.linting.rule import Hit, Hits, Rule, Shape, Subject
from schemalint.linting.target_set import TargetSet
from schemalint.schema import autocorrect, measure, validators
from schemalint.schema.keywords import DEFINITIONS, STANDARD, words
from schemalint.text import outline, quoted, show
from schemalint.wire.apis import APIS
from schemalint.wire.tools import ABSENT, Declaration

_OF_A_SCHEMA = DEFINITIONS | {"properties", "required", "additionalProperties"}
_MOVE_IN = "move it into the schema"


MISSING_SCHEMA = Rule("missing-schema", rewrites.NORMALISE, values=("listed",))


@MISSING_SCHEMA.on_fields
def missing_schema(tool: Declaration, targets: TargetSet) -> Hits:
    if tool.schema is not ABSENT:
        return
    subject = "a tool without a schema"
    help = 'for a tool with no arguments, give it {"type": "object", "properties": {}}'
    api = tool.api or targets.api
    if api and not APIS[api].serves_models:  # a client has to read it first, whatever the model
        yield Hit(subject, help, value="listed", path=tool.path)
    elif api is None:
        readers = (each.name for each in targets.members if not APIS[each.target.api].serves_models)
        yield Hit(subject, help, value="listed", path=tool.path, only=frozenset(readers))
    elif _owners(tool, targets):  # in another API's envelope, it is a way to say "no arguments"
        yield Hit(subject, help, path=tool.path)


def _owners(tool: Declaration, targets: TargetSet) -> list[str]:
    """The names of the targets whose provider owns the tool's envelope."""
    api = tool.api or targets.api
    owner = APIS[api].target if api else None
    return [each.name for each in targets.members if APIS[each.target.api].target == owner]


_FIELDS = words(
    """input_examples cache_control defer_loading allowed_callers eager_input_streaming async title
    output_schema outputSchema annotations icons _meta execution response behavior parameters
    input_schema inputSchema parametersJsonSchema parameters_json_schema responseJsonSchema
    response_json_schema short_description"""
)
UNKNOWN_FIELD = Rule("unknown-field", rewrites.DROP_FIELD, values=_FIELDS, open_values=True)
MISPLACED_FIELD = Rule("misplaced-field", values=_FIELDS, open_values=True)


@UNKNOWN_FIELD.on_fields
def unknown_field(tool: Declaration, targets: TargetSet) -> Hits:
    for field in tool.extras:
        if field != "strict":
            path, owners = f"{tool.path}/{escape(field)}", frozenset(_owners(tool, targets))
            help, convert = (_MOVE_IN, None) if field in _OF_A_SCHEMA else ("remove it", "do it")
            subject = f"the field {show(field)} on a tool"
            yield Hit(subject, help, field, field, convert=convert, path=path, only=owners)


@MISPLACED_FIELD.on_tool
@UNKNOWN_FIELD.on_tool
def foreign_schema_field(tool: Declaration, targets: TargetSet) -> Hits:
    own = APIS[tool.api].schema_keys if tool.api else ()
    if not own or tool.output or tool.schema is ABSENT or tool.schema_path == tool.path:
        return ()
    if (field := tool.schema_path.rpartition("/")[2]) in own:
        return ()
    subject = f'a schema under "{field}", which {tool.api} does not read'
    help, owners = f'rename the field to "{own[0]}"', frozenset(_owners(tool, targets))
    return [Hit(subject, help, field, field, path=tool.schema_path, only=owners)]


_FIELD_TYPES = {"title": str, "icons": list, "_meta": dict}
INVALID_FIELD = Rule("invalid-field", values=("strict", "type", *_FIELD_TYPES))


@INVALID_FIELD.on_fields
def invalid_field(tool: Declaration, targets: TargetSet) -> Hits:
    if "strict" in tool.extras:
        subject, path = f'"strict": {outline(tool.extras["strict"])}', f"{tool.path}/strict"
        yield Hit(subject, "write true or false, without quotes", "strict", "strict", path=path)
    for field, due in _FIELD_TYPES.items():
        if field in tool.extras and type(value := tool.extras[field]) is not due:
            subject, help = f'"{field}": {outline(value)}', f"give it the type {TYPE_NAMES[due]}"
            yield Hit(subject, help, field, field, path=f"{tool.path}/{field}")
    kind = APIS[tool.api].wrapper_type if tool.api else None
    if kind and tool.wrapper is not None and tool.wrapper.get("type") != kind:
        subject, help = f'a tool without "type": "{kind}"', f'put that beside "{kind}"'
        yield Hit(subject, help, "type", "type", path=tool.path)


@MISPLACED_FIELD.on_fields
def misplaced_field(tool: Declaration, targets: TargetSet) -> Hits:
    for field in tool.extras:
        if field in _OF_A_SCHEMA:
            subject = f'"{field}" outside the schema, where it has no effect'
            yield Hit(subject, _MOVE_IN, field, path=f"{tool.path}/{field}")
    outer, _, holder = tool.path.rpartition("/")
    inside = {"name": tool.name, "description": tool.description, "strict": tool.strict}
    for field, value in (tool.wrapper or {}).items():
        if inside.get(field, value) != value:
            subject = f'"{field}" outside "{holder}", where it has no effect'
            yield Hit(subject, f'move it into "{holder}"', field, path=f"{outer}/{field}")


@MISPLACED_FIELD.on_shape
def strict_in_the_schema(shape: Shape) -> Hits:
    if not shape.role and shape.has("strict"):
        subject = '"strict" inside the schema, where it has no effect'
        yield Hit(subject, 'remove it, or put it beside "name" to ask for strict mode', "strict")


@MISPLACED_FIELD.on_node(lambda shape: not (shape.role or set(shape.keywords) <= STANDARD))
def parameters_in_the_root(node: Json, shape: Shape, subject: Subject) -> Hits:
    if names := autocorrect.stray_properties(node):
        text = f'{quoted(names, most=3)} outside "properties", so the tool takes no arguments'
        yield Hit(text, 'move each parameter into "properties"', names[0])


UNSUPPORTED_STRICT = Rule("unsupported-strict", rewrites.NORMALISE)


@UNSUPPORTED_STRICT.on_tool
def unsupported_strict(tool: Declaration, targets: TargetSet) -> Hits:
    if tool.strict is None or tool.output:
        return ()
    path, owners = f"{tool.path}/strict", frozenset(_owners(tool, targets))
    return [Hit('the field "strict" here', "remove it", "strict", path=path, only=owners)]


TWO_SCHEMAS = Rule("two-schemas")


@TWO_SCHEMAS.on_fields
def two_schemas(tool: Declaration, targets: TargetSet) -> Hits:
    keys = APIS[tool.api].schema_keys if tool.api and tool.dialect else ()
    for field in keys:
        if field in tool.extras:
            path = f"{tool.path}/{field}"
            yield Hit("a tool with two schemas", f'keep only "{keys[0]}"', path=path)


INVALID_EXAMPLE = Rule("invalid-example")


@INVALID_EXAMPLE.on_fields
def invalid_example(tool: Declaration, targets: TargetSet) -> Hits:
    if "input_examples" not in tool.extras:
        return
    try:
        validator = validators.compile_schema(tool.schema)
    except (ValueError, TypeError):
        return
    for index, example in objects(tool.extras["input_examples"]):
        if not validator.is_valid(example):
            path = f"{tool.path}/input_examples/{index}"
            subject = f"the example {outline(example)}, which the schema does not allow"
            yield Hit(subject, "correct the example", path=path)


STRICT_UNSET = Rule("strict-unset", rewrites.NORMALISE)


@STRICT_UNSET.on_schema
def strict_unset(subject: Subject) -> Hits:
    tool = subject.tool
    optional = [
        name for node, _, _ in subject.schema.nodes for name in measure.optional_names(node)
    ]
    if optional:
        yield Hit(
            f'optional properties ({quoted(optional, most=3)}) with "strict" unsaid',
            'add "strict": false, so that the server does not make them required',
            convert="add it",
            path=tool.path,
        )
