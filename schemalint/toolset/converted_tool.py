"""One tool of a toolset, or one output schema, converted."""

from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.arguments.checker import Checker
from schemalint.cache import Cache
from schemalint.downgrade.codec import Encoding, Unfit, encode
from schemalint.downgrade.convert import Original
from schemalint.downgrade.policy import Policy
from schemalint.errors import ConversionError, InputError
from schemalint.schema.draft2020 import ROOT, NodeValidators
from schemalint.toolset.conversion import conversion_of, packed, unpacked
from schemalint.toolset.options import Options
from schemalint.wire.tools import Declaration

# Compiled validators take tens of kilobytes each, so far fewer are kept than conversions.
_checkers: Cache[Checker] = Cache(entries=256)
_shown: Cache[NodeValidators] = Cache(entries=256)
_HEAVIEST = 2**21  # bytes that one checker counts for, so that even the largest is kept


class ConvertedTool:
    """The checker is built at its first use, since most tools are sent far more than called."""

    def __init__(self, tool: Declaration, policy: Policy | None, options: Options) -> None:
        """Raises ConversionError. With no policy, the schema goes as written."""
        self.tool, self.options = packed(tool), options
        self.conversion = conversion_of(tool, bytes(self.tool.schema), policy, options)
        self.sent_name: str = tool.name

    @property
    def checker(self) -> Checker:
        tool, options = self.tool, self.options
        # A binding belongs to one toolset's handler, so its checker is not shared.
        owner = self if tool.binding else self.conversion
        key = (owner, self.sent_name, tool.namespace, options.extra, options.formats)
        if (checker := _checkers.get(key)) is None:
            original, forbid = Original(unpacked(tool)), options.extra == "forbid"
            codec, name = self.conversion.codec, self.sent_name
            checker = Checker(
                tool, original, codec, name, forbid, options.formats, answer=tool.output
            )
            _checkers.put(key, checker, min(len(tool.schema), _HEAVIEST))
        return checker

    @property
    def _shown(self) -> NodeValidators:
        if (validators := _shown.get(self.conversion)) is None:
            text = self.conversion.shown or b"{}"
            root = msgspec.json.decode(text)
            validators = NodeValidators(root.pop("$defs", {}) | {ROOT: root})
            _shown.put(self.conversion, validators, len(text))
        return validators

    def encode(self, arguments: Any) -> Any:
        """Valid original arguments as the model would send them. Raises rather than lose any."""
        try:
            value = jsondata.copy(arguments)
        except InputError as error:
            raise ConversionError(error.reason, self.tool.name) from None
        what = "the value" if self.tool.output else "the arguments"
        if issues := self.checker.issues_of(value):
            pointer, message = jsondata.to_pointer(issues[0].steps), issues[0].message
            raise ConversionError(
                f"{what} {'is' if self.tool.output else 'are'} not valid: {message}",
                self.tool.name,
                pointer,
            )
        shown = self._shown
        try:
            sent = encode(self.conversion.codec, value, encoding := Encoding(shown.fits))
            if shown.fits(shown.definitions[ROOT], sent) and self._restores(sent, value, encoding):
                return sent
        except (Unfit, RecursionError):
            pass
        reason = f"the converted schema has no place for a key of {what}"
        raise ConversionError(reason, self.tool.name)

    def _restores(self, sent: Any, value: Any, encoding: Encoding) -> bool:
        restored = self.checker.restore(sent)
        if encoding.omits_nulls:
            return jsondata.same(_without_nulls(restored), _without_nulls(value))
        return jsondata.same(restored, value)


def _without_nulls(value: Any) -> Any:
    if type(value) is dict:
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if type(value) is list else value
