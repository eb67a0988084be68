"""What `diff` reports."""

from typing import Any, Literal

import msgspec

Verdict = Literal["breaking", "unproven", "compatible"]
VERDICTS: tuple[Verdict, ...] = ("breaking", "unproven", "compatible")


class Difference(msgspec.Struct, frozen=True):
    """One change between two versions of a tool.

    Attributes:
        tool: The tool's name, after its namespace and a dot if it has one.
        pointer: The JSON Pointer of the subschema that changed, in the new schema or in the
            file that it refers to. For a removed property, where it would stand. None if the
            change is not in a schema.
        verdict: "breaking" if a caller is shown to break, "compatible" if it is proved that none
            does, and otherwise "unproven".
        message: What changed. For "unproven", also why it could not be decided.
        example: For a breaking change of schema, arguments that the old tool takes and the new one
            refuses. For an output, a value that the new one may give and the old one refuses.
        output: Whether the change is in the schema of an output, and not of the arguments.
        property: The name of the nearest property, where the change is in or below one.
        server: The MCP server that lists the tool, where several were read.
        file: The file that the change is in, if there is one. For a removed tool, the old file.
        path: The JSON Pointer within the whole input, or None for a removed tool.
    """

    tool: str
    pointer: str | None
    verdict: Verdict
    message: str
    example: Any = None
    output: bool = False
    property: str | None = None
    server: str | None = None
    file: str | None = None
    path: str | None = None


def in_schema(
    verdict: Verdict, pointer: str, steps: tuple[str | int, ...], message: str, example: Any = None
) -> Difference:
    """A difference that has yet to be told its tool. `steps` lead to its place in a value."""
    names = [step for step in steps if isinstance(step, str)]
    return Difference("", pointer, verdict, message, example, property=names[-1] if names else None)
