"""Decides what becomes of each message. Any that is not about tools goes on as the same bytes."""

from collections.abc import Callable
from threading import Event, Lock
from typing import Any

from schemalint import jsondata
from schemalint.arguments import feedback
from schemalint.errors import InputError
from schemalint.jsondata import Json, section
from schemalint.mcp import connection, exact_json
from schemalint.mcp.connection import error_line, from_line, id_key, to_line
from schemalint.mcp.listing import read_page
from schemalint.mcp.proxy import calls
from schemalint.mcp.proxy.tools import ProxiedTools
from schemalint.secrets import redact, redact_log
from schemalint.wire.mcp_pages import Pages

_Send = Callable[[bytes], None]
_LIST_CHANGED = "notifications/tools/list_changed"


class Relay:
    """`from_client` and `from_server` may run at once, each on its own thread."""

    def __init__(
        self,
        tools: ProxiedTools,
        to_client: _Send,
        to_server: _Send,
        validate: bool = False,
        at_url: bool = False,
    ) -> None:
        self._tools, self._to_client, self._to_server = tools, to_client, to_server
        self._validate, self._at_url = validate, at_url
        self._lock = Lock()
        self._listings: dict[Any, Json] = {}  # the client's open tools/list requests, by id
        self._feedback: dict[Any, str] = {}  # for open calls that the server may refuse, by id
        # A call to a tool that we have not seen waits while we list the tools ourselves.
        self._held: list[tuple[Json, bytes]] = []
        self._own_open: set[str] = set()
        self._own_latest, self._pages = "", Pages()
        self.holds_nothing = Event()
        self.holds_nothing.set()

    def from_client(self, line: bytes) -> None:
        try:
            message, flaw = _read(line), None
        except ValueError as error:
            message, flaw = from_line(line), str(error)
        if message is None and flaw:  # the server might read a call in it that we have not seen
            if line.strip():
                self._to_client(error_line(None, connection.PARSE_ERROR, "Parse error"))
        elif type(message) is list and any(map(_is_about_tools, message)):
            for member, exact in zip(message, exact_json.read(line), strict=True):
                self._take_request(member, exact_json.to_line(exact), flaw)
        else:
            self._take_request(message, line, flaw)

    def _take_request(self, message: Any, line: bytes, flaw: str | None) -> None:
        if flaw:  # with "method" given twice, the server has to read the one that we did
            line = exact_json.to_line(exact_json.read(line))
        if not _is_about_tools(message):
            self._to_server(line)
            return
        method, params = message["method"], section(message, "params")
        with self._lock:
            if method == "notifications/cancelled":
                self._cancel(params.get("requestId"), line)
            elif flaw:
                self._refuse(message, connection.INVALID_PARAMS, feedback.for_failure(flaw))
            elif method == "tools/list":
                self._listings[id_key(message.get("id"))] = message
                self._to_server(line)
            elif type(name := params.get("name")) is str and name not in self._tools.by_shown_name:
                self._hold(message, line)
            else:
                self._call(message, line)

    def _call(self, message: Json, line: bytes) -> None:
        params, known = section(message, "params"), self._tools.by_shown_name
        name, sent = params.get("name"), params.get("arguments")
        sent = {} if sent is None else sent
        if type(name) is str and (tool := known.get(name)):
            verdict = (calls.validated if self._validate else calls.restored)(tool.compiled, sent)
        elif type(name) is str and not self._validate and (tool := self._tools.unlisted(name)):
            verdict = calls.Forward(sent, calls.for_unlisted_tool(name, known))
        else:
            text = feedback.for_unknown_tool(str(name), known)
            self._refuse(message, connection.INVALID_PARAMS, text)
            return
        if isinstance(verdict, calls.Refuse):
            self._refuse_arguments(message, verdict.feedback)
            return
        if verdict.feedback and "id" in message:
            self._feedback[id_key(message["id"])] = redact(verdict.feedback)
        self._to_server(calls.line_for(message, line, tool.name, verdict.arguments))

    def _refuse_arguments(self, message: Json, text: str) -> None:
        # A task's result has no place for feedback.
        if "task" in message["params"] or "id" not in message:
            self._refuse(message, connection.INVALID_PARAMS, text)
        else:
            content = [{"type": "text", "text": redact(text)}]
            result = {"resultType": "complete", "content": content, "isError": True}
            self._to_client(to_line({"jsonrpc": "2.0", "id": message["id"], "result": result}))

    def _refuse(self, message: Json, code: int, text: str) -> None:
        if "id" in message:
            self._to_client(error_line(message["id"], code, redact(text)))

    def _hold(self, message: Json, line: bytes) -> None:
        self._held.append((message, line))
        if len(self._held) == 1:
            self.holds_nothing.clear()
            self._pages = Pages()
            self._ask_for_page({})

    def _cancel(self, id: Any, line: bytes) -> None:
        self._feedback.pop(id_key(id), None)
        others = [each for each in self._held if each[0].get("id") != id]
        if len(others) == len(self._held):
            self._to_server(line)
        elif not others:
            self._own_latest = ""
            self.holds_nothing.set()
        self._held = others

    def _ask_for_page(self, params: Json) -> None:
        if connection.is_stateless(call := self._held[0][0]):
            params["_meta"] = jsondata.without(call["params"]["_meta"], "progressToken")
        id = self._own_latest = connection.own_id()
        self._own_open.add(id)
        request = {"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params}
        self._to_server(to_line(request))

    def from_server(self, line: bytes) -> None:
        # Results can be large, so none is parsed unless we are waiting for one.
        if self._listings or self._own_open or self._feedback or b"list_changed" in line:
            line = self._edited(line)
        if line:
            self._to_client(line)

    def _edited(self, line: bytes) -> bytes:
        try:
            message = exact_json.read(line)
        except ValueError:
            return line
        members = message if type(message) is list else [message]
        with self._lock:
            passed = [self._take_answer(member) for member in members]
        if all(new is old for new, old in zip(passed, members, strict=True)):
            return line
        kept = [member for member in passed if member is not None]
        return exact_json.to_line(kept if type(message) is list else kept[0]) if kept else b""

    def _take_answer(self, message: Any) -> Any:
        """What the client gets in place of the server's answer, if that has to change."""
        if type(message) is not dict or "method" in message:
            if type(message) is dict and message["method"] == _LIST_CHANGED:
                self._tools.forget()
            return message
        key = id_key(message.get("id"))
        if key in self._own_open:
            self._own_open.remove(key)
            if key == self._own_latest:
                self._take_own_page(message)
            return None
        if key in self._feedback:
            return calls.with_feedback(message, self._feedback.pop(key))
        if type(section(message, "result").get("tools")) is list:
            request = self._listings.pop(connection.answered(key, self._listings), None)
            return self._listed(message, request) if request else message
        self._listings.pop(key, None)
        return message

    def _listed(self, answer: Json, request: Json) -> Json:
        result, cursor = answer["result"], section(request, "params").get("cursor")
        listed = self._add_page(result["tools"], cursor, request)
        if not result.get("nextCursor"):
            self._tools.check_whole_list()
        return answer | {"result": result | {"tools": listed}}

    def _add_page(self, tools: list[Any], cursor: Any, request: Json) -> list[Json]:
        if not (self._at_url and connection.is_stateless(request)):
            return self._tools.add_page(tools, cursor)
        # Only then do arguments go in headers, and only a server at a URL needs the SDK.
        from schemalint.mcp.protocol_headers import header_fault

        return self._tools.add_page(tools, cursor, header_fault)

    def _take_own_page(self, answer: Json) -> None:
        try:
            if (params := self._pages.add(*read_page(answer))) is not None:
                self._ask_for_page(params)
                return
        except InputError as error:
            text = f"Nothing was run, since the server did not list its tools: {error}"
            for message, _ in self._held:
                self._refuse(message, connection.INTERNAL_ERROR, redact_log(text))
        else:
            self._tools.forget()
            for cursor, tools in self._pages.pages:
                self._add_page(tools, cursor, self._held[0][0])
            for message, line in self._held:
                self._call(message, line)
        self._held = []
        self.holds_nothing.set()


def _read(line: bytes) -> Any:
    """Raises ValueError if it is not JSON, or if a repeated key gives it two readings."""
    try:
        return jsondata.parse(line)
    except ValueError:  # as for half a surrogate pair, which is valid JSON
        return exact_json.read(line, unique_keys=True)


def _is_about_tools(message: Any) -> bool:
    methods = ("tools/call", "tools/list", "notifications/cancelled")
    return type(message) is dict and message.get("method") in methods
