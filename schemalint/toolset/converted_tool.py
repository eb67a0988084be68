"""One tool of a toolset, or one output schema, converted."""

from functools import cached_property
from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.arguments.checker import Checker
from schemalint.downgrade.codec import Encoding, Unfit, encode
from schemalint.downgrade.convert import Original
from schemalint.downgrade.policy import Policy
from schemalint.errors import ConversionError, InputError
from schemalint.schema.draft2020 import ROOT, NodeValidators
from schemalint.schema.merge import without
from schemalint.toolset.conversion import conversion_of, packed, unpacked
from schemalint.toolset.options import Options
from schemalint.wire.tools import Declaration


class ConvertedTool:
    """The checker is built at its first use, since most tools are sent far more than called."""

    def __init__(self, tool: Declaration, policy: Policy | None, options: Options) -> None:
        """Raises ConversionError. With no policy, the schema goes as written."""
        self.tool, self.options = packed(tool), options
        self.conversion = conversion_of(tool, bytes(self.tool.schema), policy, options)
        self.sent_name: str = tool.name

    def __getstate__(self) -> dict[str, Any]:
        return without(vars(self), "checker", "_shown")

    @cached_property
    def checker(self) -> Checker:
        tool, options = self.tool, self.options
        # A binding belongs to one toolset's handler, so its checker is not shared.
        known = {} if tool.binding else self.conversion.ways_back
        key = (self.sent_name, tool.namespace, tool.output, options.extra, options.formats)
        if key not in known:
            original, codec = Original(unpacked(tool)), self.conversion.codec
            forbid = options.extra == "forbid"
            known[key] = Checker(
                tool, original, codec, self.sent_name, forbid, options.formats, answer=tool.output
            )
        found: Checker = known[key]
        return found

    @cached_property
    def _shown(self) -> NodeValidators:
        root = msgspec.json.decode(self.conversion.shown or b"{}")
        return NodeValidators(root.pop("$defs", {}) | {ROOT: root})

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
