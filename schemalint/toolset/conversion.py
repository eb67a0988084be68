"""One tool's schema as it is sent. Each is worked out once, and shared by every toolset."""

import msgspec
from msgspec.structs import replace

from schemalint.cache import Cache, cached_property
from schemalint.downgrade.convert import Converted, Original, convert
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import NullIsOmitted
from schemalint.downgrade.rewrites.tags import with_required_tags
from schemalint.schema import measure
from schemalint.schema.walk import walk
from schemalint.toolset.options import Options
from schemalint.wire.tools import ABSENT, Declaration


class Conversion:
    """Schemas are kept as bytes, which are small and give the garbage collector nothing to do."""

    def __init__(self, converted: Converted) -> None:
        self.schema = msgspec.json.encode(converted.schema)
        self.changes, self.codec = tuple(converted.changes), converted.codec
        self.description = converted.description
        self.shown: bytes | None = self.schema  # as JSON Schema; None if it goes as written
        if converted.downgraded is not converted.schema:
            self.shown = (
                None if converted.downgraded is None else msgspec.json.encode(converted.downgraded)
            )

    @cached_property
    def parameter_counts(self) -> tuple[int, int]:
        """How many properties are optional, and how many are unions."""
        return measure.parameter_counts(walk(msgspec.json.decode(self.schema)), definitions=True)


_conversions: Cache[Conversion] = Cache(entries=2048)


def packed(tool: Declaration) -> Declaration:
    """The tool with its schema as JSON text, which is empty if it has none."""
    text = b"" if tool.schema is ABSENT else msgspec.json.encode(tool.schema)
    return replace(tool, schema=msgspec.Raw(text))


def unpacked(tool: Declaration) -> Declaration:
    if type(tool.schema) is not msgspec.Raw:
        return tool
    return replace(tool, schema=msgspec.json.decode(tool.schema) if tool.schema else ABSENT)


def conversion_of(
    tool: Declaration, written: bytes, policy: Policy | None, options: Options
) -> Conversion:
    """With no policy, the schema as written. Raises ConversionError."""
    is_python = bool(tool.binding and tool.binding.parser)
    at_root = tool.binding.null_is_omitted if tool.binding else frozenset()
    # A tool's handler may ask which fields were set, so there a default of None is not enough.
    nulls = NullIsOmitted(options.null_is_omitted, at_root, if_default=is_python and tool.output)
    inline = options.inline_refs
    key = (tool.name, written, tool.dialect, tool.output, policy, inline, nulls, is_python)
    # A schema in a file may refer to other files, which the key says nothing of.
    in_memory = tool.home is None and tool.file is None
    if in_memory and (known := _conversions.get(key)):
        return known
    tool = unpacked(tool)
    if policy is None:
        conversion = Conversion(Converted(Original(tool).schema.root, []))
    else:
        schema, tag_changes = with_required_tags(tool.schema) if is_python else (tool.schema, [])
        original = Original(replace(tool, schema=schema))
        converted = convert(original, policy, tool.name, inline, nulls, tool.output)
        conversion = Conversion(replace(converted, changes=tag_changes + converted.changes))
    if in_memory:
        _conversions.put(key, conversion, len(written) + len(conversion.schema))
    return conversion
