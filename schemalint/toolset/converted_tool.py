"""One tool of a toolset, converted."""

from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.arguments.checker import Checker
from schemalint.downgrade.codec import Encoding, Unfit, encode
from schemalint.downgrade.convert import Original, convert
from schemalint.downgrade.policy import Policy
from schemalint.errors import ConversionError, InputError
from schemalint.schema.draft2020 import ROOT, NodeValidators
from schemalint.toolset.options import Options
from schemalint.wire.tools import ABSENT, Declaration


class ConvertedTool:
    """The way back is built at its first use, since most tools are sent far more than called."""

    def __init__(self, tool: Declaration, policy: Policy | None, options: Options) -> None:
        self.policy, self.options = policy, options
        # As bytes, which are small and give the garbage collector nothing to go through.
        self._written = None if tool.schema is ABSENT else msgspec.json.encode(tool.schema)
        self.tool = replace(tool, schema=ABSENT)
        self.sent_name: str = tool.name

    @cached_property
    def _way_back(self) -> tuple[Checker, NodeValidators]:
        written = ABSENT if self._written is None else msgspec.json.decode(self._written)
        original, options = Original(replace(self.tool, schema=written)), self.options
        codec, definitions = None, {}
        if self.policy:
            converted = convert(original, self.policy, options.inline_refs)
            codec, definitions = converted.codec, converted.definitions
        forbid = options.extra == "forbid"
        checker = Checker(self.tool, original, codec, self.sent_name, forbid, options.formats)
        return checker, NodeValidators(definitions)

    @property
    def checker(self) -> Checker:
        return self._way_back[0]

    def encode(self, arguments: Any) -> Any:
        """Valid original arguments as the model would send them. Raises rather than lose any."""
        try:
            value = jsondata.copy(arguments)
        except InputError as error:
            raise ConversionError(error.reason, self.tool.name) from None
        checker, shown = self._way_back
        if issues := checker.issues_of(value):
            pointer, message = jsondata.to_pointer(issues[0].steps), issues[0].message
            raise ConversionError(
                f"the arguments are not valid: {message}", self.tool.name, pointer
            )
        codec, definitions = checker.codec, shown.definitions
        try:
            sent = encode(codec, value, Encoding(shown.fits))
            fits = not definitions or shown.fits(definitions[ROOT], sent)
            if fits and (codec is None or jsondata.same(checker.restore(sent), value)):
                return sent
        except (Unfit, RecursionError):
            pass
        reason = "the arguments hold a key that the converted schema has no place for"
        raise ConversionError(reason, self.tool.name)
