"""Objects: optional properties, renamed keys, and the keys that they invite."""

from typing import TYPE_CHECKING, Any

from schemalint.downgrade import unions
from schemalint.downgrade.codec import (
    Codec,
    Decoding,
    Encoding,
    Fault,
    Part,
    Unfit,
    decode,
    encode,
    locate,
)
from schemalint.downgrade.json_text import as_text
from schemalint.downgrade.maps import OTHER_KEYS, lower_map
from schemalint.downgrade.names import unused_name
from schemalint.downgrade.widen import is_free, other_values
from schemalint.jsondata import Json, Steps
from schemalint.schema.measure import misplaced_optional
from schemalint.schema.merge import schema_for_key
from schemalint.text import quoted, show

if TYPE_CHECKING:
    from schemalint.downgrade.reshape import Reshaper


class Fields(Codec):
    """An object with declared properties. Every key here is as sent, unless it says otherwise."""

    def __init__(self) -> None:
        self.sent_as: dict[str, str] = {}  # by original name, for each declared property
        self.renamed: dict[str, str] = {}  # the original names that differ
        self.codecs: dict[str, Codec] = {}
        self.optional: set[str] = set()  # null stands for leaving these out
        self.nullable: list[str] = []  # of those, the ones that may really be null
        self.nulls_key: str | None = None  # the list that names such real nulls
        self.others_key: str | None = None  # the list of entries for undeclared keys
        self.others: Codec | None = None  # for that list, or else for each undeclared value

    def member(self, key: str) -> tuple[Codec | None, bool]:
        return self.codecs.get(key), key in self.optional

    def changes_anything(self) -> bool:
        return bool(self.optional or self.codecs or self.renamed or self.others)

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        if type(sent) is not dict:
            return sent
        optional = self.optional
        value = {key: item for key, item in sent.items() if item is not None or key not in optional}
        for key, codec in self.codecs.items():
            if key in value:
                value[key] = codec.decode(value[key], decoding)
        if self.nulls_key and (names := value.pop(self.nulls_key, None)):
            self._restore_nulls(names, value, decoding)
        if self.renamed or self.others:
            return self._restore_keys(value, decoding)
        return value

    def _restore_nulls(self, names: Any, value: Json, decoding: Decoding) -> None:
        if type(names) is not list or not all(name in self.nullable for name in names):
            message = f"expected a list of names from {quoted(self.nullable, most=12)}"
            value[self.nulls_key or ""] = Fault(message, decoding)
            return
        for name in names:
            clash = f'has a value, but "{self.nulls_key}" names it too; do one or the other'
            value[name] = None if value.get(name) is None else Fault(clash, decoding)

    def _restore_keys(self, value: Json, decoding: Decoding) -> Json:
        restored: Json = {}
        entries = value.pop(self.others_key, None) if self.others_key else None
        for key, item in value.items():
            name = self.renamed.get(key, key)
            if name in restored:
                item = Fault("is given under two names; give it once", decoding)
            elif name not in self.sent_as and not self.others_key:
                item = decode(self.others, item, decoding)
            restored[name] = item
        others = {} if entries is None else decode(self.others, entries, decoding)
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
        sent: Json = {}
        nulls = []
        for name, key in self.sent_as.items():
            if name not in value:
                sent |= {key: None} if key in self.optional else {}
            elif value[name] is None and key in self.nullable:
                sent[key] = None
                nulls.append(key)
            else:
                sent[key] = encode(self.codecs.get(key), value[name], encoding)
                if sent[key] is None and key in self.optional:
                    raise Unfit
        others = {name: item for name, item in value.items() if name not in self.sent_as}
        if self.others_key:
            sent[self.others_key] = encode(self.others, others, encoding)
        elif any(name in self.renamed or name == self.nulls_key for name in others):
            raise Unfit
        else:
            sent |= {name: encode(self.others, item, encoding) for name, item in others.items()}
        return sent | ({self.nulls_key: nulls} if self.nulls_key else {})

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


def lower_object(reshaper: "Reshaper", node: Json, at: str, root: bool = False) -> Part:
    policy = reshaper.policy
    declared = node.get("properties") or {}
    others = other_values(node, bool(declared) or root)
    if not (declared or root):
        if others is not False and is_free(others) and not policy.takes_maps:
            return as_text(reshaper, node, at, "any key may hold any value")
        if others is not False and not (policy.takes_maps or node.get("required")):
            return lower_map(reshaper, node, others, at)
    out, fields = dict(node), Fields()
    _lower_properties(reshaper, out, fields, at, root)
    if others is False and not (root or policy.can_close or fields.sent_as):
        return as_text(reshaper, node, at, "the target has no empty object", "exactly {}")
    if others is False:
        _close(reshaper, out, at, empty=not (root or fields.sent_as))
    else:
        _lower_others(reshaper, out, fields, others, at)
    if fields.nullable:
        _add_null_list(out, fields)
    if fields.optional:
        reshaper.say(out, "Use null for a field that you leave out.")
    if not fields.changes_anything():
        return Part(out)
    if "minProperties" in out or "maxProperties" in out or "propertyOrdering" in out:
        reshaper.tell(out, ["minProperties", "maxProperties", "propertyOrdering"], at)
    fields.keeps_shape = not (fields.renamed or fields.others or fields.nulls_key)
    return Part(out, fields)


def _lower_properties(reshaper: "Reshaper", out: Json, fields: Fields, at: str, root: bool) -> None:
    policy, required = reshaper.policy, out.get("required", ())
    declared = out.get("properties") or {}
    if missing := [name for name in required if name not in declared]:
        declared = declared | {name: schema_for_key(out, name) for name in missing}
        reshaper.note(at, "equivalent", f"declared {quoted(missing)}, which it requires")
    if policy.required_first and misplaced_optional(out | {"properties": declared}) is not None:
        declared = dict(sorted(declared.items(), key=lambda entry: entry[0] not in required))
        reshaper.note(at, "equivalent", "listed the required properties first")
    reshaper.text_size += len("".join(declared)) + len(declared)
    renamed = reshaper.new_keys(declared, "root" if root else "nested", at)
    needed, shown_properties = set(required), {}
    for name, child in declared.items():
        part = reshaper.lower(child, at)
        if part is None and name not in needed:
            reshaper.note(at, "equivalent", f"dropped {show(name)}, which no value satisfies")
            continue
        part = part or as_text(reshaper, child, at, "no value satisfies it")
        shown, codec = part.shown, part.codec
        key = fields.sent_as[name] = renamed.get(name, name)
        if key != name:
            fields.renamed[key], shown = name, reshaper.renamed_property(shown, name)
        if codec:
            fields.codecs[key] = codec
        if policy.requires_all and name not in needed:
            fields.optional.add(key)
            if unions.admits_null(shown, reshaper):
                fields.nullable.append(key)
            shown = unions.nullable(shown, policy)
        shown_properties[key] = shown
    if shown_properties or "properties" in out or root or policy.closes:
        out["properties"] = shown_properties
    if fields.optional:
        out["required"] = list(shown_properties)
        names = [key for key in shown_properties if key in fields.optional]
        reshaper.note(at, "reversible", f"made {quoted(names)} required, with null for left out")
    elif required or policy.requires_all:
        out["required"] = [renamed.get(name, name) for name in required]


def _close(reshaper: "Reshaper", out: Json, at: str, empty: bool) -> None:
    policy = reshaper.policy
    said = "additionalProperties" in out or "unevaluatedProperties" in out
    if "propertyNames" in out or "patternProperties" in out:
        closed = out.get("additionalProperties")
        reshaper.tell(out, ["propertyNames", "patternProperties"], at)
        out |= {} if closed is None else {"additionalProperties": closed}
    if out.pop("unevaluatedProperties", None) is not None:
        reshaper.note(at, "equivalent", 'wrote "unevaluatedProperties" as "additionalProperties"')
    if said or policy.narrows or empty:  # left open, an empty one would take any key
        out["additionalProperties"] = False
    if not said and policy.narrows:
        reshaper.note(at, "narrowed", "closed the object to undeclared keys")


def _lower_others(reshaper: "Reshaper", out: Json, fields: Fields, others: Any, at: str) -> None:
    if reshaper.policy.takes_maps:
        anything = others in (True, {}) or (is_free(others) and reshaper.policy.needs_types)
        part = None if anything else reshaper.lower(others, at)
        if part and not part.shown:
            anything, part = True, None
        if anything and others is not True:
            reshaper.note(at, "equivalent", 'wrote "additionalProperties" as true')
        reshaper.tell(out, ["propertyNames", "patternProperties"], at)
        if "additionalProperties" not in out or out.get("unevaluatedProperties") is not None:
            reshaper.note(at, "equivalent", 'said what other keys hold in "additionalProperties"')
        out.pop("unevaluatedProperties", None)
        out["additionalProperties"], fields.others = part or (True, None)
        return
    keywords = {key: out.pop(key) for key in OTHER_KEYS if key in out}
    entries = lower_map(reshaper, keywords | {"description": "Any other keys."}, others, at)
    key = fields.others_key = unused_name("other_properties", out["properties"])
    out["properties"][key], fields.others = entries
    if reshaper.policy.requires_all:
        out["required"] = [*out["required"], key]
    if reshaper.policy.closes:
        out["additionalProperties"] = False


def _add_null_list(out: Json, fields: Fields) -> None:
    key = fields.nulls_key = unused_name("set_to_null", out["properties"])
    spellable = not any('"' in name or "\n" in name for name in fields.nullable)
    out["properties"][key] = {
        "type": "array",
        "items": {"type": "string"} | ({"enum": fields.nullable} if spellable else {}),
        "description": "The fields to set to null rather than leave out. Usually empty.",
    }
    out["required"] = [*out["required"], key]
