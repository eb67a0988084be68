"""The third form of a tool or an output schema: what is sent, and the way back from it."""

from typing import Any

import msgspec

from schemalint import cache, jsondata
from schemalint.arguments.binding import Binding
from schemalint.arguments.call import Call, Restored
from schemalint.arguments.checker import Checker
from schemalint.cache import Cache
from schemalint.downgrade.changes import Change, SchemaChange
from schemalint.downgrade.codec import Encoding, Unfit, encode
from schemalint.downgrade.convert import Conversion, Original
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json
from schemalint.schema.draft2020 import ROOT, NodeValidators
from schemalint.toolset.options import Options
from schemalint.wire.tools import Definition

_checkers: Cache[Checker] = cache.shared("checkers")
_validators: Cache[NodeValidators] = cache.shared("downgraded validators")
_HEAVIEST = 2**21  # bytes that one checker counts for, so that even the largest is kept


class CompiledTool(msgspec.Struct, frozen=True, eq=False):
    """A definition, converted for some targets and written for an API. A `Compiler` makes it."""

    definition: Definition  # the original
    sent: Definition  # as the model sees it
    entry: Json  # `sent` in the API's form. It holds ready-made JSON text: see `plain_entry`
    conversion: Conversion  # of its schema
    changes: tuple[SchemaChange, ...]  # to its schema, its name and its other fields
    options: Options
    is_strict: bool = False  # it goes in strict mode
    keeps_schema: bool = False  # it is a request's own, and its schema goes just as it was written
    needs_name: bool = False  # its name is refused, or has to take in its namespace
    group: Json | None = None  # the namespace that the API itself keeps it in
    dropped_beside: tuple[str, ...] = ()  # of the keys in the entry around its fields
    # Its Python code. Only a copy that belongs to one toolset has this, and never a cached tool.
    binding: Binding | None = None

    @property
    def reshapes(self) -> bool:
        """Whether a value has to be translated between the original schema and the sent one."""
        return self.conversion.codec is not None

    @property
    def lost_strict(self) -> bool:
        """Whether strict mode was asked for, and its changes say why it goes without."""
        return any(kind == "not-strict" for _, kind, _ in self.changes)

    def plain_entry(self) -> Json:
        """A new copy of `entry`, in plain JSON types."""
        plain: Json = msgspec.json.decode(msgspec.json.encode(self.entry))
        return plain

    def named_changes(self) -> list[Change]:
        return [Change(self.definition.name, *change) for change in self.changes]

    def check(self, sent: Any, repair: bool = True) -> Call:
        """Parses and restores what the model sent, and validates it against the original."""
        return self.checker.check(sent, repair)

    def check_original(self, value: Any) -> Call:
        """Validates a value that is already in the original shape, and repairs nothing."""
        return self._checker(None, self.definition.name).check(value, may_repair=False)

    def restore(self, sent: Any) -> Restored:
        """Undoes the conversion of a parsed value, even an invalid one, if that can be done."""
        return self.checker.restore_unjudged(sent)

    def encode(self, original: Any) -> Any:
        """A valid original value as the model would send it. Raises rather than lose any of it."""
        name, is_output = self.definition.name, self.definition.output
        kind, what = ("output", "the value") if is_output else ("tool", "the arguments")
        try:
            value = jsondata.copy(original)
        except InputError as error:
            raise ConversionError(error.reason, name, None, kind) from None
        if issues := self.checker.issues_of(value):
            reason = f"{what} {'is' if is_output else 'are'} not valid: {issues[0].message}"
            raise ConversionError(reason, name, jsondata.to_pointer(issues[0].steps), kind)
        downgraded = _downgraded_validators(self.conversion)
        try:
            sent = encode(self.conversion.codec, value, encoding := Encoding(downgraded.fits))
            fits = downgraded.fits(downgraded.definitions[ROOT], sent)
            if fits and self._restores(sent, value, encoding):
                return sent
        except (Unfit, RecursionError):
            pass
        reason = f"the converted schema has no place for a key of {what}"
        raise ConversionError(reason, name, None, kind)

    def fits_as_sent(self, value: Any) -> bool:
        """Whether a parsed value is one that the model could have sent, and is valid as such."""
        downgraded = _downgraded_validators(self.conversion)
        return downgraded.fits(downgraded.definitions[ROOT], value) and self.check(value, False).ok

    def _restores(self, sent: Any, value: Any, encoding: Encoding) -> bool:
        restored = self.checker.restore(sent)
        if encoding.omits_nulls:
            return jsondata.same(_without_nulls(restored), _without_nulls(value))
        return jsondata.same(restored, value)

    @property
    def checker(self) -> Checker:
        """Built at its first use, since most tools are sent far more often than called."""
        return self._checker(self.conversion, self.sent.name)

    def _checker(self, conversion: Conversion | None, sent_name: str) -> Checker:
        definition, parser = self.definition, self.binding.parser if self.binding else None
        forbid, formats = self.options.extra == "forbid", self.options.formats
        checkers = cache.kept_by(parser, _checkers)
        key = (definition, conversion, sent_name, forbid, formats)
        if (checker := checkers.get(key)) is None:
            checker = Checker(
                definition,
                Original(definition),
                conversion.codec if conversion else None,
                sent_name,
                forbid,
                formats,
                answer=definition.output,
                parser=parser,
            )
            checkers.put(key, checker, min(len(definition.schema_json), _HEAVIEST))
        return checker


def _downgraded_validators(conversion: Conversion) -> NodeValidators:
    if (validators := _validators.get(conversion)) is None:
        text = conversion.downgraded_json or b"{}"
        root = msgspec.json.decode(text)
        validators = NodeValidators(root.pop("$defs", {}) | {ROOT: root})
        _validators.put(conversion, validators, len(text))
    return validators


def _without_nulls(value: Any) -> Any:
    if type(value) is dict:
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if type(value) is list else value
