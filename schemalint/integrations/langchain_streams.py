"""Keeps the text of streamed calls, since LangChain completes any JSON that was cut off."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessageChunk, ToolCall
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.tracers.context import register_configure_hook
from langchain_core.utils.json import parse_partial_json


class StreamedCalls(BaseCallbackHandler):
    run_inline = True

    def __init__(self) -> None:
        self._chunks: dict[UUID, list[AIMessageChunk]] = {}  # a model may be asked more than once

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **_: Any) -> None:
        message: Any = getattr(chunk, "message", None)
        if getattr(message, "tool_call_chunks", None):
            self._chunks.setdefault(run_id, []).append(message)

    def arguments_of(self, call: ToolCall) -> Any:
        """The streamed text of a call's arguments, or the parsed ones if it was not streamed."""
        for chunks in reversed(self._chunks.values()):
            chunks[:] = [add_ai_message_chunks(*chunks)]
            for streamed in chunks[0].tool_call_chunks:
                text = streamed["args"] or ""
                with suppress(ValueError):
                    is_same = parse_partial_json(text or "{}") == call["args"]
                    if is_same and streamed["id"] == call["id"]:
                        return text
        return call["args"]


_listener: ContextVar[BaseCallbackHandler | None] = ContextVar("schemalint", default=None)
register_configure_hook(_listener, inheritable=True)


@contextmanager
def listening(listener: StreamedCalls) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
