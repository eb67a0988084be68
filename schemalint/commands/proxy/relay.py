"""Decides what becomes of each message. Any that is not about tools goes on as the same bytes."""

import os
from collections.abc import Callable
from itertools import count
from threading import Event, Lock
from typing import Any

from schemalint import jsondata
from schemalint.arguments import feedback
from schemalint.commands.proxy.tools import ProxiedTools
from schemalint.errors import InputError, ToolError
from schemalint.jsondata import Json, section
from schemalint.sources.servers import connection
from schemalint.sources.servers.connection import error_line, from_line, to_line
from schemalint.sources.servers.listing import Pages

_Send = Callable[[bytes], None]
_LIST_CHANGED = "notifications/tools/list_changed"


class Relay:
    """`from_client` and `from_server` may run at once, each on its own thread."""

    def __init__(self, tools: ProxiedTools, to_client: _Send, to_server: _Send) -> None:
        self._tools, self._to_client, self._to_server = tools, to_client, to_server
        self._lock = Lock()
        self._listings: dict[str, Json] = {}  # the client's open tools/list requests, by id
        # A call to a tool that we have not seen waits while we list the tools ourselves.
        self._held: list[tuple[Json, bytes]] = []
        self._own_prefix, self._numbers = f"schemalint-{os.urandom(4).hex()}-", count()
        self._own_open: set[str] = set()
        self._own_latest, self._pages = "", Pages()
        self.holds_nothing = Event()
        self.holds_nothing.set()

    def from_client(self, line: bytes) -> None:
        try:
            message, flaw = jsondata.parse(line), None
        except ValueError as error:
            message, flaw = from_line(line), str(error)
        if message is None and flaw:  # the server might read a call in it that we have not checked
            if line.strip():
                self._to_client(error_line(None, connection.PARSE_ERROR, "Parse error"))
        elif type(message) is list and any(map(_is_about_tools, message)):
            for member in message:
                self._take_request(member, to_line(member), flaw)
        else:
            self._take_request(message, line, flaw)

    def _take_request(self, message: Any, line: bytes, flaw: str | None) -> None:
        if not _is_about_tools(message):
            self._to_server(line)
            return
        method, params = message["method"], section(message, "params")
        with self._lock:
            if method == "tools/list":
                self._listings[_key(message.get("id"))] = message
                self._to_server(line)
            elif method == "notifications/cancelled":
                self._cancel(params.get("requestId"), line)
            elif flaw:
                self._refuse(message, connection.INVALID_PARAMS, feedback.for_failure(flaw))
            elif type(name := params.get("name")) is str and name not in self._tools.by_shown_name:
                self._hold(message, line)
            else:
                self._call(message, line)

    def _call(self, message: Json, line: bytes) -> None:
        params, known = section(message, "params"), self._tools.by_shown_name
        name, sent = params.get("name"), params.get("arguments")
        sent = {} if sent is None else sent
        if type(name) is not str or name not in known:
            text = feedback.for_unknown_tool(str(name), known)
            self._refuse(message, connection.INVALID_PARAMS, text)
            return
        tool = known[name]
        call = tool.check(sent)
        if call.ok:
            if tool.name != name or jsondata.encode(call.arguments) != jsondata.encode(sent):
                restored = params | {"name": tool.name, "arguments": call.arguments}
                line = jsondata.encode(message | {"params": restored}) + b"\n"
            self._to_server(line)
        elif "task" in params or "id" not in message:  # a task's result has no place for feedback
            self._refuse(message, connection.INVALID_PARAMS, call.feedback)
        else:
            [result] = tool.toolset.results([(call, ToolError(call.feedback))])
            self._to_client(to_line({"jsonrpc": "2.0", "id": message["id"], "result": result}))

    def _refuse(self, message: Json, code: int, text: str) -> None:
        if "id" in message:
            self._to_client(error_line(message["id"], code, text))

    def _hold(self, message: Json, line: bytes) -> None:
        self._held.append((message, line))
        if len(self._held) == 1:
            self.holds_nothing.clear()
            self._pages = Pages()
            self._ask_for_page({})

    def _cancel(self, id: Any, line: bytes) -> None:
        others = [each for each in self._held if each[0].get("id") != id]
        if len(others) == len(self._held):
            self._to_server(line)
        elif not others:
            self._own_latest = ""
            self.holds_nothing.set()
        self._held = others

    def _ask_for_page(self, params: Json) -> None:
        meta = section(self._held[0][0], "params", "_meta")
        if connection.VERSION_KEY in meta:  # with no handshake, each request says who is asking
            params["_meta"] = {key: value for key, value in meta.items() if key != "progressToken"}
        id = self._own_latest = f"{self._own_prefix}{next(self._numbers)}"
        self._own_open.add(id)
        request = {"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params}
        self._to_server(to_line(request))

    def from_server(self, line: bytes) -> None:
        # Results can be large, so none is parsed unless it could be a list of tools.
        if not (self._listings or self._own_open or b"list_changed" in line):
            self._to_client(line)
            return
        message = from_line(line)
        with self._lock:
            members = message if type(message) is list else [message]
            passed = [self._take_answer(member) for member in members]
        if all(new is old for new, old in zip(passed, members, strict=True)):
            self._to_client(line)
        elif kept := [member for member in passed if member is not None]:
            self._to_client(to_line(kept if type(message) is list else kept[0]))

    def _take_answer(self, message: Any) -> Any:
        """What the client gets in its place, if anything."""
        if type(message) is not dict or "method" in message:
            if type(message) is dict and message["method"] == _LIST_CHANGED:
                self._tools.forget()
            return message
        id, result = message.get("id"), section(message, "result")
        if type(id) is str and id in self._own_open:
            self._own_open.remove(id)
            if id == self._own_latest:
                self._take_own_page(message)
            return None
        if request := self._listings.get(_key(id)):
            if type(tools := result.get("tools")) is list:
                listed = self._tools.add_page(tools, section(request, "params").get("cursor"))
                message = message | {"result": result | {"tools": listed}}
                if not result.get("nextCursor"):
                    self._tools.check_whole_list()
            if type(tools) is list or request.get("id") == id:
                del self._listings[_key(id)]
        return message

    def _take_own_page(self, answer: Json) -> None:
        try:
            if (params := self._pages.add(answer)) is not None:
                self._ask_for_page(params)
                return
        except InputError as error:
            text = f"Nothing was run, since the server did not list its tools: {error}"
            for message, _ in self._held:
                self._refuse(message, connection.INTERNAL_ERROR, text)
        else:
            self._tools.forget()
            for cursor, tools in self._pages.pages:
                self._tools.add_page(tools, cursor)
            for message, line in self._held:
                self._call(message, line)
        self._held = []
        self.holds_nothing.set()


def _is_about_tools(message: Any) -> bool:
    methods = ("tools/call", "tools/list", "notifications/cancelled")
    return type(message) is dict and message.get("method") in methods


def _key(id: Any) -> str:
    """Some servers answer the id 1 as "1" or 1.0, and the official clients take that."""
    return str(int(id) if type(id) is float and id.is_integer() else id)
