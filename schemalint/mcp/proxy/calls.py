"""A call on its way to the server, and our feedback on the server's refusal."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from schemalint import jsondata
from schemalint.downgrade.codec import Decoding, decode
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json, section
from schemalint.mcp import exact_json
from schemalint.text import nearest, show
from schemalint.toolset.compiled import CompiledTool

# The server may have run the call and failed for another reason, so this says only what we know.
_DOUBT = "The arguments do not fit the tool's schema, which may be the cause:"
# These errors are about headers, capabilities, revisions and logins, and never about arguments.
_PROTOCOL_ERRORS = (-32020, -32021, -32022, -32042)


class Forward(NamedTuple):
    arguments: Any
    feedback: str = ""  # for the model, if the server then refuses


class Refuse(NamedTuple):
    feedback: str


def restored(tool: CompiledTool | None, sent: Any) -> Forward | Refuse:
    """The arguments to forward. Invalid ones go too, since a server may take more than it says.

    Only a call that cannot be restored is refused.
    """
    if tool is None:
        return Forward(sent)
    try:
        is_text = type(sent) is str  # the arguments as a whole may come as JSON text too
        if is_text or not tool.reshapes:  # a valid call then needs no restoring
            checked = tool.check(sent, repair=False)
            if checked.ok:
                return Forward(checked.arguments if is_text else sent)
        call = tool.restore(sent)
    except ConversionError as error:  # no validator can be made for it
        return _decoded(tool, sent) or Refuse(error.reason)
    if not call.restored:
        return _decoded(tool, sent) or Refuse(call.feedback)
    _, _, problems = call.feedback.partition("\n")
    return Forward(call.arguments, problems and f"{_DOUBT}\n{problems}")


def _decoded(tool: CompiledTool, sent: Any) -> Forward | None:
    """For arguments that a server can read and we cannot check, such as half a surrogate pair."""
    try:
        arguments = decode(tool.conversion.codec, sent, decoding := Decoding())
    except Exception:  # a codec may need a validator, which has no way to hold them
        return None
    return None if decoding.faulty else Forward(arguments)


def validated(tool: CompiledTool | None, sent: Any) -> Forward | Refuse:
    """For `--validate`. A tool that is listed as written has no schema that we can use."""
    if tool is None:
        return Forward(sent)
    call = tool.check(sent)
    return Forward(call.arguments) if call.ok else Refuse(call.feedback)


def for_unlisted_tool(name: str, known: Iterable[str]) -> str:
    near = nearest(name, list(known), 0.6)
    return f"{show(name)} is not among the listed tools. Did you mean {near}?" if near else ""


def line_for(call: Json, line: bytes, name: str, arguments: Any) -> bytes:
    """The call with its restored name and arguments. Nothing else in it changes."""
    params, sent = call["params"], call["params"].get("arguments")
    changed: Json = {} if params["name"] == name else {"name": name}
    if not _is_same(arguments, {} if sent is None else sent):
        changed["arguments"] = arguments
    if not changed:
        return line
    if not exact_json.may_be_rounded(line):
        with suppress(InputError):  # as for half a surrogate pair
            return jsondata.encode(call | {"params": params | changed}) + b"\n"
    exact = exact_json.read(line)
    params = exact["params"] | exact_json.made_exact(changed, exact["params"])
    return exact_json.to_line(exact | {"params": params})


def _is_same(a: Any, b: Any) -> bool:
    with suppress(InputError):  # the quick way, unless there is half a surrogate pair
        return a is b or jsondata.encode(a) == jsondata.encode(b)
    return jsondata.same(a, b)


def with_feedback(answer: Json, feedback: str) -> Json:
    """The same object, unless the server refused."""
    result, error = section(answer, "result"), section(answer, "error")
    if result.get("isError") is True and type(content := result.get("content", [])) is list:
        block = {"type": "text", "text": feedback}
        return answer | {"result": result | {"content": [*content, block]}}
    if type(said := error.get("message")) is str and error.get("code") not in _PROTOCOL_ERRORS:
        return answer | {"error": error | {"message": f"{said}\n\n{feedback}"}}
    return answer
