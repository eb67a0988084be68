"""Lint, downgrade and validate the JSON Schemas of language-model tools."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from schemalint.errors import (
    ConversionError,
    InputError,
    LimitError,
    SchemalintError,
    ToolError,
    UsageError,
)

if TYPE_CHECKING:
    from schemalint.arguments.call import Call, Problem
    from schemalint.downgrade.changes import Change
    from schemalint.library.linting import lint
    from schemalint.library.validation import validate
    from schemalint.linting.findings import Finding
    from schemalint.sources.objects import Namespace, Tool
    from schemalint.toolset.stream import Stream
    from schemalint.toolset.toolset import Toolset
    from schemalint.toolset.turn import Turn
    from schemalint.wire.results import File, Image

__version__ = "0.1.0"
__all__ = [
    "Call",
    "Change",
    "ConversionError",
    "File",
    "Finding",
    "Image",
    "InputError",
    "LimitError",
    "Namespace",
    "Problem",
    "SchemalintError",
    "Stream",
    "Tool",
    "ToolError",
    "Toolset",
    "Turn",
    "UsageError",
    "lint",
    "validate",
]

_HOMES = {
    "Call": "arguments.call",
    "Change": "downgrade.changes",
    "File": "wire.results",
    "Image": "wire.results",
    "Tool": "sources.objects",
    "Turn": "toolset.turn",
    "Finding": "linting.findings",
    "Namespace": "sources.objects",
    "Problem": "arguments.call",
    "Stream": "toolset.stream",
    "Toolset": "toolset.toolset",
    "lint": "library.linting",
    "validate": "library.validation",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Each command pays only for the parts that it uses.
        if name not in _HOMES:
            raise AttributeError(f"module 'schemalint' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"schemalint.{_HOMES[name]}"), name)
        return globals()[name]
