"""Edits the indented parts of YAML, and keeps every comment."""

import re
import sys
from typing import Any

import yaml

from schemalint.files.document import Span
from schemalint.files.patch import Patcher
from schemalint.files.yaml_file import YamlDocument
from schemalint.jsondata import Json


def comments_of(document: YamlDocument) -> list[tuple[int, str]]:
    """Each comment, with its offset."""
    text, found, position = document.text, [], 0
    for start, end in [*document.scalars, (len(text), len(text))]:
        comments = re.finditer(r"#[^\r\n]*", text[position:start])
        found += [(position + comment.start(), comment[0]) for comment in comments]
        position = max(position, end)
    return found


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


class YamlPatcher(Patcher):
    def __init__(self, document: YamlDocument) -> None:
        super().__init__(document)
        self.comments = comments_of(document)

    def _is_bracketed(self, span: Span) -> bool:
        return bool(re.match(r"([&!]\S*\s+)*[\[{]", self.text[span.start : span.start + 200]))

    def _block(self, value: Any, indent: str) -> str:
        step = min(max(len(self.unit), 2), 8)
        options: Any = {
            "sort_keys": False,
            "allow_unicode": True,
            "indent": step,
            "width": sys.maxsize,
        }
        text: str = yaml.dump(value, Dumper=_Dumper, **options)
        return text.removesuffix("...\n").rstrip("\n").replace("\n", f"\n{indent}")

    def _end(self, span: Span) -> int:
        """Where a member's text ends. A block scalar's span also takes in its last line break."""
        return span.key_start + len(self.text[span.key_start : span.end].rstrip())

    def _line_end(self, span: Span) -> int:
        found = re.compile(r"[^\r\n]*").match(self.text, self._end(span))
        return found.end() if found else span.end

    def _comments(self, start: int, end: int, indent: str) -> str:
        return "".join(
            f"{text}\n{indent}" for offset, text in self.comments if start <= offset < end
        )

    def _column(self, offset: int) -> str:
        return " " * (offset - self.line_start(offset))

    def replace(self, span: Span, new: Any) -> None:
        indent, end = self._column(span.start), self._end(span)
        if type(new) is str and self.text[span.start : span.start + 1] not in "\"'":
            space = " " if span.start == span.end else ""  # after a key that had no value
            self.edit(span.start, end, space + self._block(new, indent))
        elif self._is_bracketed(span) or self.indent_of(span.start) is None:
            self.edit(span.start, end, self.render(new, None))
        else:
            self.edit(
                span.start, end, self._comments(span.start, end, indent) + self._block(new, indent)
            )

    def change_members(self, span: Span, members: list[tuple[Span, bool]], added: Json) -> None:
        if self._is_bracketed(span):
            super().change_members(span, members, added)
            return
        indent = self._column(members[-1][0].key_start)
        leaving = [member for member, stays in members if not stays]
        if added and leaving:
            start, end = leaving[0].key_start, self._end(leaving.pop(0))
            self.edit(start, end, self._comments(start, end, indent) + self._block(added, indent))
        elif added:
            end = self._line_end(members[-1][0])
            self.edit(end, end, f"\n{indent}{self._block(added, indent)}")
        for member in leaving:
            start, end = member.key_start, self._line_end(member)
            if self.indent_of(start) is None:  # it follows a list's dash, so the next one moves up
                end += len(self.text[end:]) - len(self.text[end:].lstrip())
                self.edit(start, end, self._comments(start, end, indent))
            elif kept := self._comments(start, end, indent):
                self.edit(start, end, kept.rstrip())
            elif before := self.line_start(start):
                self.edit(before - len(self.newline), end, "")
            else:
                self.edit(0, end + len(self.newline), "")
