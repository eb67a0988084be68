"""`schemalint.prepare`: a request with its tools, tool choice and output schema converted."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Unpack, get_origin

import msgspec
from msgspec.structs import replace

from schemalint.cache import cached_property, memo_of
from schemalint.downgrade.changes import Change
from schemalint.errors import InputError, UsageError
from schemalint.jsondata import Json, lookup, section, to_steps
from schemalint.targets import Target, get_targets
from schemalint.text import show
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.in_place import Edits, ListEditor, replaced_at
from schemalint.toolset.known_tools import catalogue_for
from schemalint.toolset.options import Options, TargetNames, ToolsetOptions, refuse_unknown
from schemalint.toolset.output import Output, output_from
from schemalint.toolset.request_output import output_of, with_output
from schemalint.toolset.toolset import Toolset, toolset_of
from schemalint.wire.apis import PORTABLE_TARGETS, TOOL_HOLDERS, Api, get_api
from schemalint.wire.base import Choice, Wire
from schemalint.wire.bodies import likely_api, listed_in, outline, read_body
from schemalint.wire.envelopes import TOOL_KEYS, read_listed
from schemalint.wire.registry import all_wires, get_wire
from schemalint.wire.tools import BuiltIn, Request


class Prepared:
    """A request that the target takes, and the means to read its reply. `prepare` makes it."""

    request: dict[str, Any]
    """The body to send. It shares with the original all that is unchanged, such as the history."""
    toolset: Toolset
    """Reads, checks and runs the calls in the reply."""
    output: Output[Any] | None
    """Reads the answer in the reply, if the request has an output schema."""

    def __init__(
        self, request: Json, catalogue: Catalogue, output: CompiledTool | None, edits: list[Change]
    ) -> None:
        self._catalogue, self._output = catalogue, output
        self._edits = edits  # to the fields around the schemas
        self.request, self.toolset = request, toolset_of(catalogue)
        self.output = output_from(output) if output else None

    @cached_property
    def changes(self) -> list[Change]:
        """Everything in the request that was rewritten."""
        return self.toolset.changes + (self.output.changes if self.output else []) + self._edits


def prepare(
    request: Mapping[str, Any],
    target: TargetNames | None = None,
    **options: Unpack[ToolsetOptions],
) -> Prepared:
    """Converts the tools, the tool choice and the output schema of a request body.

    It changes only what the target needs, lists every change, and leaves `request` as it is.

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
    seen = read_body(outline(body))
    chosen = _options(seen, listed_in(body)[0], target, options)
    changes: list[Change] = []
    output = output_of(seen, chosen)
    if output:
        body = with_output(body, seen.outputs[0], output, changes)
        if output.is_strict:
            chosen = replace(chosen, reserved=output.conversion.parameter_counts)
    # With no target, any host may be behind a format, and each has built-in tools of its own.
    is_owner = target is not None and all(map(_owns_its_api, chosen.targets))
    body, catalogue = _with_tools(body, chosen, is_owner, changes)
    return Prepared(_with_choice(body, catalogue, changes), catalogue, output, changes)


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
        if api is None and listed and not _are_built_ins(_items(listed)):
            raise UsageError("this request does not show which API it is for; pass a target")
        return get_wire(api or get_targets(PORTABLE_TARGETS)[0].api)
    if api and _outranks(get_wire(api), request, targets[0]):
        return get_wire(api)
    return get_wire(targets[0].api)


def _outranks(wire: Wire, request: Request, target: Target) -> bool:
    """Whether the API that a request looks like counts for more than its target's default."""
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


def _with_tools(
    body: Json, options: Options, is_owner: bool, changes: list[Change]
) -> tuple[Json, Catalogue]:
    listed, path = listed_in(body)
    is_legacy, items = path == "/functions", _items(listed)
    if not items:
        catalogue = catalogue_for(listed or [], options)
        if listed:
            body = replaced_at(body, to_steps(path), msgspec.json.decode(catalogue.encoded))
        return body, catalogue
    api = get_api(options.api or "")
    positions = [n for n, item in enumerate(items) if not _is_the_hosts(item, api, is_owner)]
    catalogue = catalogue_for(read := [items[n] for n in positions], options)
    edits = _edits_for(catalogue, read, is_legacy)
    changes += edits.changes
    if not edits.replaced:
        return body, catalogue
    new = {positions[index]: msgspec.json.decode(text) for index, text in edits.replaced.items()}
    tools = [entry for n, item in enumerate(items) for entry in new.get(n, [item])]
    is_single = type(listed) is dict and len(tools) == 1
    return replaced_at(body, to_steps(path), tools[0] if is_single else tools), catalogue


def _edits_for(catalogue: Catalogue, listed: list[Any], is_legacy: bool) -> Edits:
    """The same list is edited only once, since a shared catalogue stands for its content."""
    known: dict[tuple[object, ...], Edits] = memo_of(catalogue.shared)
    # An SDK's object and its JSON make the same catalogue, but only the object is replaced.
    key = (Edits, is_legacy, *(type(item) is dict for item in listed))
    if key not in known:
        known[key] = ListEditor(catalogue, is_legacy).edits(listed)
    return known[key]


def _items(listed: Any) -> list[Any]:
    """The members of a list of tools. Gemini also takes one entry in place of the list."""
    if type(listed) is dict and "tools" not in listed:
        return [listed]
    return listed if type(listed) is list else []


def _are_built_ins(items: list[Any]) -> bool:
    return bool(items) and all(map(_as_built_in, items))


def _as_built_in(item: Any) -> BuiltIn | None:
    if type(item) is not dict or "tools" in item or not TOOL_KEYS.isdisjoint(item):
        return None
    with suppress(InputError):  # the toolset reports it, with its place in the list
        read_listed(item, "", read := Request())
        return next(iter(read.built_ins), None)
    return None


def _is_the_hosts(item: Any, api: Api, is_owner: bool) -> bool:
    """Whether it may be a built-in tool that we do not know of, like Groq's browser_search."""
    if not (built_in := _as_built_in(item)) or api.is_built_in(item):
        return False
    owner = get_api(built_in.api or api.name)
    return not (owner.is_built_in(item) and (is_owner or owner.target != api.target))


def _with_choice(body: Json, catalogue: Catalogue, changes: list[Change]) -> Json:
    """The body with its tool choice in the API's form, and with names as they are sent."""
    wire = catalogue.wire
    if choice := wire.choice(body):
        steps = to_steps(choice.path)
        names = {name: _sent_name(catalogue, name) for name in choice.names if type(name) is str}
        catalogue.require_choice(choice.mode)
        renamed: Json = replaced_at(body, steps, _renamed(lookup(body, steps), names))
        return renamed
    choice = next(filter(None, (other.choice(body) for other in all_wires())), None)
    if choice is None:
        return body
    changed: Json = replaced_at(body, to_steps(choice.path), _translated(body, choice, catalogue))
    if wire.choice(changed) is None:
        raise InputError(f"{wire.name} does not read a tool choice here", path=choice.path)
    changes.append(Change("tool_choice", None, "equivalent", f"written in the form of {wire.name}"))
    return changed


def _translated(body: Json, choice: Choice, catalogue: Catalogue) -> Any:
    """Another API's tool choice in the form of the catalogue's."""
    given = section(lookup(body, to_steps(choice.path)))
    if flag := next((key for key, value in given.items() if value is True), None):
        api = catalogue.wire.name
        raise InputError(f'a tool choice of {api} has no "{flag}"', path=choice.path)
    if choice.mode == "named" and len(choice.names) == 1:
        return catalogue.tool_choice(name=choice.names[0])
    return catalogue.tool_choice(None if choice.names else choice.mode)


def _sent_name(catalogue: Catalogue, name: str) -> str:
    with suppress(UsageError):
        return catalogue.tool(name).sent.name
    if any(skipped.tool == name for skipped in catalogue.skipped):
        raise UsageError(f"the tool choice names {show(name)}, which could not be converted")
    return name  # a built-in tool's


def _renamed(value: Any, names: dict[str, str], key: str = "") -> Any:
    if type(value) is dict:
        return {own: _renamed(item, names, own) for own, item in value.items()}
    if type(value) is list:
        return [_renamed(item, names, "name") for item in value]
    return names.get(value, value) if key == "name" and type(value) is str else value
