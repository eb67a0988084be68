"""YAML, read as the JSON that it stands for: `on`, `no` and dates are strings."""

import math
import re
from typing import Any

import yaml

from schemalint import jsondata, limits
from schemalint.errors import LimitError
from schemalint.files.document import Document, Span

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# Digits after a leading zero, as in a postal code, stay text rather than lose the zero.
_NUMBER = re.compile(r"[-+]?(?:(0|[1-9][0-9]*)(\.[0-9]*)?|(\.[0-9]+))([eE][-+]?[0-9]+)?").fullmatch
_CORE_TAGS = [
    f"tag:yaml.org,2002:{tag}" for tag in ["str", "int", "float", "bool", "null", "map", "seq"]
]


class _Node:
    """A value being built. Its `size` and `height` say how much an alias to it would add."""

    __slots__ = ("anchor", "end", "flow", "height", "key", "members", "size", "start", "value")

    def __init__(self, value: Any, start: int, end: int, anchor: str | None) -> None:
        self.value, self.start, self.end, self.anchor = value, start, end, anchor
        self.size, self.height, self.flow = 1, 0, False
        self.key: Any = None  # the key event that waits for its value
        self.members: dict[str, Span] = {}


class YamlDocument(Document):
    """Several documents in one file read as a list."""

    def __init__(self, text: str, name: str) -> None:
        super().__init__(text, name)
        self.duplicates = []
        self.scalars: list[tuple[int, int]] = []
        self._members_at: dict[tuple[int, int], dict[str, Span]] = {}
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0
        self._open = [_Node([], 0, len(text), None)]
        try:
            for event in yaml.parse(text, Loader=yaml.CSafeLoader):
                self._take(event)
        except yaml.MarkedYAMLError as error:
            offset = error.problem_mark.index if error.problem_mark else 0
            raise self.syntax_error(f"not valid YAML: {error.problem}", offset) from None
        except yaml.reader.ReaderError as error:
            offset = len(text.encode()[: error.position].decode(errors="ignore"))
            raise self.error(f"not valid YAML: {error.reason}", offset) from None
        stream = self._open[0]
        self.root = Span(0, 0, -1, len(text))
        self._members_at[-1, len(text)] = stream.members
        self.value = stream.value or None
        if len(stream.value) == 1:
            self.value, self.root = stream.value[0], stream.members["0"]
            self.duplicates = [(pointer[2:], span) for pointer, span in self.duplicates]

    def scan(self, span: Span) -> dict[str, Span]:
        return self._members_at.get((span.start, span.end), {})

    def _take(self, event: Any) -> None:
        kind, start, end = type(event), event.start_mark.index, event.end_mark.index
        parent = self._open[-1]
        if getattr(event, "tag", None) not in (None, "!", *_CORE_TAGS):
            # This and an unknown alias are not quoted, since either may be a password.
            raise self.error('a tag has no meaning in JSON; quote text that starts with "!"', start)
        if kind is yaml.ScalarEvent:
            self.scalars.append((start, end))
        if kind in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
            node = self._open.pop()
            node.end = end if node.flow else node.end
            self._members_at[node.start, node.end] = node.members
            self._attach(node, node.start, node.end)
        elif not isinstance(event, yaml.NodeEvent):
            return
        elif type(parent.value) is dict and parent.key is None:
            if kind is not yaml.ScalarEvent:
                raise self.error("a key has to be text; quote it", start)
            parent.key = event
        elif kind is yaml.ScalarEvent:
            self._attach(_Node(self._scalar(event), start, end, event.anchor), start, end)
        elif kind is yaml.AliasEvent:
            self._attach(self._alias(event, start, end), start, end)
        elif len(self._open) > limits.NESTING:
            raise self.error(jsondata.TOO_DEEP, start, LimitError)
        else:
            node = _Node({} if kind is yaml.MappingStartEvent else [], start, end, event.anchor)
            node.flow, node.height = bool(event.flow_style), 1  # type: ignore[attr-defined]
            self._open.append(node)

    def _scalar(self, event: Any) -> Any:
        text = event.value
        if (event.style and not event.tag) or event.tag in ("!", _CORE_TAGS[0]):
            return text
        if text in _WORDS:
            return _WORDS[text]
        if re.fullmatch("0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}", text):
            return int(text, 0)
        if not (number := _NUMBER(text)):
            return text
        if len(text) > 4000 or (number.lastindex != 1 and not math.isfinite(float(text))):
            raise self.error(
                "this number is too large; quote it if it is text", event.start_mark.index
            )
        return int(text) if number.lastindex == 1 else float(text)

    def _alias(self, event: Any, start: int, end: int) -> _Node:
        if (original := self._anchors.get(event.anchor)) is None:
            reason = 'this alias has no finished anchor before it; quote text that starts with "*"'
            raise self.error(reason, start)
        self._aliased += original.size
        if self._aliased > limits.YAML_ALIAS_VALUES:
            reason = (
                f"aliases add more than {limits.YAML_ALIAS_VALUES:,} values, which is the limit"
            )
            raise self.error(reason, start, LimitError)
        if len(self._open) + original.height > limits.NESTING:
            raise self.error(jsondata.TOO_DEEP, start, LimitError)
        node = _Node(jsondata.copy(original.value), start, end, None)
        node.size, node.height, node.members = original.size, original.height, original.members
        self._members_at[start, end] = original.members
        return node

    def _attach(self, node: _Node, start: int, end: int) -> None:
        parent = self._open[-1]
        if node.anchor:
            self._anchors[node.anchor] = node
        if len(self._open) == 1 and start == end:
            return  # an empty document, as after a closing "---"
        parent.size += node.size
        parent.height, parent.end = max(parent.height, node.height + 1), end
        if type(parent.value) is list:
            parent.members[str(len(parent.value))] = Span(start, start, start, end)
            parent.value.append(node.value)
            return
        key, parent.key = parent.key, None
        span = Span(key.start_mark.index, key.end_mark.index, start, end)
        if key.value == "<<" and not key.style:
            self._merge(parent, node, span)
            return
        earlier = parent.members.get(key.value)
        if earlier and earlier.key_start >= parent.start and earlier.key_start != earlier.start:
            self.duplicates.append((self._pointer(key.value), span))
        parent.value[key.value], parent.members[key.value] = node.value, span

    def _merge(self, parent: _Node, node: _Node, span: Span) -> None:
        for merged in node.value if type(node.value) is list else [node.value]:
            if type(merged) is not dict:
                raise self.error('"<<" can merge only mappings', span.key_start)
            for key in (key for key in merged if key not in parent.value):
                own = node.members.get(key) if merged is node.value else None
                parent.value[key] = merged[key]
                parent.members[key] = own or Span(
                    span.key_start, span.key_end, span.key_start, span.key_end
                )

    def _pointer(self, key: str) -> str:
        steps = [len(n.value) if n.key is None else n.key.value for n in self._open[:-1]]
        return jsondata.to_pointer([*steps, key])
