"""Lint, downgrade and validate the JSON Schemas of language-model tools.

- `lint` finds what a provider will refuse in some tools or a request.
- `Toolset` converts tools for a provider, and checks and runs the model's calls.
- `Output` does the same for a structured output, and `prepare` for a whole request.
- `validate` checks arguments against one schema.

`schemalint.types` has the names for annotating your own code, such as `ApiName`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from schemalint.errors import (
    ConversionError,
    InputError,
    LimitError,
    RestoreError,
    SchemalintError,
    ToolError,
    UsageError,
)

if TYPE_CHECKING:
    from schemalint import types as types
    from schemalint.arguments.call import Call, Problem
    from schemalint.changes.difference import Difference
    from schemalint.downgrade.changes import Change
    from schemalint.gateway.wrapping import wrap
    from schemalint.library.comparing import diff
    from schemalint.library.linting import lint
    from schemalint.library.validation import validate
    from schemalint.linting.findings import Finding, Verdict
    from schemalint.python.objects import Namespace, Tool
    from schemalint.toolset.catalogue import Skipped
    from schemalint.toolset.options import OutputOptions, ToolsetOptions
    from schemalint.toolset.output import Answer, Output
    from schemalint.toolset.prepare import prepare
    from schemalint.toolset.prepared import Prepared
    from schemalint.toolset.restoring import RestoredStream, StreamRestorer
    from schemalint.toolset.stream import ReplyCollector, Stream
    from schemalint.toolset.toolset import Toolset
    from schemalint.toolset.turn import Turn
    from schemalint.wire.results import File, Image

__version__ = "0.3.0"
__all__ = [
    "Answer",
    "Call",
    "Change",
    "ConversionError",
    "Difference",
    "File",
    "Finding",
    "Image",
    "InputError",
    "LimitError",
    "Namespace",
    "Output",
    "OutputOptions",
    "Prepared",
    "Problem",
    "ReplyCollector",
    "RestoreError",
    "RestoredStream",
    "SchemalintError",
    "Skipped",
    "Stream",
    "StreamRestorer",
    "Tool",
    "ToolError",
    "Toolset",
    "ToolsetOptions",
    "Turn",
    "UsageError",
    "Verdict",
    "diff",
    "lint",
    "prepare",
    "validate",
    "wrap",
]

_HOMES = {
    "Answer": "toolset.output",
    "Call": "arguments.call",
    "Change": "downgrade.changes",
    "Difference": "changes.difference",
    "File": "wire.results",
    "Finding": "linting.findings",
    "Image": "wire.results",
    "Namespace": "python.objects",
    "Output": "toolset.output",
    "OutputOptions": "toolset.options",
    "Prepared": "toolset.prepared",
    "Problem": "arguments.call",
    "ReplyCollector": "toolset.stream",
    "RestoredStream": "toolset.restoring",
    "Skipped": "toolset.catalogue",
    "Stream": "toolset.stream",
    "StreamRestorer": "toolset.restoring",
    "Tool": "python.objects",
    "Toolset": "toolset.toolset",
    "ToolsetOptions": "toolset.options",
    "Turn": "toolset.turn",
    "Verdict": "linting.findings",
    "diff": "library.comparing",
    "lint": "library.linting",
    "prepare": "toolset.prepare",
    "validate": "library.validation",
    "wrap": "gateway.wrapping",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Each command pays only for the parts that it uses.
        if name == "types":
            return import_module("schemalint.types")
        if name not in _HOMES:
            raise AttributeError(f"module 'schemalint' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"schemalint.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]
