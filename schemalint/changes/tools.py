"""Compares two versions of a list of tools."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from schemalint.changes import matching, renames
from schemalint.changes.difference import Difference, Verdict
from schemalint.changes.matching import Pair, name_of, server_of
from schemalint.changes.schemas import compare_schemas
from schemalint.files.disk import relative
from schemalint.jsondata import Json, canonical, copy, escape, same, section
from schemalint.schema import patterns
from schemalint.schema.references import split_foreign
from schemalint.schema.walk import walk
from schemalint.text import show
from schemalint.wire.tools import ABSENT, Declaration

# The field that holds the schema of a tool's results, in each API that has one.
OUTPUT_FIELDS = ("outputSchema", "output_schema", "responseJsonSchema", "response")


def compare_tools(
    old: list[Declaration],
    new: list[Declaration],
    progress: Callable[[list[Pair]], Iterable[Pair]] = iter,
) -> list[Difference]:
    pairs = list(matching.pairs(old, new))
    removed = [before for before, after in pairs if before and not after]
    added = [after for before, after in pairs if after and not before]
    differences = list(_removals(removed, added))
    for before, after in progress(pairs):
        if before and after:
            differences += _changes(before, after)
        elif after:
            differences.append(of_tool(after, "the tool was added"))
    return differences


def arguments_of(tool: Declaration) -> Declaration:
    """A request's structured output counts as a tool that takes nothing and gives that output."""
    schema = ABSENT if tool.output else tool.schema
    if tool.python and tool.python.has_parser and type(schema) is dict:
        schema = _with_python_patterns_spelt_out(schema)
    return _schema_alone(tool, schema, tool.schema_path, tool.dialect, False)


def _with_python_patterns_spelt_out(schema: Json) -> Json:
    r"""So that `\w` still takes letters of any script where the schema stands alone."""

    def spelt(pattern: str) -> str:
        meant = patterns.for_validator(pattern, python=True)
        return pattern if meant == patterns.for_validator(pattern) else meant

    out: Json = copy(schema)
    for node, _, _ in walk(out):
        if type(node.get("pattern")) is str:
            node["pattern"] = spelt(node["pattern"])
        if keyed := section(node, "patternProperties"):
            node["patternProperties"] = {spelt(key): value for key, value in keyed.items()}
    return out


def output_of(tool: Declaration) -> Declaration | None:
    if tool.output:
        return _schema_alone(tool, tool.schema, tool.schema_path, tool.dialect, True)
    for field in OUTPUT_FIELDS:
        if (schema := tool.extras.get(field)) is not None:
            dialect = "openapi" if field == "response" else None
            return _schema_alone(tool, schema, f"{tool.path}/{field}", dialect, True)
    return None


def _schema_alone(
    tool: Declaration, schema: Any, path: str, dialect: str | None, output: bool
) -> Declaration:
    """Without the Python type that the tool may have, since a snapshot cannot hold that."""
    dialect = dialect if dialect == "openapi" else None
    return Declaration(
        name_of(tool),
        schema=schema,
        schema_path=path,
        dialect=dialect,
        output=output,
        home=tool.home,
        file=tool.file,
    )


def of_tool(
    tool: Declaration, message: str, field: str = "name", verdict: Verdict = "compatible"
) -> Difference:
    """A difference that is not in a schema."""
    path = f"{tool.path}/{field}"
    return Difference(
        name_of(tool), None, verdict, message, server=server_of(tool), file=tool.file, path=path
    )


def _removals(removed: list[Declaration], added: list[Declaration]) -> Iterator[Difference]:
    if not removed:
        return
    gone, new = ({name_of(tool): _likeness(tool) for tool in tools} for tools in (removed, added))
    for tool in removed:
        successor = renames.renamed_to(name := name_of(tool), gone, new)
        hint = "; another server has it now" if successor == name else renames.hint(successor)
        yield replace(of_tool(tool, f"the tool was removed{hint}", verdict="breaking"), path=None)


def _likeness(tool: Declaration) -> renames.Likeness:
    has_parameters = bool(section(tool.schema, "properties"))
    return renames.Likeness(tool.description, canonical(tool.schema) if has_parameters else None)


def _changes(old: Declaration, new: Declaration) -> Iterator[Difference]:
    yield from _in_schemas(arguments_of(old), arguments_of(new), new)
    before, after = output_of(old), output_of(new)
    if before and after:
        yield from _in_schemas(before, after, new)
    elif before:
        yield replace(
            of_tool(new, "the output schema was removed", verdict="breaking"), output=True
        )
    elif after:
        yield replace(
            of_tool(new, "an output schema was added"), output=True, path=after.schema_path
        )
    if (old.description or None) != (new.description or None):
        yield of_tool(new, "the description changed", "description")
    if old.extras != new.extras or old.strict != new.strict:
        yield from _in_settings(old, new)


def _in_schemas(old: Declaration, new: Declaration, tool: Declaration) -> Iterator[Difference]:
    for found in compare_schemas(old, new):
        uri, pointer = split_foreign(found.pointer or "")
        yield replace(
            found,
            tool=name_of(tool),
            pointer=pointer,
            output=new.output,
            server=server_of(tool),
            file=_file_at(uri) if uri else tool.file,
            path=pointer if uri else new.schema_path + pointer,
        )


def _file_at(uri: str) -> str:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return relative(url2pathname(urlsplit(uri).path))


def _in_settings(old: Declaration, new: Declaration) -> Iterator[Difference]:
    before, after = _settings(old), _settings(new)
    if old.api == new.api:  # an MCP list, such as a snapshot, has no place for it
        before["strict"], after["strict"] = old.strict, new.strict
    for field in before | after:
        was, now = before.get(field), after.get(field)
        if not same(was, now):
            name = field.rpartition("/")[2]
            is_now = "is no longer set" if now is None else f"is now {show(now)}"
            had = "was not set" if was is None else f"was {show(was)}"
            yield of_tool(new, f"{name} {is_now}, and {had}", field)


def _settings(tool: Declaration) -> dict[str, Any]:
    """What clients go by besides the schemas, each under its path within the tool."""
    found = {"title": tool.extras.get("title")}
    for holder in ("annotations", "execution"):
        own = section(tool.extras, holder).items()
        found |= {f"{holder}/{escape(key)}": value for key, value in own}
    return found
