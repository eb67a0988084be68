"""Output schemas, and what an MCP tool says of its behaviour."""

from collections.abc import Iterator

from schemalint.jsondata import Json, escape, section
from schemalint.linting.rule import Fix, Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet
from schemalint.schema import autocorrect, validity
from schemalint.schema.output_schemas import in_latest_draft
from schemalint.schema.references import Schema
from schemalint.text import clip, nearest, outline, show
from schemalint.wire.tools import Declaration

INVALID_OUTPUT_SCHEMA = Rule(
    "invalid-output-schema", values=("no-schema", "invalid", "reference", "not-object", "dialect")
)
_RESTATE = Fix(lambda schema, *_: in_latest_draft(schema.root) or schema.root, harmless=True)


@INVALID_OUTPUT_SCHEMA.on_fields
def invalid_output_schema(tool: Declaration, targets: TargetSet) -> Hits:
    if "outputSchema" not in tool.extras:
        return
    root, path = tool.extras["outputSchema"], f"{tool.path}/outputSchema"
    if type(root) is not dict:
        subject = f"{outline(root)} as the output schema"
        yield Hit(subject, "write a schema, or leave the field out", None, "no-schema", path=path)
        return
    schema = Schema(root)
    hits = [*_invalid_keywords(schema, path), *_broken_references(schema, path)]
    yield from hits
    if root.get("type") != "object" and not hits:
        subject = 'an output schema without "type": "object"'
        yield Hit(subject, "wrap the result in an object", None, "not-object", path=path)
    if type(dialect := root.get("$schema")) is str and "2020-12" not in dialect:
        subject, help = f"an output schema in {show(dialect, 60)}", "write it in draft 2020-12"
        fix = _RESTATE if in_latest_draft(root) else None
        if fix:
            help += ", or let `schemalint proxy` do it"
        yield Hit(subject, help, "$schema", "dialect", fix=fix, path=f"{path}/$schema")


def _invalid_keywords(schema: Schema, base: str) -> Iterator[Hit]:
    if validity.is_valid_throughout(schema, schema.draft):
        return
    for fault in validity.faults(schema, schema.draft):
        keyword, path = fault.keyword, f"{base}{fault.pointer}/{escape(fault.keyword)}"
        subject = f"{show(keyword)}: {show(fault.node[keyword], 40)} in the output schema"
        yield Hit(subject, _help_for(fault, schema.draft), keyword, "invalid", path=path)


def _help_for(fault: validity.InvalidKeyword, draft: int) -> str:
    for mistake in autocorrect.mistakes_in(fault.node, draft):
        if mistake.keyword == fault.keyword:
            return mistake.help
    return f"correct it: {clip(validity.explain(fault, draft), 120)}"


def _broken_references(schema: Schema, base: str) -> Iterator[Hit]:
    for reference in schema.references.values():
        if reference.failure:
            keyword, path = reference.keyword, f"{base}{reference.pointer}/{reference.keyword}"
            text = show(reference.node[keyword], 80)
            subject = f"the reference {text}, which leads nowhere in the output schema"
            help = 'define it in the output schema\'s own "$defs"'
            yield Hit(subject, help, keyword, "reference", path=path)


UNSUPPORTED_OUTPUT = Rule("unsupported-output")


@UNSUPPORTED_OUTPUT.on_tool
def unsupported_output(tool: Declaration, targets: TargetSet) -> Hits:
    if not tool.output:
        return ()
    return [Hit("an output schema", "ask for a call to a tool with this schema", path=tool.path)]


APP_ONLY_TOOL = Rule("app-only-tool")


@APP_ONLY_TOOL.on_fields
def app_only_tool(tool: Declaration, targets: TargetSet) -> Hits:
    visibility = section(tool.extras, "_meta", "ui").get("visibility")
    if type(visibility) is list and "model" not in visibility:
        subject, path = "a tool that is hidden from the model", f"{tool.path}/_meta/ui/visibility"
        yield Hit(subject, 'add "model", unless only an app calls it', "visibility", path=path)


_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_ANNOTATIONS = {"title": str, **dict.fromkeys(_HINTS, bool)}

INVALID_ANNOTATION = Rule("invalid-annotation", values=("type", "misspelt", "contradiction"))


@INVALID_ANNOTATION.on_fields
def invalid_annotation(tool: Declaration, targets: TargetSet) -> Hits:
    annotations, path = tool.extras.get("annotations", {}), f"{tool.path}/annotations"
    if type(annotations) is not dict:
        subject, help = f"{outline(annotations)} as the annotations", "write an object"
        yield Hit(subject, help, "annotations", "type", path=path)
        return
    yield from _malformed_annotations(annotations, path)
    if annotations.get("readOnlyHint") is True and annotations.get("destructiveHint") is True:
        subject, key = "a tool marked both read-only and destructive", "destructiveHint"
        yield Hit(subject, "set the wrong one to false", key, "contradiction", path=f"{path}/{key}")


def _malformed_annotations(annotations: Json, path: str) -> Hits:
    for key, value in annotations.items():
        if key not in _ANNOTATIONS:
            if (meant := nearest(key, _HINTS, 0.75)) and meant not in annotations:
                subject = f"the unknown annotation {show(key)}, which has no effect"
                help = f'did you mean "{meant}"?'
                yield Hit(subject, help, key, "misspelt", path=f"{path}/{escape(key)}")
        elif value is not None and type(value) is not _ANNOTATIONS[key]:
            help = "write a string" if key == "title" else "write true or false, without quotes"
            yield Hit(f'"{key}": {outline(value)}', help, key, "type", path=f"{path}/{key}")
