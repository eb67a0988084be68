"""The HTTP headers that MCP requires, worked out from the messages of a client on stdio."""

from mcp.shared import inbound

from schemalint.jsondata import Json, objects, section
from schemalint.mcp import connection

# The parameter that goes in `Mcp-Name`. A task's id lets a gateway find the server that has it.
_NAMED_BY = {
    **inbound.NAME_BEARING_METHODS,
    **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId"),
}


def header_fault(tool: Json) -> str | None:
    """Why an `x-mcp-header` of the tool is invalid, if one is."""
    return inbound.find_invalid_x_mcp_header(tool.get("inputSchema"))


class ProtocolHeaders:
    """Makes the headers for a request in a stateless revision of MCP, which has no handshake."""

    def __init__(self) -> None:
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}  # by tool: argument to header

    def learn(self, request: Json, result: Json) -> None:
        if request.get("method") == "tools/list":
            for _, tool in objects(result.get("tools")):
                schema = None if header_fault(tool) else tool.get("inputSchema")
                self._mirrored[str(tool.get("name"))] = inbound.x_mcp_header_map(schema)

    def of(self, message: Json) -> dict[str, str]:
        method, params = message.get("method"), section(message, "params")
        if not connection.is_stateless(message) or type(method) is not str:
            return {}
        version = str(params["_meta"][connection.VERSION_KEY])
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
        if type(name := params.get(_NAMED_BY.get(method, ""))) is str:
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            if method == "tools/call":
                mirrored = self._mirrored.get(name, {})
                headers |= inbound.mcp_param_headers(mirrored, section(params, "arguments"))
        return headers
