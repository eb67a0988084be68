"""Compares a file before and after a fix, and masks the values outside its tools."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from schemalint import jsondata
from schemalint.files.document import Document
from schemalint.files.reading import Source
from schemalint.secrets import MASK, redact
from schemalint.wire.tools import Declaration

_CONTENT = r"""[^\s{}\[\],:"'-](?:[^\n]*[^\s{}\[\],:"'])?"""  # of a line, without punctuation
_NO_SECRETS = ("function", "true", "false", "null")
_LONG, _PIECE = 1000, 50  # lines of one tool that are compared whole, and of its pieces if longer
Cut = tuple[int, int]  # the index of a line before the fix, and after it


class Listing(NamedTuple):
    lines: list[str]
    masked: list[str]  # the same lines, masked
    schema_starts: list[int]  # the index of the line on which each schema starts

    def is_clear(self, indexes: range) -> bool:
        return all(self.lines[index] == self.masked[index] for index in indexes)


class TextChange(NamedTuple):
    """Indexes of the lines that go, and of those that take their place."""

    old: range
    new: range


class TextComparison(NamedTuple):
    before: Listing
    after: Listing
    changes: list[TextChange]

    def masks_a_change(self) -> bool:
        """Whether a changed line is masked. Such a patch can be read, but not applied."""
        return not all(
            self.before.is_clear(old) and self.after.is_clear(new) for old, new in self.changes
        )


def compare(before: Source, after: Source) -> TextComparison:
    old, new = _listing(before), _listing(after)
    return TextComparison(old, new, list(_changes(old, new)))


def _changes(before: Listing, after: Listing) -> Iterator[TextChange]:
    """Compares one tool at a time, since difflib takes quadratic time in the number of lines."""
    starts = zip(before.schema_starts, after.schema_starts, strict=False)
    cuts = [(0, 0), *starts, (len(before.lines), len(after.lines))]
    cuts += [cut for part in pairwise(cuts) for cut in _cuts_within(before, after, *part)]
    for (old, new), (old_end, new_end) in pairwise(sorted(cuts)):
        matcher = SequenceMatcher(None, before.lines[old:old_end], after.lines[new:new_end])
        for kind, a, a_end, b, b_end in matcher.get_opcodes():
            if kind != "equal":
                yield TextChange(range(old + a, old + a_end), range(new + b, new + b_end))


def _cuts_within(before: Listing, after: Listing, start: Cut, end: Cut) -> Iterator[Cut]:
    """Further places to cut a long tool: at lines that stand just once on each side."""
    old, new = range(start[0], end[0]), range(start[1], end[1])
    if len(old) <= _LONG:
        return
    places, last = _single_lines(after.lines, new), start
    for line, index in _single_lines(before.lines, old).items():
        if index >= last[0] + _PIECE and places.get(line, -1) > last[1]:
            yield (last := (index, places[line]))


def _single_lines(lines: list[str], indexes: range) -> dict[str, int]:
    counts = Counter(lines[index] for index in indexes)
    return {lines[index]: index for index in indexes if counts[lines[index]] == 1}


def _listing(source: Source) -> Listing:
    assert source.document
    document, text = source.document, source.document.text
    tools = [(r.prefix, tool) for r in source.requests for tool in r.declarations()]
    schemas = [prefix + tool.schema_path for prefix, tool in tools]
    public = {prefix + path for prefix, tool in tools for path in _public_paths(tool)}
    parts, done = [], 0
    for start, end in sorted(_public_spans(document, "", public)):
        if start >= done:  # an alias in YAML repeats a span
            parts += [_masked(text[done:start]), text[start:end]]
            done = end
    masked = _lines("".join(parts) + _masked(text[done:]))
    offsets = sorted(max(document.span(path).key_start, 0) for path in schemas)
    return Listing(_lines(text), list(map(redact, masked)), list(_line_indexes(text, offsets)))


def _public_paths(tool: Declaration) -> list[str]:
    """The fields that a model is sent, which hold no secret. One of the wrong type might."""
    fields = [
        (tool.schema_path, tool.schema, dict),
        (f"{tool.path}/outputSchema", tool.extras.get("outputSchema"), dict),
        (f"{tool.path}/name", tool.name, str),
        (f"{tool.path}/description", tool.description, str),
    ]
    return [path for path, value, due in fields if type(value) is due]


def _public_spans(document: Document, pointer: str, public: set[str]) -> Iterator[tuple[int, int]]:
    if pointer in public:
        span = document.span(pointer)
        yield max(span.start, 0), span.end
        return
    for key, member in document.members(pointer).items():
        yield member.key_start, member.key_end
        yield from _public_spans(document, f"{pointer}/{jsondata.escape(key)}", public)


def _masked(text: str) -> str:
    return re.sub(_CONTENT, lambda found: found[0] if found[0] in _NO_SECRETS else MASK, text)


def _lines(text: str) -> list[str]:
    """Split at line feeds alone, as `patch` does."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _line_indexes(text: str, offsets: list[int]) -> Iterator[int]:
    index = counted_to = 0
    for offset in offsets:
        index += text.count("\n", counted_to, offset)
        counted_to = offset
        yield index
