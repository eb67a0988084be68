"""OpenAI Realtime. Its sessions are linted and its tools converted; its events are not read."""

from collections.abc import Iterator
from typing import Any

from schemalint.jsondata import Json, section
from schemalint.wire import base, openai_responses
from schemalint.wire.base import Choice, Mark
from schemalint.wire.tools import Declaration, Request


class OpenAIRealtime(base.Wire):
    name = "openai-realtime"
    has_replies = False

    def write_tool(self, tool: Declaration) -> Json:
        return {"type": "function", **base.declaration(tool, "parameters", tool.schema)}

    def is_request(self, body: Json) -> bool:
        return "tools" in section(body, "session") or (
            body.get("type") == "realtime"
            or (body.get("type") == "response.create" and "response" in body)
        )

    def choice(self, body: Json) -> Choice | None:
        return openai_responses.read_choice(*self._written_choice(body))

    def settings(self, request: Request, body: Json) -> Iterator[Mark]:
        return openai_responses.choice_flaws(*self._written_choice(body))

    def _written_choice(self, body: Json) -> tuple[Any, str]:
        for key in self.api.tool_holders:
            if holder := section(body, key):
                return holder.get("tool_choice"), f"/{key}/tool_choice"
        return body.get("tool_choice"), "/tool_choice"

    def is_continued(self, body: Json) -> bool:
        return True  # an event may choose among the tools that an earlier one set

    def write_choice(self, mode: str, name: str | None) -> Any:
        return {"type": "function", "name": name} if name else mode


WIRE = OpenAIRealtime()
