"""Asks whether tools are refused, between control requests that the server has to accept."""

from collections.abc import Callable, Iterable

from schemalint import jsondata
from schemalint.commands.probe.connection import CouldNotTell, EndpointClient
from schemalint.jsondata import Json
from schemalint.wire.tools import Declaration

Tools = list[Json]  # the "tools" field of a request
ANY_STRING: Json = {"type": "string"}


def plain_object(properties: Json, closed: bool) -> Json:
    shut = {"additionalProperties": False} if closed else {}
    return {"type": "object", "properties": properties, "required": list(properties), **shut}


def control_tool(closed: bool) -> Declaration:
    return Declaration("probe", "Does nothing.", plain_object({"a": ANY_STRING}, closed))


class Questions:
    """Asks the server about tools. Its constructor sends the control request: one plain tool."""

    def __init__(self, connection: EndpointClient, write: Callable[[Declaration], Tools]) -> None:
        self._connection = connection
        self._answers: dict[bytes, str | None] = {}
        complaints = []
        # Some servers insist on "additionalProperties": false, and others do not know it.
        for self._brevity in connection.endpoint.brevities:
            for self.closed in (True, False):
                self._control = write(control_tool(self.closed))
                if (words := self.refusal(self._control)) is None:
                    return
                complaints.append(words)
        said = "; ".join(dict.fromkeys(complaints))
        raise CouldNotTell(f"the server refuses even a request with one plain tool: {said}")

    def refusal(self, tools: Tools) -> str | None:
        """The server's words if it refuses the tools. No question is sent twice."""
        key = jsondata.encode([self._brevity, tools])
        if key not in self._answers:
            self._answers[key] = self._ask(tools)
        return self._answers[key]

    def confirm(self, refused: Iterable[Tools] = ()) -> None:
        """Raises unless the server refuses these again, and then still accepts the control."""
        if any(self._ask(tools) is None for tools in refused):
            raise CouldNotTell("the server refused a request, and later accepted the same one")
        if (words := self._ask(self._control)) is not None:
            raise CouldNotTell(f"the server has stopped accepting the control request: {words}")

    def _ask(self, tools: Tools) -> str | None:
        return self._connection.refusal({"tools": tools} | self._brevity)
