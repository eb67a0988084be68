"""JSON, JSON with comments, and JSON Lines."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.errors import InputError, LimitError
from schemalint.files.document import Document, Span

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_SCALAR = rf"({_STRING}|[^\s,\]}}\[{{]++)?"
_KEY = rf"[\s,]*+({_STRING})\s*+:\s*+"
_ITEM = r"[\s,]*+(?=[^\]])()"
# A string or comment that never ends is kept whole, for the parser to report.
_UP_TO_QUOTE = _STRING + "?"
_COMMENT = rf"(?s)({_UP_TO_QUOTE}|/\*(?!.*?\*/).*)|//[^\r\n]*+|/\*.*?\*/"
_match_key = re.compile(_KEY).match
_raw_members = msgspec.json.Decoder(dict[str, msgspec.Raw] | list[msgspec.Raw]).decode


class JsonDocument(Document):
    kind = "JSON"
    comments: tuple[str, ...] = ()

    def __init__(self, text: str, name: str) -> None:
        super().__init__(text, name)
        self.duplicates = []
        # Comments are blanked, so offsets still match.
        self.code = text = self._without_extras(text)
        start = len(text) - len(text.lstrip()) if text[:1].isspace() else 0
        self.root = Span(start, start, start, len(text))
        self.value = self._parse(text, 0, "")

    def _without_extras(self, text: str) -> str:
        return text

    def _parse(self, text: str, offset: int, pointer: str) -> Any:
        data = text.encode()
        try:
            return jsondata.parse(data)
        except ValueError:
            pass
        try:
            value = jsondata.parse(data, unique_keys=False)
        except ValueError as error:
            raise self._explained(error, data, offset) from None
        self._find_duplicates(offset + len(text) - len(text.lstrip()), pointer)
        return value

    def _explained(self, error: ValueError, data: bytes, offset: int) -> InputError:
        reason, _, place = str(error).rpartition(" at line ")
        line, column = map(int, place.split(" column "))
        lines = data.split(b"\n", line)[:line]
        before = b"\n".join([*lines[:-1], lines[-1][: max(column - 1, 0)]])
        offset += len(before.decode(errors="ignore"))
        if isinstance(error, jsondata.TooDeep):
            return self.error(jsondata.TOO_DEEP, offset, LimitError)
        return self.syntax_error(f"not valid {self.kind}: {reason}", offset)

    def _find_duplicates(self, start: int, pointer: str) -> None:
        seen = set()
        for key, span in self._each_member(start):
            below = f"{pointer}/{jsondata.escape(key)}"
            if key in seen:
                self.duplicates.append((below, span))
            seen.add(key)
            self._find_duplicates(span.start, below)

    def scan(self, span: Span) -> dict[str, Span]:
        text, end = self.code, span.start
        if text[end] not in "{[" or self.duplicates:
            return dict(self._each_member(end))
        # Twice as fast as `_each_member`, since msgspec measures values without building them.
        members, is_ascii = {}, text.isascii()
        raws: Any = _raw_members(text[end : span.end])
        match = _match_key
        if type(raws) is list:
            raws, match = (
                {str(index): raw for index, raw in enumerate(raws)},
                re.compile(_ITEM).match,
            )
        for key, raw in raws.items():
            found = match(text, end + 1)
            assert found
            key_start, key_end = found.span(1)
            start = found.end()
            end = start + len(raw if is_ascii else str(raw, "utf-8"))
            members[key] = Span(key_start, key_end, start, end)
        return members

    def _each_member(self, start: int) -> Iterator[tuple[str, Span]]:
        """The key and span of each member of the object or list at `start`, repeats too."""
        import json

        text, skip_value = self.code, json.JSONDecoder().raw_decode
        if text[start] not in "{[":
            return
        is_object = text[start] == "{"
        match = re.compile((_KEY if is_object else _ITEM) + _SCALAR).match
        index, end = 0, start + 1
        while found := match(text, end):
            key, scalar = found.groups()
            end = found.end()
            if scalar is None:
                start, end = end, skip_value(text, end)[1]
            else:
                start = end - len(scalar)
            span = Span(found.start(1), found.end(1), start, end)
            if is_object:
                yield json.loads(key) if "\\" in key else key[1:-1], span
            else:
                yield str(index), span
                index += 1


class JsoncDocument(JsonDocument):
    """Comments and trailing commas read as white space."""

    kind = "JSON with comments"

    def _without_extras(self, text: str) -> str:
        def blank(found: re.Match[str]) -> str:
            return found[1] or re.sub(r"[^\r\n]", " ", found[0])

        self.comments = tuple(found[0] for found in re.finditer(_COMMENT, text) if not found[1])
        return re.sub(rf"({_UP_TO_QUOTE})|,(?=\s*+[\]}}])", blank, re.sub(_COMMENT, blank, text))


class JsonLinesDocument(JsonDocument):
    """Reads as the list of its lines' values."""

    kind = "JSON Lines, which has one whole value a line"

    def __init__(self, text: str, name: str) -> None:
        Document.__init__(self, text, name)
        self.duplicates, self.value, self.code = [], [], text
        self.root = Span(0, 0, -1, len(text))
        self._lines: dict[str, Span] = {}
        for found in re.finditer(r"\S[^\n]*", text):
            index, start = str(len(self.value)), found.start()
            self.value.append(self._parse(found[0], start, f"/{index}"))
            self._lines[index] = Span(start, start, start, start + len(found[0].rstrip()))

    def scan(self, span: Span) -> dict[str, Span]:
        return self._lines if span is self.root else super().scan(span)
