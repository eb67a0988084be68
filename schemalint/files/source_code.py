"""Finds where a server's tools are declared in the project's source, in any language.

It searches the text and parses nothing, so it gives a place only where there is just one.
"""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

import msgspec

from schemalint.errors import InputError
from schemalint.files.disk import read_text, relative
from schemalint.files.excerpts import Excerpt
from schemalint.files.folders import files_under
from schemalint.files.wrong_kind import LANGUAGES
from schemalint.secrets import redact

SOURCE_SUFFIXES = (".py", *LANGUAGES)
_LARGEST = 2**20  # bytes; a larger file is a bundle
_NOT_SOURCE = (
    r"(?i)^(dist|build|out|target|obj|coverage|tests?|__tests__|spec|e2e|fixtures)$"
    r"|^test_|[._](test|spec)s?\.\w+$|\.(d|min)\.\w+$"
)
_COMMENT = r"[ \t]*(//|#(?!\[)|/?\*)"

_QUOTED = r"""(?P<quote>["'`])(?P<name>[\w./:-]++)(?P=quote)"""
# The ways to write a tool's name, from the surest sign of a declaration to the weakest.
_FORMS = [
    rf"""(?i)(?:tool(?:<[^<>()]{{0,80}}>)?\(|\bname["']?\s{{0,9}}[:=(])\s{{0,99}}+{_QUOTED}""",
    r"(?i)[@\[][\w.]{0,40}tool\b(?s:.){0,400}?\b(?:def|fn|fun|func) (?P<name>\w++)",
    r"\b(?P<name>\w++)\s{0,9}[:=]\s{0,9}\w{0,20}[tT]ool\(",
    _QUOTED,
    r"\b(?:def|fn|fun|func|function) (?P<name>\w++)",
]

_STRING_OR_COMMENT = (
    r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|`(?:[^`\\]|\\.)*+`"""
    r"|//.*|/\*(?s:.)*?\*/"
)
_LONGEST_DECLARATION = 20_000  # characters
_HAS_PROPERTIES = r"\bz\s*\.\s*(?:discriminatedUnion|union|intersection)\(|\w\s*:\s*z\s*\."


class DeclaredAt(msgspec.Struct, frozen=True):
    file: str
    line: int
    column: int
    excerpt: Excerpt  # the name alone, since the rest of the line is not a schema
    text: str  # of the whole file
    end: int  # of the name, in that text

    def has_properties(self) -> bool:
        """Whether a Zod `inputSchema` beside the name is written with properties."""
        return _has_properties(self.text, self.end)


def find_declarations(names: Collection[str], folder: str) -> dict[str, DeclaredAt]:
    """The place of each tool that has exactly one, among the surest signs that it has."""
    wanted, found = frozenset(names), dict[str, dict[int, list[tuple[str, str, int]]]]()
    for file, text in _sources(folder) if wanted else ():
        if wanted.isdisjoint(re.findall(r"\w+", text) + re.findall(r"[\w./:-]+", text)):
            continue
        for rank, form in enumerate(_FORMS):
            for match in re.finditer(form, text):
                if match["name"] in wanted and not _is_comment(text, start := match.start("name")):
                    by_rank = found.setdefault(match["name"], {})
                    by_rank.setdefault(rank, []).append((file, text, start))
    surest = {name: by_rank[min(by_rank)] for name, by_rank in found.items()}
    return {name: _place(name, *places[0]) for name, places in surest.items() if len(places) == 1}


def _sources(folder: str) -> Iterator[tuple[str, str]]:
    def is_not_source(path: str) -> bool:
        return bool(re.search(_NOT_SOURCE, os.path.basename(path)))

    for path in files_under(folder, SOURCE_SUFFIXES, is_not_source):
        with suppress(InputError, OSError):  # a file that cannot be read only gives no place
            if os.path.getsize(path) <= _LARGEST:
                yield relative(path), read_text(path, regular_only=True)


def _is_comment(text: str, offset: int) -> bool:
    nearby = max(offset - 400, 0)  # so that one long line is not searched again for each name
    line_start = text.rfind("\n", nearby, offset) + 1 or nearby
    return bool(re.compile(_COMMENT).match(text, line_start, offset))


def _place(name: str, file: str, text: str, offset: int) -> DeclaredAt:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    excerpt = Excerpt("… ", shown := redact(name), len(shown))
    return DeclaredAt(file, line, column, excerpt, text, offset + len(name))


def _has_properties(text: str, name_end: int) -> bool:
    start = name_end + text.startswith(("'", '"', "`"), name_end)
    declaration = _up_to(text[start : start + _LONGEST_DECLARATION], "")
    if not (key := re.search(r"\binputSchema\s*:", declaration)):
        return False
    schema = _up_to(declaration[key.end() :], ",").strip()
    if schema.isidentifier() and (constant := re.search(rf"\bconst {schema}\s*=", text)):
        rest = text[constant.end() : constant.end() + _LONGEST_DECLARATION]
        schema = _up_to(re.split(r"\n(?=\w)", rest, maxsplit=1)[0], ";")
    return bool(re.search(_HAS_PROPERTIES, schema))


def _up_to(code: str, separator: str) -> str:
    """The code, without strings and comments, up to a separator or the bracket around it."""
    code, depth = re.sub(_STRING_OR_COMMENT, " ", code), 0
    for mark in re.finditer(r"[()\[\]{},;]", code):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0 or (depth == 0 and mark[0] == separator):
            return code[: mark.start()]
    return code
