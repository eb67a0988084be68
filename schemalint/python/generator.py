"""Makes a type's JSON Schema. Pydantic's own can rule out values that the type takes."""

import math
import re
from types import NoneType
from typing import Any, ClassVar

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticSerializationError

from schemalint import jsondata
from schemalint.jsondata import Json, without

_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}
_INLINE_FLAGS = re.compile(r"(?:\(\?[a-z]+\))*")
_WIDEST_CHARACTER = 4  # bytes
_BYTES_FORMATS = {"utf8": "binary", "base64": "base64url", "hex": "hex"}


def is_json_scalar(value: Any) -> bool:
    kind = type(value)
    return math.isfinite(value) if kind is float else kind in (NoneType, bool, int, str)


class Faithful(GenerateJsonSchema):
    """Differs from Pydantic only where the model would be told something untrue."""

    def str_schema(self, schema: Any) -> Any:
        shown, pattern = super().str_schema(schema), schema.get("pattern")
        if isinstance(pattern, re.Pattern):
            shown["pattern"] = _with_flags(pattern)
        return shown

    def bytes_schema(self, schema: Any) -> Any:
        """Pydantic shows how bytes are written, which need not be how they are read."""
        encoding = self._config.val_json_bytes
        shown: Json = super().bytes_schema(schema) | {"format": _BYTES_FORMATS[encoding]}
        # The bounds count bytes. Plain text has at most as many characters, and encoded text more.
        if encoding != "utf8":
            return without(shown, "maxLength")
        if "minLength" in shown:
            shown["minLength"] = math.ceil(shown["minLength"] / _WIDEST_CHARACTER)
        return shown

    def tagged_union_schema(self, schema: Any) -> Any:
        """A function may choose among branches that overlap."""
        shown = super().tagged_union_schema(schema)
        if callable(schema["discriminator"]) and "oneOf" in shown:
            shown["anyOf"] = shown.pop("oneOf")
        return shown

    def generate_inner(self, schema: Any) -> Any:
        shown = super().generate_inner(schema)
        if "keys_schema" in schema and "propertyNames" in (own := self.resolve_ref_schema(shown)):
            own["propertyNames"] = self._as_keys(own["propertyNames"])
        return shown

    def _as_keys(self, names: Json) -> Json:
        """A key is text, also where it stands for a member of an IntEnum."""
        members = self.resolve_ref_schema(names).get("enum", ())
        if members and all(type(member) is int for member in members):
            return {"enum": [str(member) for member in members]}
        return names


def _with_flags(pattern: re.Pattern[str]) -> str:
    inline = _INLINE_FLAGS.match(pattern.pattern)
    written = inline[0] if inline else ""
    flags = "".join(c for c, flag in _FLAGS.items() if pattern.flags & flag and c not in written)
    return f"(?{flags}){pattern.pattern}" if flags else pattern.pattern


class Untitled(Faithful):
    ignored_warning_kinds: ClassVar[Any] = {"skipped-choice", "non-serializable-default"}  # type: ignore[misc]

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # it would only repeat the key

    def dataclass_args_schema(self, schema: Any) -> Any:
        settable = [field for field in schema["fields"] if field.get("init", True)]
        return super().dataclass_args_schema(schema | {"fields": settable})

    def encode_default(self, dft: Any) -> Any:
        if is_json_scalar(dft) or (type(dft) in (list, dict) and not dft):
            return dft  # Pydantic would build a serializer for each
        if not jsondata.is_finite(dft):  # infinity would be shown as null
            raise PydanticSerializationError("JSON has no such number")
        return super().encode_default(dft)

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value  # their order is already the same each time
