"""What rewriting has to be told about a request's tools. It knows nothing of schemas itself."""

from typing import Any, Protocol

from schemalint.errors import RestoreError
from schemalint.jsondata import Json


class Way(Protocol):
    """The way back for one tool that was changed, or for a structured answer."""

    @property
    def name(self) -> str:
        """The one that the client knows."""

    @property
    def group(self) -> str | None:
        """The API's own namespace that the client put the tool in."""

    @property
    def is_reshaped(self) -> bool:
        """Whether the model writes its values in another shape than the client takes."""

    @property
    def is_strict(self) -> bool:
        """Whether the client counts on valid values."""

    def definition(self) -> Json:
        """The tool's fields, as the client wrote them."""

    def restore(self, text: str, may_repair: bool = True) -> str:
        """The JSON text for the client. Raises RestoreError."""

    def note_cut_off(self) -> None: ...

    def refusal(self, reason: str, cause: str) -> RestoreError: ...


class Ways(Protocol):
    @property
    def answer(self) -> Way | None: ...

    @property
    def echoes(self) -> Json:
        """The request's original fields, for those that were changed and that a reply repeats."""

    def find(self, name: Any, group: Any = None) -> Way | None:
        """None for a tool that was not changed, or is unknown."""

    def may_go_on(self, name: str) -> bool:
        """Whether a streamed name may be unfinished: it is the start of a changed tool's name."""


def renamed(fields: Json, way: Way, key: str = "name") -> Json:
    """The fields that name a tool, as the client knows it. The same object if they already do."""
    names = {key: way.name}
    if way.group:
        names["namespace"] = way.group
    elif fields.get("namespace") == fields.get(key):
        names["namespace"] = way.name  # a deferred tool comes in a namespace of its own name
    return with_fields(fields, names)


def with_fields(holder: Json, fields: Json) -> Json:
    """The same object if it has those fields already, so that it can go on as its own bytes."""
    is_same = all(holder.get(key) == value for key, value in fields.items())
    return holder if is_same else holder | fields
