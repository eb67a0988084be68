"""The text of one call's arguments, as a stream sends it piece by piece."""

import json
import re
from typing import Any

from schemalint.text import whole_characters
from schemalint.wire.replies import arguments_object

# A brace, or a string. If that is not closed yet, the group holds its unfinished escape.
_TOKEN = re.compile(r'(?s)[{}]|"(?:[^"\\]++|\\.)*+(?:"|(\\?)\Z)')
_DEPTHS = {"{": 1, "}": -1}


class Fragments:
    def __init__(self, free_text: bool = False) -> None:
        self.free_text = free_text  # a custom tool's input, which is no JSON
        self._pieces: list[str] = []
        self._cumulative = False  # so far, each piece has begun with the one before
        self._progress = _Progress()

    def __bool__(self) -> bool:
        return bool(self._pieces)

    def add(self, fragment: Any) -> None:
        if not fragment:
            return
        piece = fragment if type(fragment) is str else json.dumps(fragment)
        if not self._pieces:
            self._cumulative = not self.free_text and begins_object(piece)
        elif self._cumulative:
            self._cumulative, self._progress = piece.startswith(self._pieces[-1]), _Progress()
        self._pieces.append(piece)

    @property
    def text(self) -> str:
        return whole_characters(self._pieces[-1] if self._cumulative else "".join(self._pieces))

    @property
    def is_complete(self) -> bool:
        """Whether they make one whole object. It is cheap to ask again after each piece."""
        progress, pieces = self._progress, self._pieces
        if progress.pieces < len(pieces):
            unread = pieces[-1] if self._cumulative else "".join(pieces[progress.pieces :])
            progress.pieces = len(pieces)
            if progress.has_ended:
                progress.is_object &= unread.isspace()
            elif progress.ends_in(unread):
                progress.is_object = arguments_object(self.text) is not None
        return progress.is_object


class _Progress:
    """How far the braces of a text have been counted."""

    def __init__(self) -> None:
        self.pieces = self._depth = 0
        self.has_ended = self.is_object = False
        self._open_string = ""

    def ends_in(self, text: str) -> bool:
        for token in _TOKEN.finditer(self._open_string + text):
            self._open_string = "" if token[1] is None else '"' + token[1]
            self._depth += _DEPTHS.get(token[0], 0)
            if self._depth <= 0:
                self.has_ended = True
                break
        return self.has_ended


def begins_object(fragment: Any) -> bool:
    return str(fragment).lstrip().startswith("{")
