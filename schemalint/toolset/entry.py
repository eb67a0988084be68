"""One tool of a toolset, converted."""

from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.arguments.checker import Checker
from schemalint.downgrade.codec import Encoding, Unfit, encode
from schemalint.downgrade.convert import Converted, Original
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json
from schemalint.schema import validity
from schemalint.schema.modern import ROOT, standalone
from schemalint.wire.tools import ABSENT, Tool


class Entry:
    """It keeps only what the way back needs, since most tools are sent far more than called."""

    def __init__(
        self, tool: Tool, converted: Converted, strict: bool, forbid: bool, formats: bool
    ) -> None:
        self.strict, self.forbid, self.formats = strict, forbid, formats
        self.codec = converted.codec
        # As bytes, which are small and give the garbage collector nothing to go through.
        self._written = None if tool.schema is ABSENT else jsondata.encode(tool.schema)
        self._shown = jsondata.encode(converted.definitions)
        self.tool = replace(tool, schema=ABSENT)
        self.sent_name: str = tool.name
        self._shown_validators: dict[int, Any] = {}

    @cached_property
    def checker(self) -> Checker:
        written = ABSENT if self._written is None else msgspec.json.decode(self._written)
        original = Original(replace(self.tool, schema=written))
        return Checker(self.tool, original, self.codec, self.sent_name, self.forbid, self.formats)

    @cached_property
    def definitions(self) -> Json:
        return msgspec.json.decode(self._shown, type=Json)

    def _fits(self, shown: Json, value: Any) -> bool:
        if id(shown) not in self._shown_validators:
            whole = standalone(shown, self.definitions)
            self._shown_validators[id(shown)] = validity.compile_schema(whole).is_valid
        return bool(self._shown_validators[id(shown)](value))

    def encode(self, arguments: Any) -> Any:
        """Valid original arguments as the model would send them. Raises rather than lose any."""
        try:
            value = jsondata.copy(arguments)
        except InputError as error:
            raise ConversionError(error.reason, self.tool.name) from None
        if issues := self.checker.issues_of(value):
            pointer, message = jsondata.to_pointer(issues[0].steps), issues[0].message
            raise ConversionError(
                f"the arguments are not valid: {message}", self.tool.name, pointer
            )
        codec, definitions = self.codec, self.definitions
        try:
            sent = encode(codec, value, Encoding(self._fits))
            fits = not definitions or self._fits(definitions[ROOT], sent)
            if fits and (codec is None or jsondata.same(self.checker.restore(sent), value)):
                return sent
        except (Unfit, RecursionError):
            pass
        reason = "the arguments hold a key that the converted schema has no place for"
        raise ConversionError(reason, self.tool.name)
