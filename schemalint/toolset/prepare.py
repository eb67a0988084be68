"""`schemalint.prepare`: a request with its tools, history and output schema converted."""

from collections.abc import Iterator, Mapping, Sequence
from operator import is_not
from typing import Any, Unpack, get_origin

from msgspec.structs import replace

from schemalint.downgrade.changes import Change, unconverted
from schemalint.errors import ConversionError, InputError, UsageError
from schemalint.jsondata import Json, lookup, section, to_steps, without
from schemalint.targets import Target, get_targets
from schemalint.text import show
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.list_editor import replaced_at
from schemalint.toolset.notices import report_losses
from schemalint.toolset.options import Options, TargetNames, ToolsetOptions, refuse_unknown
from schemalint.toolset.past_turns import PastTurns
from schemalint.toolset.prepared import ConvertedRequest, Prepared
from schemalint.toolset.request_output import output_of, with_output
from schemalint.toolset.request_tools import RequestTools, as_built_in, items_of
from schemalint.toolset.sdk_objects import plain_message
from schemalint.wire.apis import PORTABLE_TARGETS, TOOL_HOLDERS, get_api
from schemalint.wire.base import Choice, Wire
from schemalint.wire.bodies import likely_api, listed_in, outline, read_body
from schemalint.wire.registry import all_wires, get_wire
from schemalint.wire.slots import Editor
from schemalint.wire.tools import Request


def prepare(
    request: Mapping[str, Any],
    target: TargetNames | None = None,
    **options: Unpack[ToolsetOptions],
) -> Prepared:
    """Converts the tools, the tool choice, the past calls and the output schema of a request body.

    It changes only what the target needs, lists every change, and leaves `request` as it is.
    The result's `restore` puts the reply back under the original names and shapes.

    Args:
        request: The body, or the keywords for an SDK's `create`. Its tools may be Python functions.
        target: A target's name such as "openai-strict", the path of a target file, or a list of
            those. With none, the request's format decides.
        **options: Any of `ToolsetOptions`. By default, `api` and `model` are the request's own.

    Raises:
        ConversionError: A schema cannot be put in a form that the target takes.
        InputError: `request` cannot be read as a request.
        UsageError: The target or an option is unknown, or the model has no such tool choice.
    """
    if not isinstance(request, Mapping):
        raise InputError(f"expected a request's body as a dict, but got a {type(request).__name__}")
    refuse_unknown(options)
    body = {key: _plain(key, value) for key, value in request.items()}
    _refuse_types(body)
    prepared = _prepared(body, target, options, in_transit=False)
    report_losses(prepared.losses)
    return prepared


def prepare_in_transit(
    body: Json, target: TargetNames | None = None, **options: Unpack[ToolsetOptions]
) -> Prepared:
    """As `prepare`, for the JSON of an app that does not know of us and has to keep working.

    A schema that cannot be converted goes as written, unless it is a tool's that the target would
    refuse. The result's `request` is `body` itself if nothing in it had to change. It shares
    parts with other requests, so it must not be changed.
    """
    refuse_unknown(options)
    options.setdefault("on_error", "skip")
    return _prepared(body, target, options, in_transit=True)


def _prepared(
    original: Json, target: TargetNames | None, given: ToolsetOptions, in_transit: bool
) -> Prepared:
    seen = read_body(outline(original))
    options = _options(seen, listed_in(original)[0], target, given)
    body, edits = original, list[Change]()
    if output := _output(seen, options, in_transit, edits):
        body = with_output(body, seen.outputs[0], output, edits)
        if output.is_strict:
            options = replace(options, reserved=output.conversion.parameter_counts)
    # With no target, any host may be behind a format, and each has built-in tools of its own.
    is_owner = target is not None and all(map(_owns_its_api, options.targets))
    wire = get_wire(options.api or "")
    messages = _messages(body.get(key := wire.api.history_key or ""))
    plain = list(messages if in_transit else map(plain_message, messages))
    tools = RequestTools(body, plain, options, is_owner, in_transit)
    edits += tools.edits
    body = _with_choice(tools.body, tools.catalogue, in_transit, edits)
    body = _with_name_lists(body, tools.catalogue)

    history = list(tools.history)
    outputs = {0: output} | _later_outputs(
        history, wire.is_continued(body), options, in_transit, edits
    )
    past = PastTurns(tools.catalogue.compiler, may_be_converted=not in_transit)
    history = past.converted(history, tools.in_force, outputs)
    if tools.moved or any(map(is_not, history, plain)):
        # A message that is not changed stays as it was given, which may be an SDK's object.
        rows = enumerate(zip(history, plain, messages, strict=True))
        kept = [own if new is old else new for n, (new, old, own) in rows if n not in tools.moved]
        body = body | {key: kept if messages is body[key] or not kept else kept[0]}
    output = outputs[max(outputs)]
    edits += past.changes
    return Prepared(
        ConvertedRequest(original, body, tools.catalogue, tools.latest, output, edits, in_transit)
    )


def _messages(history: Any) -> Sequence[Any]:
    """Gemini's APIs also take one message in place of the list."""
    if isinstance(history, list | tuple):
        return history
    return [] if history is None or type(history) is str else [history]


def _later_outputs(
    history: list[Any], is_continued: bool, options: Options, in_transit: bool, edits: list[Change]
) -> dict[int, CompiledTool | None]:
    """Converts the output schemas that messages set, within `history`. Returns them by index."""
    wire, outputs = get_wire(options.api or ""), dict[int, CompiledTool | None]()
    for index, message in enumerate(history):
        if type(message) is dict and wire.sets_output(message):
            setting = Request(outputs=list(wire.outputs(message)), body=message)
            # The next request will not show it, so no answer could be restored then.
            output = None if is_continued else _output(setting, options, in_transit, edits)
            if output:
                history[index] = with_output(message, setting.outputs[0], output, edits)
            outputs[index] = output
    return outputs


def _output(
    request: Request, options: Options, in_transit: bool, edits: list[Change]
) -> CompiledTool | None:
    if in_transit and not get_wire(options.api or "").asks_for_json(request.body or {}):
        return None  # the app could not read the answer as JSON
    try:
        return output_of(request, options)
    except ConversionError as error:
        if not (in_transit and options.on_error == "skip"):
            raise
        edits.append(unconverted(error.tool or "output", error.pointer, error.reason))
        return None


def _options(
    request: Request, listed: Any, target: TargetNames | None, given: ToolsetOptions
) -> Options:
    targets = () if target is None else get_targets(target)
    wire = get_wire(api) if (api := given.get("api")) else _wire_for(request, targets, listed)
    targets = targets or get_targets(wire.api.target)
    if request.path == "/functions":  # which has no strict mode
        targets = tuple(own.variant("ordinary") for own in targets)
    model = given.get("model") or request.model
    return replace(Options(targets, **given), api=wire.name, model=model, in_place=True)


def _plain(key: Any, value: Any) -> Any:
    """A field as plain data, as far as it leads to the tools and the tool choice."""
    if key == "tools":
        return list(value) if isinstance(value, tuple | Iterator) else value
    if key not in TOOL_HOLDERS and not str(key).startswith(("tool", "function")):
        return value
    if hasattr(value, "model_fields_set"):  # an SDK's object of settings
        value = {own: item for own, item in value if own in value.model_fields_set}
    return {own: _plain(own, item) for own, item in value.items()} if type(value) is dict else value


def _refuse_types(body: Json) -> None:
    """An SDK takes a Python type for the output, and would send its schema unconverted."""
    for holder in (body, *(section(body, key) for key in TOOL_HOLDERS)):
        for key, value in holder.items():
            if isinstance(value, type) or get_origin(value):
                raise UsageError(
                    f"{key} is a Python type; leave it out, and add the fields of "
                    "`schemalint.Output(that_type, target).request`"
                )


def _wire_for(request: Request, targets: tuple[Target, ...], listed: Any) -> Wire:
    api = likely_api(request)
    if not targets:
        if api is None and listed and not _are_built_ins(items_of(listed)):
            raise UsageError("this request does not show which API it is for; pass a target")
        return get_wire(api or get_targets(PORTABLE_TARGETS)[0].api)
    if api and _outranks(get_wire(api), request, targets[0]):
        return get_wire(api)
    return get_wire(targets[0].api)


def _outranks(wire: Wire, request: Request, target: Target) -> bool:
    """Whether to use the API that the request looks like, and not the target's default API."""
    body, default = request.body or {}, get_api(target.api)
    if wire.is_request(body) or wire.api.target == default.target:
        return True
    # Gemini, for one, has an endpoint that takes OpenAI's "messages" in place of "contents".
    if wire.api.history_key in body and default.history_key not in body:
        return True
    # Tools in another provider's form are there to be converted, unless the host takes many forms.
    return bool(request.tools or request.built_ins) and not _owns_its_api(target)


def _owns_its_api(target: Target) -> bool:
    return target.variant("ordinary").name == get_api(target.api).target


def _are_built_ins(items: list[Any]) -> bool:
    return bool(items) and all(map(as_built_in, items))


def _with_choice(body: Json, catalogue: Catalogue, in_transit: bool, changes: list[Change]) -> Json:
    """The body with its tool choice in the API's form, and with names as they are sent."""
    wire = catalogue.wire
    if choice := wire.choice(body):
        if not in_transit:  # there, the provider's own refusal tells the app
            _require_choice(choice, catalogue)
        given = lookup(body, steps := to_steps(choice.path))
        sent = _renamed(given, [name for name in choice.names if type(name) is str], catalogue)
        renamed: Json = body if sent == given else replaced_at(body, steps, sent)
        return renamed
    if in_transit:
        return body
    choice = next(filter(None, (other.choice(body) for other in all_wires())), None)
    if choice is None:
        return body
    changed: Json = replaced_at(body, to_steps(choice.path), _translated(body, choice, catalogue))
    if wire.choice(changed) is None:
        raise InputError(f"{wire.name} does not read a tool choice here", path=choice.path)
    changes.append(Change("tool_choice", None, "equivalent", f"written in the form of {wire.name}"))
    return changed


def _with_name_lists(body: Json, catalogue: Catalogue) -> Json:
    editor = Editor(body)
    for steps in catalogue.wire.name_lists(body):
        names = lookup(body, steps)
        sent = _renamed(names, [name for name in names if type(name) is str], catalogue)
        if sent != names:
            editor.replace(steps, sent)
    renamed: Json = editor.result()
    return renamed


def _translated(body: Json, choice: Choice, catalogue: Catalogue) -> Any:
    """Another API's tool choice in the form of the catalogue's."""
    given = section(lookup(body, to_steps(choice.path)))
    if flag := next((key for key, value in given.items() if value is True), None):
        api = catalogue.wire.name
        raise InputError(f'a tool choice of {api} has no "{flag}"', path=choice.path)
    if choice.mode == "named" and len(choice.names) == 1:
        return catalogue.tool_choice(name=choice.names[0])
    return catalogue.tool_choice(None if choice.names else choice.mode)


def _require_choice(choice: Choice, catalogue: Catalogue) -> None:
    for skipped in catalogue.skipped:
        if (name := skipped.tool) and name in choice.names and name not in catalogue.by_name:
            raise UsageError(f"the tool choice names {show(name)}, which could not be converted")
    catalogue.require_choice(choice.mode)


def _renamed(value: Any, names: list[str], catalogue: Catalogue, key: str = "") -> Any:
    """Part of a tool choice, with names as sent. An unknown name may be a built-in's, and stays."""
    if type(value) is list:
        return [_renamed(item, names, catalogue, "name") for item in value]
    if type(value) is not dict:
        tool = catalogue.by_name.get(value) if key == "name" and value in names else None
        return tool.sent.name if tool else value
    if tool := catalogue.by_name.get(f"{value.get('namespace')}.{value.get('name')}"):
        return (value if tool.group else without(value, "namespace")) | {"name": tool.sent.name}
    return {own: _renamed(item, names, catalogue, own) for own, item in value.items()}
