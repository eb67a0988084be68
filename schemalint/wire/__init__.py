"""Each API's wire format: tools, requests, replies, streams and results."""

from schemalint.errors import UsageError
from schemalint.text import unknown
from schemalint.wire.anthropic import Anthropic
from schemalint.wire.base import Wire
from schemalint.wire.bedrock import Bedrock
from schemalint.wire.gemini import Gemini
from schemalint.wire.gemini_interactions import GeminiInteractions
from schemalint.wire.mcp import Mcp
from schemalint.wire.openai_chat import OpenAIChat
from schemalint.wire.openai_realtime import OpenAIRealtime
from schemalint.wire.openai_responses import OpenAIResponses

# A tool that several would take is read as the first one's, and a request as the last one's,
# since a later API borrows from the earlier ones and adds marks of its own.
WIRES: dict[str, Wire] = {
    wire.name: wire
    for wire in (
        OpenAIChat(),
        OpenAIResponses(),
        Anthropic(),
        Gemini(),
        Bedrock(),
        Mcp(),
        GeminiInteractions(),
        OpenAIRealtime(),
    )
}
# What a tool is checked for when neither the user nor its envelope says.
PORTABLE_TARGETS = (OpenAIChat.target, Anthropic.target)


def get_wire(api: str) -> Wire:
    if api not in WIRES:
        raise UsageError(unknown("api", str(api), WIRES))
    return WIRES[api]
