"""The way back for an object whose keys were renamed, made required, or joined by others."""

from typing import Any

from schemalint.downgrade.codec import (
    Codec,
    Decoding,
    Encoding,
    Fault,
    Unfit,
    decode,
    encode,
    locate,
)
from schemalint.jsondata import Json, Steps
from schemalint.text import quoted, show

_ESCAPE = "~"  # before an invited key that is spelt like one of ours


class Fields(Codec):
    """An object with declared properties. Every key here is as sent, unless it says otherwise."""

    def __init__(self) -> None:
        self.sent_as: dict[str, str] = {}  # by original name, for each declared property
        self.renamed: dict[str, str] = {}  # the original names that differ
        self.codecs: dict[str, Codec] = {}
        self.optional: set[str] = set()  # null stands for leaving these out
        self.nullable: dict[str, None] = {}  # of those, the ones that may really be null, in order
        self.null_is_omitted: set[str] = set()  # a null for these is sent as left out
        self.may_omit_null: set[str] = set()  # the keys whose null means the same as left out
        self.listed: set[str] = set()  # null is sent as an empty list for these
        self.nulls_key: str | None = None  # the list that names such real nulls
        self.others_key: str | None = None  # the list of entries for undeclared keys
        self.others: Codec | None = None  # for that list, or else for each undeclared value
        self.invites = False  # whether undeclared keys stand beside the declared ones

    def member(self, key: str) -> tuple[Codec | None, bool]:
        return self.codecs.get(key), key in self.optional

    def changes_anything(self) -> bool:
        return bool(
            self.optional or self.null_is_omitted or self.codecs or self.renamed or self.others
        )

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        if type(sent) is not dict:
            return sent
        if self.listed:
            sent = sent | {key: None for key in self.listed if sent.get(key) == []}
        optional = self.optional
        value = {key: item for key, item in sent.items() if item is not None or key not in optional}
        for key, codec in self.codecs.items():
            if key in value:
                value[key] = codec.decode(value[key], decoding)
        if self.nulls_key:
            self._restore_nulls(value.pop(self.nulls_key, None), sent, value, decoding)
        if self.renamed or self.others or self.invites:
            return self._restore_keys(value, decoding)
        return value

    def _restore_nulls(self, names: Any, sent: Json, value: Json, decoding: Decoding) -> None:
        if names is None:
            self._refuse_nulls(sent, value, decoding)
        elif type(names) is not list or not all(map(self._is_nullable, names)):
            message = f"expected a list of names from {quoted(self.nullable, most=12)}"
            value[self.nulls_key or ""] = Fault(message, decoding)
        else:
            for name in names:
                clash = f'has a value, but "{self.nulls_key}" names it too; do one or the other'
                value[name] = None if value.get(name) is None else Fault(clash, decoding)

    def _is_nullable(self, name: Any) -> bool:
        return type(name) is str and name in self.nullable

    def _refuse_nulls(self, sent: Json, value: Json, decoding: Decoding) -> None:
        """With no list of real nulls, the object may be in its original form, where null is one."""
        for key in self.nullable:
            if key in sent and sent[key] is None:
                message = (
                    f'could mean left out or cleared; add "{self.nulls_key}": [] beside it to '
                    f'leave it out, or "{self.nulls_key}": [{show(key)}] to clear it'
                )
                value[key] = Fault(message, decoding)

    def _is_escaped(self, key: str) -> bool:
        """Whether an undeclared key is sent with one more "~", since it looks like one of ours."""
        bare = key.lstrip(_ESCAPE)
        return self.invites and (bare in self.renamed or bare == self.nulls_key)

    def _restore_keys(self, value: Json, decoding: Decoding) -> Json:
        restored: Json = {}
        entries = value.pop(self.others_key, None) if self.others_key else None
        for key, item in value.items():
            name = self.renamed.get(key, key)
            if key.startswith(_ESCAPE) and self._is_escaped(key):
                name = key[1:]
            if name in restored:
                item = Fault("is given under two names; give it once", decoding)
            elif name not in self.sent_as and not self.others_key:
                item = decode(self.others, item, decoding)
            restored[name] = item
        return restored if entries is None else self._with_entries(restored, entries, decoding)

    def _with_entries(self, restored: Json, entries: Any, decoding: Decoding) -> Json:
        """The declared properties, joined by the other keys that were sent as entries."""
        others = decode(self.others, entries, decoding)
        if type(others) is dict and (
            taken := [k for k in others if k in self.sent_as or k in restored]
        ):
            others = Fault(f"{quoted(taken)} has a field of its own; give it there", decoding)
        if type(others) is dict:
            return restored | others
        fault = others if type(others) is Fault else Fault("expected a list of entries", decoding)
        return restored | {self.others_key or "": fault}

    def encode(self, value: Any, encoding: Encoding) -> Any:
        if value is None:
            return None
        if type(value) is not dict:
            raise Unfit
        sent, nulls = self._encode_declared(value, encoding)
        sent |= {key: [] for key in self.listed if key in sent and sent[key] is None}
        others = {name: item for name, item in value.items() if name not in self.sent_as}
        sent |= self._encode_others(others, encoding)
        return sent | ({self.nulls_key: nulls} if self.nulls_key else {})

    def _encode_declared(self, value: Json, encoding: Encoding) -> tuple[Json, list[str]]:
        """The declared properties as they are sent, and the keys whose null is a real one."""
        sent: Json = {}
        nulls = []
        for name, key in self.sent_as.items():
            item = value.get(name)
            if name not in value or (item is None and key in self.null_is_omitted):
                encoding.omits_nulls |= name in value
                if key in self.optional:
                    sent[key] = None
            elif item is None and key in self.nullable:
                sent[key] = None
                nulls.append(key)
            else:
                sent[key] = encode(self.codecs.get(key), item, encoding)
                if sent[key] is None and key in self.optional:
                    raise Unfit
        return sent, nulls

    def _encode_others(self, others: Json, encoding: Encoding) -> Json:
        if self.others_key:
            return {self.others_key: encode(self.others, others, encoding)}
        keys = {name: _ESCAPE + name if self._is_escaped(name) else name for name in others}
        if any(key in self.renamed or key == self.nulls_key for key in keys.values()):
            raise Unfit
        return {keys[name]: encode(self.others, item, encoding) for name, item in others.items()}

    def locate(self, sent: Any, steps: Steps) -> Steps:
        if type(sent) is not dict or not steps:
            return steps
        if key := self.sent_as.get(str(steps[0])):
            return (key, *locate(self.codecs.get(key), sent.get(key), steps[1:]))
        if steps[0] in sent:
            codec = None if self.others_key else self.others
            return (steps[0], *locate(codec, sent[steps[0]], steps[1:]))
        if self.others_key:
            return (self.others_key, *locate(self.others, sent.get(self.others_key), steps))
        return steps
