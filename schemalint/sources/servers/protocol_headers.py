"""What HTTP says in headers, and a client on stdio says only in its messages."""

from typing import Any

from mcp.shared import inbound

from schemalint.jsondata import Json, objects, section
from schemalint.sources.servers import connection


class ProtocolHeaders:
    def __init__(self) -> None:
        self._version: Any = None
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}  # each tool's arguments

    def learn(self, request: Json, result: Json) -> None:
        if request.get("method") == "initialize":
            self._version = result.get("protocolVersion")
        elif request.get("method") == "tools/list":
            for _, tool in objects(result.get("tools")):
                schema = tool.get("inputSchema")
                self._mirrored[str(tool.get("name"))] = inbound.x_mcp_header_map(schema)

    def of(self, message: Json) -> dict[str, str]:
        method, params = message.get("method"), section(message, "params")
        own_version = section(params, "_meta").get(connection.VERSION_KEY)
        version = own_version or self._version
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: str(version)} if version else {}
        if own_version and method:
            headers[inbound.MCP_METHOD_HEADER] = method
            if type(name := params.get(inbound.NAME_BEARING_METHODS.get(method, ""))) is str:
                headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
                if method == "tools/call":
                    mirrored = self._mirrored.get(name, {})
                    headers |= inbound.mcp_param_headers(mirrored, section(params, "arguments"))
        return headers
