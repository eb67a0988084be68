"""The Model Context Protocol. Here a "reply" is a client's `tools/call` request."""

from collections.abc import Sequence

from schemalint.jsondata import Json, section
from schemalint.wire import base
from schemalint.wire.base import RawCall, Result
from schemalint.wire.tools import Declaration

_INVALID_PARAMS = -32602


class Mcp(base.Wire):
    name = "mcp"
    target = "mcp"
    has_strict = False

    def write_tool(self, tool: Declaration) -> Json:
        return base.declaration(tool, "inputSchema", tool.schema)

    def is_reply(self, value: Json) -> bool:
        return "method" in value or type(value.get("name")) is str

    def calls(self, reply: Json) -> list[RawCall]:
        if reply.get("method", "tools/call") != "tools/call":
            return []
        params = section(reply, "params") or reply
        arguments = {} if params.get("arguments") is None else params["arguments"]
        return [RawCall(reply.get("id"), str(params.get("name") or ""), arguments)]

    def turn(self, reply: Json) -> list[Json]:
        return []

    def results(self, results: Sequence[Result]) -> list[Json]:
        return list(map(_response, results))


def _response(result: Result) -> Json:
    body: Json = {
        "resultType": "complete",
        "content": [{"type": "text", "text": result.text}],
        "isError": result.failed,
    }
    if type(result.output) is dict:  # older revisions take no other kind
        body["structuredContent"] = result.output
    if result.call.id is None:  # the call came as bare parameters
        return body
    error = {"error": {"code": _INVALID_PARAMS, "message": result.text}}
    return {"jsonrpc": "2.0", "id": result.call.id} | (
        error if result.unknown_tool else {"result": body}
    )
