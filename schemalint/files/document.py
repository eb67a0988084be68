"""A parsed file, which can say where the value at a JSON Pointer stands in its text."""

import codecs
from typing import Any

import msgspec

from schemalint import limits
from schemalint.errors import InputError, LimitError

_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_MISTAKES = {
    "```": "remove the Markdown fence",
    "\t": "a tab cannot stand here",
    **dict.fromkeys(("//", "/*", "#"), "JSON has no comments"),
    **dict.fromkeys("'\u2018\u201c\u201d", "use plain double quotes"),
    **dict.fromkeys(("NaN", "Infinity", "True", "False", "None"), "JSON has no such value"),
}


class Span(msgspec.Struct, frozen=True, order=True, gc=False):
    """Where a member stands in the text, as offsets. An item of a list has an empty key."""

    key_start: int
    key_end: int
    start: int
    end: int


class Document:
    """A subclass parses `text` into `value`, and finds members only when asked."""

    value: Any
    root: Span
    duplicates: list[tuple[str, Span]]  # each repeated key's pointer, and its later place

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        self._members: dict[str, dict[str, Span]] = {}
        self._spans: dict[str, Span] = {}

    def scan(self, span: Span) -> dict[str, Span]:
        """The members of the object or list at `span`, by key or index."""
        raise NotImplementedError

    def members(self, pointer: str) -> dict[str, Span]:
        if (found := self._members.get(pointer)) is None:
            found = self._members[pointer] = self.scan(self.span(pointer))
        return found

    def span(self, pointer: str) -> Span:
        """The place of the member at `pointer`, or else of its nearest ancestor."""
        if not pointer:
            return self.root
        if (found := self._spans.get(pointer)) is None:
            parent, _, key = pointer.rpartition("/")
            if "~" in key:
                key = key.replace("~1", "/").replace("~0", "~")
            found = self._spans[pointer] = self.members(parent).get(key) or self.span(parent)
        return found

    def position(self, offset: int) -> tuple[int, int]:
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)

    def syntax_error(self, reason: str, offset: int) -> InputError:
        """An error at `offset`, with a hint if the text there is a common mistake."""
        near = "".join(self.text[max(offset - 400, 0) : offset + 1].split("\n")[-2:])
        hints = [hint for start, hint in _MISTAKES.items() if self.text.startswith(start, offset)]
        if "\xa0" in near:
            hints.append("there is a no-break space just before")
        return self.error(f"{reason} ({hints[0]})" if hints else reason, offset)

    def error(self, reason: str, offset: int, kind: type[InputError] = InputError) -> InputError:
        return kind(reason, file=self.name, position=self.position(offset))


def encoding_of(data: bytes) -> str:
    """The encoding that a byte order mark names. The mark itself is then decoded as text."""
    return _MARKS.get(data[:2], "utf-8")


def decode(data: bytes, name: str) -> str:
    if len(data) > limits.FILE_BYTES:
        raise LimitError(
            f"larger than {limits.FILE_BYTES >> 20} MiB, which is the limit", file=name
        )
    try:
        text = data.decode(encoding_of(data)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        position = (
            data.count(b"\n", 0, error.start) + 1,
            error.start - data.rfind(b"\n", 0, error.start),
        )
        raise InputError(
            "not valid UTF-8; save it as UTF-8", file=name, position=position
        ) from None
    if "\0" in text[:64]:
        raise InputError("holds NUL bytes, so it is binary or UTF-16; save it as UTF-8", file=name)
    return text.replace("\r", "\n") if "\n" not in text else text


def encode_like(data: bytes, text: str) -> bytes:
    """The inverse of `decode`: the text with the encoding, mark and line ends that `data` has."""
    old = data.decode(encoding := encoding_of(data))
    if "\n" not in old and "\r" in old:
        text = text.replace("\n", "\r")
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    return (mark + text).encode(encoding)
