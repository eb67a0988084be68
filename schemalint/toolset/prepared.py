"""`schemalint.Prepared`: a converted request, and the way back for its reply."""

from collections.abc import AsyncIterable, Iterable
from typing import Any, NamedTuple, TypeVar

from schemalint.cache import cached_property, memo_of
from schemalint.downgrade.changes import Change
from schemalint.jsondata import Json, without
from schemalint.toolset import notices
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.changed_tools import ChangedTools, has_new_schema
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.output import Output, output_from
from schemalint.toolset.restoring import RestoredStream, StreamRestorer, restored_reply
from schemalint.toolset.toolset import Toolset, toolset_of
from schemalint.toolset.way_back import Report, WaysBack

Reply = TypeVar("Reply")
_LOSSES = ("not-strict", "left-out", "unconverted")


class ConvertedRequest(NamedTuple):
    """All that became of one request."""

    original: Json
    request: Json
    catalogue: Catalogue
    tools: ChangedTools  # as they stand at the end of the history
    output: CompiledTool | None
    edits: list[Change]  # those that neither the catalogue nor the output lists itself
    in_transit: bool


class Prepared:
    """A request that the target takes, and the means to read its reply. `prepare` makes it."""

    request: dict[str, Any]
    """The body to send. It shares with the original all that is unchanged."""
    toolset: Toolset
    """Reads, checks and runs the calls in a reply that has not been restored."""
    output: Output[Any] | None
    """Reads the answer in a reply that has not been restored, if there is an output schema."""
    report: Report
    """Is told of each refusal and repair on the way back. By default it writes to the log."""

    def __init__(self, converted: ConvertedRequest) -> None:
        self._converted, output = converted, converted.output
        self._answer = output if output and has_new_schema(output) else None
        self.request, self.toolset = converted.request, toolset_of(converted.catalogue)
        self.output = output_from(output) if output else None
        self.report = notices.report

    @cached_property
    def changes(self) -> list[Change]:
        """Everything in the request that was rewritten."""
        of_output = self.output.changes if self.output else []
        return list(dict.fromkeys(self.toolset.changes + of_output + self._converted.edits))

    @property
    def losses(self) -> list[Change]:
        """The changes by which a tool or the output is left out, or goes without strict mode."""
        catalogue = self._converted.catalogue
        known: dict[object, list[Change]] = memo_of(catalogue.shared)
        if _LOSSES not in known:
            known[_LOSSES] = [change for change in catalogue.changes if change.kind in _LOSSES]
        others = (self.output.changes if self.output else []) + self._converted.edits
        return known[_LOSSES] + [change for change in others if change.kind in _LOSSES]

    @property
    def needs_restoring(self) -> bool:
        """False if `restore` would leave every reply as it is."""
        return bool(self._converted.tools or self._answer)

    def restore(self, reply: Reply) -> Reply:
        """The reply as a provider that took the original request would have given it.

        Calls and structured answers get their original names and shapes. One that was cut off is
        left out if its shape was changed. `reply` itself stays as it is.

        Args:
            reply: JSON, or an SDK's object. The result has the same type, and is the same object
                if nothing in it had to change.

        Raises:
            RestoreError: A call or an answer cannot be restored, or it is invalid although the
                original request asked for strict mode.
            InputError: It is not a reply of this request's API.
        """
        wire, takes_anything = self._converted.catalogue.wire, self._converted.in_transit
        restored: Reply = restored_reply(wire, self._ways(), reply, takes_anything)
        return restored

    def restore_stream(
        self, events: Iterable[Reply] | AsyncIterable[Reply]
    ) -> RestoredStream[Reply]:
        """As `restore`, event by event. Only a value whose shape was changed waits to be whole.

        Args:
            events: JSON or an SDK's objects, as from `create(stream=True)`. Read the result with
                `for` or with `async for`, as you would these. Reading raises as `restore` does.
        """
        return RestoredStream(self._converted.catalogue.wire, self._ways(), events)

    def stream_restorer(self) -> StreamRestorer:
        """As `restore_stream`, for code that is handed one JSON event at a time."""
        return StreamRestorer(self._converted.catalogue.wire, self._ways())

    def _ways(self) -> WaysBack:
        tools = self._converted.tools
        return WaysBack(tools, self._answer, self._echoes(), lambda notice: self.report(notice))

    def _echoes(self) -> Json:
        """The request's original fields, to put back where a reply repeats the converted ones."""
        original, request, catalogue, tools, *_ = self._converted
        if not (tools.is_any_rewritten or (self._answer and self._answer.reshapes)):
            return {}
        keys = (key for key in catalogue.wire.echoed_keys if key in original)
        echoes = {key: original[key] for key in keys if original[key] is not request.get(key)}
        is_json = catalogue is catalogue.shared and type(echoes.get("tools")) is list
        return echoes if is_json else without(echoes, "tools")


def hides_rewritten_tools(prepared: Prepared) -> bool:
    """Whether later requests would get calls in a converted form, and not show the tools."""
    converted = prepared._converted
    is_stored = converted.catalogue.wire.stores_tools(converted.original)
    return is_stored and converted.tools.is_any_rewritten
