"""OpenAI Realtime. Its sessions are linted and its tools converted; its events are not read."""

from typing import Any

from schemalint.jsondata import Json, section
from schemalint.wire import base
from schemalint.wire.tools import Declaration


class OpenAIRealtime(base.Wire):
    name = "openai-realtime"
    target = "openai"
    flat_type = "function"
    schema_keys = ("parameters",)
    has_strict = False
    tool_holders = ("session", "response")
    history_key = "items"

    def is_built_in(self, entry: Json) -> bool:
        return entry.get("type") == "mcp"

    def write_tool(self, tool: Declaration) -> Json:
        return {"type": "function", **base.declaration(tool, "parameters", tool.schema)}

    def is_request(self, body: Json) -> bool:
        return "tools" in section(body, "session") or (
            body.get("type") == "realtime"
            or (body.get("type") == "response.create" and "response" in body)
        )

    def write_choice(self, mode: str, name: str | None) -> Any:
        return {"type": "function", "name": name} if name else mode
