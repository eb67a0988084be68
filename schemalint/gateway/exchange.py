"""What becomes of one request and its reply. Nothing here sends or waits."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Unpack

from schemalint import jsondata
from schemalint.downgrade.changes import Change
from schemalint.errors import ConversionError, RestoreError, SchemalintError
from schemalint.gateway import bodies, http
from schemalint.gateway.streams import RestoredBytes, as_failure
from schemalint.jsondata import Json
from schemalint.targets.names import FoundTargets
from schemalint.text import encodable
from schemalint.toolset.notices import Notice, about_losses, report
from schemalint.toolset.options import TargetNames, ToolsetOptions
from schemalint.toolset.prepare import prepare_in_transit
from schemalint.toolset.prepared import Prepared, hides_rewritten_tools
from schemalint.wire import failures
from schemalint.wire.registry import get_wire
from schemalint.wire.routes import Route

if TYPE_CHECKING:
    from httpx2 import Request, Response

_PLAIN_ROUTE = Route("openai-chat", None, False, True, True)
_REFUSALS = (400, 422)
_MAY_BE_REFUSALS = (*_REFUSALS, 500)  # llama.cpp answers 500 to a schema that it cannot read
_ALWAYS_DECODED = ("gzip", "deflate", "identity")
_LONGEST_ERROR = 20_000  # characters of a provider's error that are searched for clues
_NO_THREAD = (
    "a thread lists its tools only once, so later calls could not be restored; send the whole "
    'conversation, as a thread does with unsupported_request_behavior="continue_unthreaded"'
)


class RoundTrip:
    """What the user chose, for all the requests of one client or gateway."""

    def __init__(
        self, target: TargetNames | None, observe: bool, **options: Unpack[ToolsetOptions]
    ) -> None:
        self.target = None if target is None else FoundTargets(target)
        self.observe, self._options = observe, options
        self.is_lenient = options.get("on_error") != "raise" and not options.get("lossless")
        self.report = partial(report, observed=observe, loud=True)
        # Each turn of a conversation has the same tools, and once is enough to say so.
        self.report_once = lru_cache(maxsize=4096)(self.report)
        # A wrong option fails now, and the first request does not wait for the rules to load.
        tool = {"type": "function", "function": {"name": "a", "parameters": {"type": "object"}}}
        self.prepare({"messages": [], "tools": [tool]}, _PLAIN_ROUTE)

    def model_for(self, route: Route) -> str | None:
        return self._options.get("model") or route.model

    def prepare(self, body: Json, route: Route) -> Prepared:
        options: ToolsetOptions = {
            **self._options,
            "api": route.api,
            "model": self.model_for(route),
        }
        return prepare_in_transit(body, self.target, **options)


class Exchange:
    """Send `request`, unless there is a `refusal` to answer with."""

    def __init__(self, trip: RoundTrip, request: "Request", route: Route) -> None:
        self._trip, self._route = trip, route
        self.request = request
        self.refusal: Response | None = None
        self._prepared: Prepared | None = None  # only if its reply needs restoring
        self._wants_stream = route.is_streamed
        parsed = bodies.parse_request(request.content)
        if parsed is None or type(parsed.value) is not dict:
            self._leave("unreadable", "the body is not plain JSON")
            return
        try:
            self._convert(parsed)
        except ConversionError as error:
            if trip.is_lenient:  # as for two tools of one name, which some providers take
                detail = f"the request went as written, since {error.reason}"
                trip.report_once(Notice("unconverted", error.tool, "conversion", detail))
            else:
                self._refuse(Notice("refusal", error.tool, "conversion", error.reason), str(error))
        except SchemalintError as error:
            self._leave("unreadable", f"the request cannot be read ({type(error).__name__})")
        except Exception as error:  # a fault of ours must not cost a request that may work
            self._leave("internal", f"schemalint failed on it ({type(error).__name__})")

    def _convert(self, parsed: bodies.Parsed) -> None:
        trip, whole, inner_key = self._trip, parsed.value, self._route.inner_key
        body = (inner_key and jsondata.section(whole, inner_key)) or whole
        prepared = trip.prepare(body, self._route)
        if hides_rewritten_tools(prepared) and not trip.observe:
            trip.report_once(Notice("refusal", None, "thread", _NO_THREAD))
            self._answer(get_wire(self._route.api).refusal_to_store(f"schemalint: {_NO_THREAD}"))
            return
        if prepared.request is not body and body.get("background") is True:
            self._leave("background", "its reply is fetched later, when it cannot be restored")
            return
        for notice in about_losses(prepared.losses):
            trip.report_once(notice)
        if trip.observe:
            for notice in _about_changes(prepared.changes):
                trip.report_once(notice)
            return
        if prepared.request is not body:
            if self.request.headers.get("authorization", "").startswith("AWS4-"):
                reason = "AWS's signature covers the body, so it cannot be converted"
                self._refuse(Notice("refusal", None, "signature", reason), reason)
                return
            sent = prepared.request if body is whole else whole | {inner_key: prepared.request}
            self.request = http.with_content(self.request, parsed.encode(sent))
        if prepared.needs_restoring:
            self._wants_stream |= bool(body.get("stream"))
            self._prepared = prepared
            _accept_only_what_we_decode(self.request)

    def _leave(self, cause: str, detail: str) -> None:
        self._trip.report(Notice("unconverted", None, cause, detail))

    def _refuse(self, notice: Notice, message: str) -> None:
        self._trip.report(notice)
        if not self._trip.observe:
            self._answer(get_wire(self._route.api).failure(f"schemalint: {message}", 400))

    def _answer(self, error: Json) -> None:
        self.refusal = http.library_of(self.request).Response(400, json=error, request=self.request)

    def is_stream_to_restore(self, response: "Response") -> bool:
        kind = response.headers.get("content-type", "").lower()
        is_stream = "event-stream" in kind or (self._wants_stream and "json" not in kind)
        return is_stream and self._restores(response) and self._can_decode(response)

    def restored_stream(self) -> RestoredBytes:
        assert self._prepared
        return RestoredBytes(self._prepared, self._route)

    def needs_whole(self, response: "Response") -> bool:
        return self._restores(response) or response.status_code in _MAY_BE_REFUSALS

    def finish(self, response: "Response", raw: bytes | None) -> "Response":
        """`raw` is the body as it came, or None if the response has been read and holds it."""
        untouched = response if raw is None else http.replayed(response, raw)
        readable = response if raw is None else http.replayed(response, raw)
        if not response.is_success:
            with suppress(Exception):  # whatever it holds, the error goes to the client
                self._account_for(readable)
            return untouched
        if not self._can_decode(response):
            reason = "the reply is compressed in a way that was not asked for"
            report(Notice("failure", None, "encoding", reason))
            return self.failed(response, RestoreError(reason, None, "encoding"))
        content = readable.read()
        try:
            restored = self._restored(content)
        except Exception as error:
            return self.failed(response, as_failure(error))
        if restored == content:
            return untouched
        return http.with_body(response, restored)

    def failed(self, response: "Response", error: RestoreError) -> "Response":
        body = jsondata.encode(get_wire(self._route.api).failure(encodable(str(error))))
        headers = {"content-type": "application/json", **failures.HEADERS}
        return http.with_body(response, body, failures.STATUS, headers)

    def _restores(self, response: "Response") -> bool:
        return self._prepared is not None and response.is_success

    def _can_decode(self, response: "Response") -> bool:
        accepted = {*_ALWAYS_DECODED, *_codings(self.request.headers.get("accept-encoding", ""))}
        return accepted.issuperset(_codings(response.headers.get("content-encoding", "")))

    def _restored(self, content: bytes) -> bytes:
        assert self._prepared
        if parsed := bodies.parse_reply(content):
            restored = self._prepared.restore(parsed.value)
            return content if restored is parsed.value else parsed.encode(restored)
        stream = self.restored_stream()  # SDKs read a stream whatever its content type says
        frames = stream.feed(content) + stream.end()
        if stream.failure:
            raise stream.failure
        return frames

    def _account_for(self, response: "Response") -> None:
        from schemalint.gateway.blame import blamed, is_about_the_request

        error = response.read()[:_LONGEST_ERROR].decode(errors="replace")
        sent = bodies.parse_request(self.request.content)
        if not sent or not is_about_the_request(error):
            return
        route = self._route._replace(model=self._trip.model_for(self._route))
        findings = blamed(sent.value, error, self._trip.target, route)
        for finding in findings:
            place = f"status {response.status_code}, at {finding.path}"
            report(Notice("provider-refusal", finding.tool, finding.rule, place))
        if not findings and response.status_code in _REFUSALS:
            detail = f"status {response.status_code}, and no finding accounts for it"
            report(Notice("provider-refusal", None, "unknown", detail))


def _codings(header: str) -> list[str]:
    return re.findall(r"(?:^|,)\s*([\w*-]+)", header.lower())


def _accept_only_what_we_decode(request: "Request") -> None:
    """A client behind the gateway may take a compression that is not installed here."""
    known = http.decodable(request)
    offered = request.headers.get_list("accept-encoding", split_commas=True)
    kept = [offer for offer in offered if known.issuperset(_codings(offer))]
    if kept != offered:
        request.headers["accept-encoding"] = ", ".join(kept) or "identity"


def _about_changes(changes: list[Change]) -> Iterator[Notice]:
    """One for each tool. A change's own words may quote the schema, so they are only counted."""
    kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for change in changes:
        kinds[change.tool][change.kind] += 1
    for tool, counts in kinds.items():
        detail = ", ".join(f"{count} {kind}" for kind, count in counts.items())
        yield Notice("change", tool, "conversion", detail)
