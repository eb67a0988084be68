"""Reads the objects of the providers' SDKs as JSON, and makes them again once that is edited."""

import json
from typing import Any

from schemalint.jsondata import Json

_LISTS = {"content", "parts", "tool_calls", "tools"}  # of a message, which may hold such objects
_ONLY_DICT = frozenset([dict])


def plain_message(message: Any) -> Any:
    """A message of a history as JSON. The same object if it is that already."""
    if type(message) is not dict:
        return _dumped(message)
    for key in message:
        if key in _LISTS and _needs_dumping(message[key]):
            message = message | {key: list(map(_dumped, message[key]))}
    return message


def _needs_dumping(members: Any) -> bool:
    """Whether it is a tuple, or a list that holds anything but dicts."""
    if type(members) is list:
        return not _ONLY_DICT.issuperset(map(type, members))
    return type(members) is tuple


def _dumped(value: Any) -> Any:
    if not hasattr(value, "model_dump") or isinstance(value, type):
        return value
    own = getattr(value, "__api_exclude__", None)  # the fields that the SDK would not send
    return value.model_dump(by_alias=True, exclude_unset=True, exclude=own, warnings=False)


def in_form_of(given: Any, edited: Json) -> Any:
    """An edited reply or event, in the type that the original came in."""
    if isinstance(given, str | bytes):
        text = json.dumps(edited)
        return text if isinstance(given, str) else text.encode()
    if not hasattr(given, "model_dump"):
        return edited
    kind = type(given)
    # OpenAI's and Anthropic's SDKs have their own way to build nested objects without validating.
    is_pydantics = kind.construct.__module__.startswith("pydantic")
    made = kind.model_validate(edited) if is_pydantics else kind.model_construct(**edited)
    for name in ("_request_id", "_hidden_params", "sdk_http_response"):
        if (kept := getattr(given, name, None)) is not None:
            setattr(made, name, kept)
    if vars(given).get("parsed") is not None:  # google-genai parses an answer beside its text
        made.parsed = given.parsed if made.text == given.text else _parsed(made.text)
    return made


def _parsed(text: str | None) -> Any:
    try:
        return json.loads(text or "")
    except ValueError:
        return None
