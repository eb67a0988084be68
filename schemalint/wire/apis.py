"""The APIs, and what tells the tools and requests of each from another's.

That is all it takes to lint a tool. For requests and replies, `registry.py` gives the API's `Wire`.
"""

from collections.abc import Callable
from typing import Literal

import msgspec

from schemalint.errors import UsageError
from schemalint.jsondata import Json
from schemalint.schema.keywords import words
from schemalint.text import unknown

# For type checkers, which cannot read the list below. A test holds the two together.
ApiName = Literal[
    "openai-chat",
    "openai-responses",
    "openai-realtime",
    "anthropic-messages",
    "gemini-generate-content",
    "gemini-interactions",
    "bedrock-converse",
    "mcp",
]


class Api(msgspec.Struct, frozen=True, eq=False):
    name: str
    module: str  # in this package; its `WIRE` reads and writes requests and replies
    target: str  # the target that its envelope implies
    serves_models: bool = True
    has_one_host: bool = False  # so its target's facts hold, whichever target is named
    is_common_form: bool = False  # people write tools for any provider in its envelope

    # Tools
    wrapper_key: str | None = None  # holds a tool's fields, in its entry
    wrapper_type: str | None = None  # the "type" due beside that key
    list_keys: tuple[str, ...] = ()  # hold a list of tools, in one entry
    flat_type: str | None = None  # the "type" of an entry that is the fields itself
    group_type: str | None = None  # the "type" of a namespace of its own
    own_schema_keys: tuple[str, ...] = ()  # give a tool away as this API's
    own_fields: tuple[str, ...] = ()  # do the same for a tool that lacks its schema
    # Where the envelope is known without it: the fields that may hold the schema, the best first.
    schema_keys: tuple[str, ...] = ()
    openapi_key: str | None = None  # the one of those that takes OpenAPI's dialect
    inner_key: str | None = None  # holds the schema, within that field
    has_strict: bool = True
    # Whether an entry of a tool list is known to be one of the provider's own tools.
    is_built_in: Callable[[Json], bool] = lambda entry: False
    host_types: tuple[str, ...] = ()  # of other hosts' own tools, which look like functions

    # Requests
    body_keys: tuple[str, ...] = ()  # give a request away as this API's
    tool_holders: tuple[str, ...] = ()  # hold "tools", where the body itself does not
    batch_keys: tuple[str, str] | None = None  # of a batch line: its label and its body
    history_key: str | None = None  # of the conversation, if we read that

    def shares_envelope_with(self, other: str | None) -> bool:
        """Whether that API's tools look like this one's, so that a bare list may be either's."""
        if other is None:
            return False
        return other == self.name or bool(
            self.flat_type and APIS[other].flat_type == self.flat_type
        )


def _of_type(types: str) -> Callable[[Json], bool]:
    known = words(types)
    return lambda entry: str(entry.get("type")) in known and "custom" not in entry


def _with_only(keys: str) -> Callable[[Json], bool]:
    known = words(keys)
    return lambda entry: bool(entry) and known.issuperset(entry)


def _is_anthropics(entry: Json) -> bool:
    kind = str(entry.get("type"))
    return kind[-8:].isdecimal() or kind.startswith("tool_search_tool") or kind == "mcp_toolset"


# The order matters. A tool that fits several APIs is read as the first of them. A request is read
# as the last, since later APIs reuse the fields of earlier ones and add their own.
_APIS = [
    Api(
        "openai-chat",
        module="openai_chat",
        target="openai",
        wrapper_key="function",
        wrapper_type="function",
        schema_keys=("parameters",),
        is_built_in=lambda entry: entry.get("type") == "custom" and "custom" in entry,
        host_types=("builtin_function",),  # Kimi's
        body_keys=("response_format", "functions"),
        batch_keys=("custom_id", "body"),
        history_key="messages",
    ),
    Api(
        "openai-responses",
        module="openai_responses",
        target="openai",
        flat_type="function",
        group_type="namespace",
        schema_keys=("parameters",),
        is_built_in=_of_type(
            """custom tool_search mcp web_search web_search_preview file_search code_interpreter
            image_generation computer computer_use_preview shell local_shell apply_patch
            programmatic_tool_calling clock video_read x_search"""
        ),
        body_keys=("input", "previous_response_id"),
        history_key="input",
    ),
    Api(
        "anthropic-messages",
        module="anthropic",
        target="anthropic",
        is_common_form=True,
        own_schema_keys=("input_schema",),
        is_built_in=_is_anthropics,
        body_keys=("output_config", "output_format", "anthropic_version"),
        batch_keys=("custom_id", "params"),
        history_key="messages",
    ),
    Api(
        "gemini-generate-content",
        module="gemini",
        target="gemini",
        list_keys=("functionDeclarations", "function_declarations"),
        own_schema_keys=("parametersJsonSchema", "parameters_json_schema"),
        schema_keys=("parametersJsonSchema", "parameters_json_schema", "parameters"),
        openapi_key="parameters",
        has_strict=False,
        is_built_in=_with_only(
            """googleSearch google_search googleSearchRetrieval google_search_retrieval
            codeExecution code_execution urlContext url_context retrieval googleMaps google_maps
            fileSearch file_search computerUse computer_use enterpriseWebSearch
            enterprise_web_search parallelAiSearch parallel_ai_search exaAiSearch exa_ai_search"""
        ),
        body_keys=("contents", "generationConfig", "generation_config", "tool_config"),
        tool_holders=("config",),
        batch_keys=("key", "request"),
        history_key="contents",
    ),
    Api(
        "bedrock-converse",
        module="bedrock",
        target="bedrock",
        has_one_host=True,
        wrapper_key="toolSpec",
        inner_key="json",
        is_built_in=_with_only("cachePoint systemTool"),
        body_keys=("modelId", "inferenceConfig", "outputConfig"),
        tool_holders=("toolConfig",),
        batch_keys=("recordId", "modelInput"),
        history_key="messages",
    ),
    Api(
        "mcp",
        module="mcp",
        target="mcp",
        serves_models=False,
        own_schema_keys=("inputSchema",),
        own_fields=("outputSchema", "annotations", "execution", "icons", "_meta"),
        has_strict=False,
        tool_holders=("result",),
    ),
    Api(
        "gemini-interactions",
        module="gemini_interactions",
        target="gemini",
        flat_type="function",
        schema_keys=("parameters",),
        has_strict=False,
        is_built_in=_of_type(
            """code_execution computer_use file_search google_maps google_search mcp_server
            retrieval tool_search url_context"""
        ),
        body_keys=("previous_interaction_id",),
        history_key="input",
    ),
    Api(
        "openai-realtime",
        module="openai_realtime",
        target="openai",
        flat_type="function",
        schema_keys=("parameters",),
        has_strict=False,
        is_built_in=_of_type("mcp"),
        tool_holders=("session", "response"),
    ),
]
APIS = {api.name: api for api in _APIS}
HISTORY_KEYS = frozenset(api.history_key for api in _APIS if api.history_key)
TOOL_HOLDERS = tuple(key for api in _APIS for key in api.tool_holders)
# What a tool is checked for when neither the user nor its envelope says.
PORTABLE_TARGETS = ("openai", "anthropic")


def get_api(name: str) -> Api:
    if name not in APIS:
        raise UsageError(unknown("api", str(name), APIS))
    return APIS[name]
