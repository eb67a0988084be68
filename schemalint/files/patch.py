"""Edits a document's text so that it reads as a new value, and leaves the rest as it was."""

import json
import re
from typing import Any

from schemalint.files.document import Document, Span
from schemalint.jsondata import Json, escape, same


class Patcher:
    """Edits JSON, and YAML's flow style, which is the part written in brackets."""

    def __init__(self, document: Document) -> None:
        self.document, self.text = document, document.text
        self.newline = "\r\n" if "\r\n" in self.text else "\n"
        indented = re.search(r"\n([ \t]+)[^\s#]", self.text)
        self.unit = indented[1] if indented else "  "
        self._edits: set[tuple[int, int, str]] = set()

    def patched(self, value: Any) -> str:
        self.visit("", self.document.value, value)
        pieces, position = [], 0
        for start, end, text in sorted(self._edits):
            pieces += [self.text[position:start], text.replace("\n", self.newline)]
            position = end
        return "".join([*pieces, self.text[position:]])

    def edit(self, start: int, end: int, text: str) -> None:
        self._edits.add((start, end, text))

    def visit(self, pointer: str, old: Any, new: Any) -> None:
        if same(old, new):
            return
        span = self.document.span(pointer)
        if type(old) is dict and type(new) is dict and old and new:
            for key in old.keys() & new.keys():
                self.visit(f"{pointer}/{escape(key)}", old[key], new[key])
            if old.keys() != new.keys():
                added = {key: value for key, value in new.items() if key not in old}
                members = sorted(
                    (own, key in new) for key, own in self.document.members(pointer).items()
                )
                self.change_members(span, members, added)
        elif type(old) is list and type(new) is list and len(old) == len(new):
            for index, pair in enumerate(zip(old, new, strict=True)):
                self.visit(f"{pointer}/{index}", *pair)
        else:
            self.replace(span, new)

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def indent_of(self, offset: int) -> str | None:
        """The white space before an offset, if nothing else precedes it on its line."""
        before = self.text[self.line_start(offset) : offset]
        return None if before.strip() else before

    def render(self, value: Any, indent: str | None) -> str:
        """JSON on one line, or else spread out from `indent`."""
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self.unit).replace("\n", f"\n{indent}")

    def replace(self, span: Span, new: Any) -> None:
        spread = "\n" in self.text[span.start : span.end]
        self.edit(
            span.start,
            span.end,
            self.render(new, self.indent_of(span.key_start) if spread else None),
        )

    def change_members(self, span: Span, members: list[tuple[Span, bool]], added: Json) -> None:
        """Adds and removes members. `members` has each old one's span, and whether it stays.

        New members replace the first that is removed, or else come last.
        """
        indent = self.indent_of(members[-1][0].key_start)
        comma = ", " if indent is None else f",\n{indent}"
        text = comma.join(
            f"{self.render(key, None)}: {self.render(v, indent)}" for key, v in added.items()
        )
        leaving = [index for index, (_, stays) in enumerate(members) if not stays]
        if added and leaving:
            member = members[leaving.pop(0)][0]
            self.edit(member.key_start, member.end, text)
        elif added:
            self.edit(members[-1][0].end, members[-1][0].end, comma + text)
        last_left = max(set(range(len(members))) - set(leaving))
        for index in leaving:
            if index < last_left:
                self.edit(members[index][0].key_start, members[index + 1][0].key_start, "")
            else:
                self.edit(members[index - 1][0].end, members[index][0].end, "")
