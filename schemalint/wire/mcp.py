"""The Model Context Protocol. Here a "reply" is a client's `tools/call` request."""

from collections.abc import Sequence
from urllib.parse import quote

from schemalint.jsondata import Json, Steps, section
from schemalint.wire import base
from schemalint.wire.replies import RawCall, Reading, name_of
from schemalint.wire.results import File, Result
from schemalint.wire.slots import Slot
from schemalint.wire.tools import ABSENT, Declaration

_INVALID_PARAMS = -32602
_CALL_KEYS = {"name", "arguments", "_meta", "task", "inputResponses", "requestState", "id"}
# Requests name their revision from the one that lets `structuredContent` be any value.
_REVISION = "io.modelcontextprotocol/protocolVersion"


class Mcp(base.Wire):
    name = "mcp"
    media_types = ".*"

    def write_tool(self, tool: Declaration) -> Json:
        return base.declaration(tool, "inputSchema", tool.schema)

    def is_reply(self, value: Json) -> bool:
        return "method" in value or (type(value.get("name")) is str and value.keys() <= _CALL_KEYS)

    def read(self, reply: Json) -> Reading:
        if (method := reply.get("method", "tools/call")) != "tools/call":
            return Reading("unknown", method)
        params = section(reply, "params") or reply
        arguments = {} if params.get("arguments") is None else params["arguments"]
        call = RawCall(reply.get("id"), name_of(params), arguments, params)
        if params is not reply and "arguments" not in params and not params.keys() <= _CALL_KEYS:
            call.failure = 'the request has no "arguments", but a field that we do not know'
        return Reading("normal", method, calls=[call])

    def needs_id(self, call: RawCall) -> bool:
        return False  # it is the client's own

    def slots(self, message: Json) -> list[Slot]:
        return [Slot("call", (), message, "arguments")]

    def alternatives(self, reply: Json) -> list[tuple[list[Steps], Json]]:
        is_call = reply.get("method", "tools/call") == "tools/call"
        return [([("params",) if section(reply, "params") else ()], reply)] if is_call else []

    def results(self, results: Sequence[Result]) -> list[Json]:
        return list(map(_response, results))


WIRE = Mcp()


def _response(result: Result) -> Json:
    body = {"resultType": "complete"} | (result.mcp or _body(result))
    if result.call.id is None:  # the call came as bare parameters
        return body
    error = {"error": {"code": _INVALID_PARAMS, "message": result.text}}
    return {"jsonrpc": "2.0", "id": result.call.id} | (
        error if result.unknown_tool else {"result": body}
    )


def _body(result: Result) -> Json:
    body: Json = {"content": list(map(_block, result.parts)), "isError": result.failed}
    if result.value is ABSENT:
        if result.has_schema and not (result.failed or result.files):
            body["structuredContent"] = result.text
    elif (
        type(result.value) is dict
        or result.has_schema
        or _REVISION in section(result.call.record, "_meta")
    ):
        body["structuredContent"] = result.value
    return body


def _block(part: str | File) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if part.kind in ("image", "audio"):
        return {"type": part.kind, "data": part.base64, "mimeType": part.essence}
    uri = f"attachment:///{quote(part.name or 'file')}"
    return {
        "type": "resource",
        "resource": {"uri": uri, "mimeType": part.media_type, "blob": part.base64},
    }
