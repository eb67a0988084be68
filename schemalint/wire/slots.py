"""The places in a message that a conversion bears on, and edits that copy only what they touch."""

from collections import defaultdict
from typing import Any, Literal

import msgspec

from schemalint.jsondata import Json, Steps, objects


class Slot(msgspec.Struct, gc=False):
    """A call, a tool's name or definition, or a text, where it stands in its message."""

    kind: Literal["call", "name", "definition", "text"]
    steps: Steps  # from the message to `fields`
    fields: Json
    key: str  # of the arguments, the name or the text
    entry: Steps = ()  # from the message to what has to go if the call or text is left out
    id: Any = None
    group: Any = None  # the API's own namespace
    is_finished: bool | None = None  # where the API says so

    @property
    def name_key(self) -> str:
        return self.key if self.kind == "name" else "name"

    @property
    def name(self) -> Any:
        return self.fields.get(self.name_key)


def text_slots(message: Json, key: str = "content", kind: str = "text") -> list[Slot]:
    """For content that is a string, or a list of parts of which some have the type `kind`."""
    content = message.get(key)
    if type(content) is str:
        return [Slot("text", (), message, key, (key,))]
    return [
        Slot("text", (key, index), part, "text", (key, index))
        for index, part in objects(content)
        if part.get("type") == kind
    ]


class Editor:
    """Edits JSON without changing it. The result shares with it all that was not edited."""

    def __init__(self, root: Any) -> None:
        self._top = [root]
        self._copies: dict[int, Any] = {}
        self._removed: defaultdict[Steps, set[Any]] = defaultdict(set)

    def at(self, steps: Steps) -> Any:
        """The object or list at the end of `steps`, as a copy that may be changed."""
        node: Any = self._top
        for step in (0, *steps):
            child = node[step]
            if id(child) not in self._copies:
                child = node[step] = child.copy()
                self._copies[id(child)] = child
            node = child
        return node

    def replace(self, steps: Steps, value: Any) -> None:
        if steps:
            self.at(steps[:-1])[steps[-1]] = value
        else:
            self._top[0] = value

    def remove(self, steps: Steps) -> None:
        """It takes effect in the result, so that all steps stay valid until then."""
        self._removed[steps[:-1]].add(steps[-1])

    def is_emptied(self, steps: Steps) -> bool:
        return len(self._removed.get(steps, ())) == len(self.at(steps))

    def result(self) -> Any:
        for steps in sorted(self._removed, key=len, reverse=True):
            holder = self.at(steps)
            for step in sorted(self._removed.pop(steps), reverse=True):
                del holder[step]
        return self._top[0]
