"""An object that a stream sends in pieces, whatever fields the server puts in it."""

from collections import defaultdict
from itertools import groupby
from typing import Any

from schemalint.jsondata import Json
from schemalint.text import whole_characters

_LABELS = ("id", "type", "role", "name", "channel", "format", "phase")
_SIGNATURES = ("signature", "Signature", "opaque")
_TEXTS = ("text", "summary", "thinking")


class Deltas:
    """Text and lists are joined. Labels and signatures, which servers repeat, are only set."""

    def __init__(self) -> None:
        self._fixed: Json = {}
        self._pieces: defaultdict[str, list[Any]] = defaultdict(list)  # of text, or list items
        self._nested: defaultdict[str, Deltas] = defaultdict(Deltas)

    def add(self, delta: Json, *skipped: str) -> None:
        for key, value in delta.items():
            if value is None or key in skipped:
                continue
            if type(value) is str and key not in _LABELS and not key.endswith(_SIGNATURES):
                self._pieces[key].append(value)
            elif type(value) is dict:
                self._nested[key].add(value)
            elif type(value) is list:
                for item in value:
                    self._add_item(self._pieces[key], item)
            elif value != "" or key not in self._fixed:
                self._fixed[key] = value

    @staticmethod
    def _add_item(items: list[Any], item: Any) -> None:
        if type(item) is not dict:
            items.append([item])  # wrapped, to tell it from a piece of text
            return
        if not (items and isinstance(items[-1], Deltas) and items[-1]._goes_on_in(item)):
            items.append(Deltas())
        items[-1].add(item)

    def _goes_on_in(self, item: Json) -> bool:
        """Whether a list's next item continues this one's text. A signature ends the text."""
        own = self._fixed
        return (
            not own.get("signature")
            and not self._pieces.keys().isdisjoint(_TEXTS)
            and all(item.get(key) == own.get(key) for key in ("type", "index"))
            and item.get("id") in (None, own.get("id"))
        )

    def whole(self) -> Json:
        nested = {key: part.whole() for key, part in self._nested.items()}
        return self._fixed | {key: _joined(p) for key, p in self._pieces.items()} | nested


def _joined(pieces: list[Any]) -> str | list[Any]:
    if all(type(piece) is str for piece in pieces):
        return whole_characters("".join(pieces))
    items: list[Any] = []
    # A field may be text in one delta and a list of parts in another.
    for kind, run in groupby(filter(None, pieces), type):
        if kind is str:
            items.append({"type": "text", "text": _joined(list(run))})
        else:
            items += [piece.whole() if kind is Deltas else piece[0] for piece in run]
    return items
