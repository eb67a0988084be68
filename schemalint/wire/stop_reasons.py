"""What each provider's stop reasons mean. Gateways pass them on in one another's formats."""

from typing import Any, NamedTuple

from schemalint.jsondata import Json, section
from schemalint.schema.keywords import words
from schemalint.wire.replies import Ending, is_final

_CALLING = words("tool_calls function_call tool_call tool_use requires_action")
_WORDS: dict[Ending, str] = {
    "normal": "stop eos eos_token end_turn stop_sequence complete completed",
    "pause": "pause_turn compaction",
    # After a "continuation", Gemini goes on from a token and not from the history.
    "cut-off": """length model_length max_tokens max_output_tokens model_context_window_exceeded
        error_limit budget_exceeded continuation requires_continuation""",
    "refused": """content_filter content_filtered sensitive refusal guardrail_intervened error_toxic
        safety recitation language blocklist prohibited_content spii model_armor image_safety
        image_recitation image_prohibited_content""",
    "malformed": "malformed_function_call unexpected_tool_call malformed_tool_use",
    "error": """error abort aborted network_error insufficient_system_resource timeout failed
        cancelled incomplete schema_enforcement_failed server_timeout malformed_model_output
        other image_other no_image too_many_tool_calls malformed_response
        missing_thought_signature repetition""",
}
_ENDINGS = {word: ending for ending, text in _WORDS.items() for word in text.split()}
_ENDINGS |= dict.fromkeys(_CALLING, "normal")
# Google's older clients ask for enums as numbers. These are the Gemini Developer API's.
_NUMBERED = """FINISH_REASON_UNSPECIFIED STOP MAX_TOKENS SAFETY RECITATION OTHER LANGUAGE BLOCKLIST
    PROHIBITED_CONTENT SPII MALFORMED_FUNCTION_CALL IMAGE_SAFETY UNEXPECTED_TOOL_CALL
    TOO_MANY_TOOL_CALLS IMAGE_PROHIBITED_CONTENT IMAGE_OTHER NO_IMAGE IMAGE_RECITATION"""
_GEMINI_NAMES = dict(enumerate(_NUMBERED.split()))
_VERTEX_NAMES = {
    **{number: _GEMINI_NAMES[number] for number in range(6)},
    6: "BLOCKLIST",
    7: "PROHIBITED_CONTENT",
    8: "SPII",
    9: "MALFORMED_FUNCTION_CALL",
    10: "MODEL_ARMOR",
}


def gemini_name(reason: Any, is_vertex: bool = False) -> Any:
    """A finish reason of Gemini's by its name, though it came as a number or an SDK's enum."""
    reason = getattr(reason, "value", reason)
    names = _VERTEX_NAMES if is_vertex else _GEMINI_NAMES
    return names.get(reason, reason) if type(reason) is int else reason


def ending_of(reason: Any) -> Ending:
    return _ENDINGS.get(_word(reason), "unknown")


def _word(reason: Any) -> str:
    return str(reason).lower().replace("-", "_")


def native_reason(holder: Json) -> Any:
    """The provider's own reason, as OpenRouter or LiteLLM puts it beside the translated one."""
    key = "native_finish_reason"
    return gemini_name(holder.get(key) or section(holder, "provider_specific_fields").get(key))


class Stop(NamedTuple):
    """How a reply says that it stopped."""

    ending: Ending
    reason: Any
    native: Any = None

    def given_calls(self, has_calls: bool) -> Ending:
        """The ending, once it is known whether the reply has calls for us."""
        said = {_word(self.reason), _word(self.native)}
        if self.ending != "normal":
            return self.ending
        if has_calls:  # a stop sequence may have matched inside the arguments
            return "unknown" if "stop_sequence" in said else "normal"
        return "normal" if said.isdisjoint(_CALLING) else "malformed"


def read_stop(reason: Any, holder: Json, ending: Ending | None = None) -> Stop:
    """`holder` is the object that has the reason. `ending` is for an API's own sense of a word.

    A gateway says "stop" for all that it cannot translate, so the native reason outranks that.
    """
    ending, native = ending or ending_of(reason), native_reason(holder)
    if not native:
        return Stop(ending, reason)
    theirs = ending_of(native)
    is_hidden = ending == "normal" and theirs != "normal"
    is_pause = ending == "cut-off" and theirs == "pause"  # LiteLLM calls a pause "length"
    if is_final(theirs) or not reason or is_hidden or is_pause:
        return Stop(theirs, native)
    return Stop(ending, reason, native)


def stated_ending(reason: Any, holder: Json) -> Ending:
    """For a reply that has ended. A reason that we do not know is no cause to take a call away."""
    ending = read_stop(reason, holder).ending
    return "normal" if ending == "unknown" else ending
