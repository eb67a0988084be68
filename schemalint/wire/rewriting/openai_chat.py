"""Rewrites a stream of Chat Completions, in which nothing marks the end of a single call."""

from itertools import zip_longest
from typing import Any, cast

from schemalint.jsondata import Json, objects, pruned, section, without
from schemalint.wire.base import Wire
from schemalint.wire.openai_chat import StreamedChoice
from schemalint.wire.replies import Ending, name_of
from schemalint.wire.rewriting.held_values import CallValue, Queue, TextValue, Value, Values
from schemalint.wire.rewriting.relay import StreamRelay, with_value
from schemalint.wire.rewriting.replies import ReplyRewriter
from schemalint.wire.rewriting.ways import Way, Ways, renamed
from schemalint.wire.stop_reasons import stated_ending
from schemalint.wire.streams import GARBLED, StreamedCall


class ChatRelay(StreamRelay):
    def __init__(self, wire: Wire, ways: Ways) -> None:
        super().__init__(wire, ways)
        self._choices: dict[Any, _Choice] = {}
        self._latest: Json = {}

    def take(self, event: Json) -> list[Json]:
        given = [choice for _, choice in objects(event.get("choices"))]
        if not given:  # the usage comes last, and a client may stop reading there
            rest = [own.take_end() for own in self._choices.values() if event.get("usage")]
            return [*self._chunks(rest), event]
        self._latest = event
        written = [self._choice(choice).take(choice) for choice in given]
        if all(len(new) == 1 and new[0] is old for new, old in zip(written, given, strict=True)):
            return [event]
        chunks = self._chunks(written)
        if event.get("usage"):
            empty: list[Json] = [
                {"index": given[0].get("index"), "delta": {}, "finish_reason": None}
            ]
            last = chunks.pop() if chunks else event | {"choices": empty}
            chunks.append(last | {"usage": event["usage"]})
        return chunks

    def _choice(self, choice: Json) -> "_Choice":
        index = choice.get("index") or 0
        if index not in self._choices:
            self._choices[index] = _Choice(self.wire, self.ways, index)
        return self._choices[index]

    def rest(self) -> list[Json]:
        return self._chunks([own.take_end(is_over=True) for own in self._choices.values()])

    def _chunks(self, written: list[list[Json]]) -> list[Json]:
        head = without(self._latest, "usage")
        return [head | {"choices": list(filter(None, row))} for row in zip_longest(*written)]


class _Choice:
    def __init__(self, wire: Wire, ways: Ways, index: Any) -> None:
        self._wire, self._ways, self._index = wire, ways, index
        self._values = Values()
        self._calls = {key: _Calls(ways, self._values) for key in ("tool_calls", "function_call")}
        self._text: TextValue | None = None
        self._texts = Queue()
        self._early_end: Json | None = None  # a normal end, while a call was not yet whole

    def take(self, choice: Json) -> list[Json]:
        """The choices to send on now, each in a chunk of its own."""
        key = "delta" if "delta" in choice else "message"
        delta = section(choice, key)
        rest, given = self._split(delta)
        deltas = [new for own in given for new in self._pass(own)]
        reason = choice.get("finish_reason")
        ending = stated_ending(reason, choice) if reason else None
        if is_early := self._values.ends_early(ending):
            self._early_end = without(choice, "message") | {"delta": {}}
            choice, ending = choice | {"finish_reason": None}, None
        elif ending or choice.get("error"):
            self._early_end = None
            deltas += self._finish(ending or "unknown")
        if key == "delta" and choice.get("message"):
            choice = self._with_snapshot(choice, ending)
        if not is_early and deltas == given:
            return [choice]
        return self._spread(choice, key, [rest, *deltas] if any(rest.values()) else deltas)

    def _spread(self, choice: Json, key: str, deltas: list[Json]) -> list[Json]:
        """A choice for each delta, and a last one for the stop reason and all else beside them."""
        last: list[Json] = (
            [choice | {key: {}}] if any(without(choice, "index", key).values()) else []
        )
        return [self._holding(delta, key) for delta in deltas] + last

    def take_end(self, is_over: bool = False) -> list[Json]:
        """What is due once no more pieces come. A usage chunk shows that only after an end."""
        end, self._early_end = self._early_end, None
        if not (end or is_over):
            return []
        deltas = self._finish("normal" if end else "unknown")
        return [self._holding(delta) for delta in deltas] + ([end] if end else [])

    def _holding(self, delta: Json, key: str = "delta") -> Json:
        return {"index": self._index, key: delta, "finish_reason": None}

    def _split(self, delta: Json) -> tuple[Json, list[Json]]:
        """The delta without its text and calls, and a delta for each piece of those."""
        rest, pieces = dict(delta), list[Json]()
        if self._ways.answer and (text := _take_text(rest)):
            pieces.append({"content": text})
        if objects(rest.get("tool_calls")):
            pieces += [{"tool_calls": [piece]} for _, piece in objects(rest.pop("tool_calls"))]
        if any(section(rest, "function_call").values()):
            pieces.append({"function_call": rest.pop("function_call")})
        return rest, pieces

    def _pass(self, delta: Json) -> list[Json]:
        """Takes a delta with one piece, and gives those that may go on."""
        [(key, piece)] = delta.items()
        if key in self._calls:
            pieces = self._calls[key].take(piece[0] if key == "tool_calls" else {"function": piece})
            texts = self._text_deltas(list(self._texts.ready()))
            return texts + [_delta(key, own) for own in pieces]
        if self._text is None:
            self._text = TextValue(cast(Way, self._ways.answer))
            self._values.open(self._text)
        self._text.add(piece)
        return self._text_deltas(list(self._texts.put(delta, self._text)))

    def _text_deltas(self, ready: list[tuple[Json, Value]]) -> list[Json]:
        pieces = [self._text.written(own["content"]) for own, _ in ready if self._text]
        return [{"content": piece} for piece in pieces if piece]

    def _finish(self, ending: Ending) -> list[Json]:
        for calls in self._calls.values():
            calls.prepare_end(ending)
        self._values.finish(ending)
        deltas = self._text_deltas(list(self._texts.ready()))
        return deltas + [_delta(key, p) for key, own in self._calls.items() for p in own.ready()]

    def _with_snapshot(self, choice: Json, ending: Ending | None) -> Json:
        """Some servers put the whole message so far beside each delta."""
        if ending:
            return ReplyRewriter(self._wire, self._ways, choice).message(("message",), ending)
        is_changing = any(value.way for value in self._values.unsettled)
        return without(choice, "message") if is_changing else choice


def _delta(key: str, piece: Json) -> Json:
    return {key: [piece] if key == "tool_calls" else piece["function"]}


def _take_text(delta: Json) -> str:
    """Takes the text out of a delta. Mistral lists it among parts, beside its reasoning."""
    content = delta.get("content")
    if type(content) is str and content:
        return str(delta.pop("content"))
    texts = [part for _, part in objects(content) if part.get("type") == "text"]
    if texts:
        delta["content"] = [part for part in content or () if part not in texts] or None
    return "".join(part.get("text") or "" for part in texts)


class _Calls:
    """The calls of one choice. The assembler tells which of them each piece belongs to."""

    def __init__(self, ways: Ways, values: Values) -> None:
        self._ways, self._values, self._queue = ways, values, Queue()
        self._assembled = StreamedChoice()
        self._by_call: dict[StreamedCall, CallValue] = {}
        self._by_value: dict[Value, StreamedCall] = {}
        self._begun: set[Value] = set()
        self._left_out: set[int] = set()  # the indexes of calls that the client never sees
        self._latest: StreamedCall | None = None
        self._reshaped: Way | None = None

    def take(self, piece: Json) -> list[Json]:
        """The pieces to send on now."""
        fragment = section(piece, "function").get("arguments")
        call = self._assembled.add_piece(piece)
        if call is None:
            if fragment and self._reshaped:  # it may be a piece of that tool's call
                raise self._reshaped.refusal(GARBLED, "stopped")
            return [piece]
        if call not in self._by_call:
            self._open(call)
        value = self._by_call[call]
        if not value.is_named:
            self._name(call, is_final=bool(fragment))
        if value.way and value.way.is_reshaped and call.spoiled:
            raise value.way.refusal(GARBLED, "stopped")
        value.add(fragment)
        return self._written(list(self._queue.put(piece, value)))

    def _open(self, call: StreamedCall) -> None:
        value = self._by_call[call] = CallValue(None)
        self._by_value[value], value.is_named = call, False
        if self._latest:
            self._name(self._latest, is_final=True)
        self._latest = call
        self._values.open(value)

    def _name(self, call: StreamedCall, is_final: bool) -> None:
        """A name may come in pieces. If it could be unfinished, it waits for the arguments."""
        value, is_custom = self._by_call[call], call.arguments.free_text
        if value.is_named or not (is_final or is_custom or not self._ways.may_go_on(call.name)):
            return
        value.way, value.is_named = None if is_custom else self._ways.find(call.name), True
        if value.way and value.way.is_reshaped:
            self._reshaped = value.way

    def prepare_end(self, ending: Ending) -> None:
        if self._latest:
            self._name(self._latest, is_final=True)
        waiting = [(call, value) for call, value in self._by_call.items() if value.is_waiting]
        settled = self._assembled.calls.settled() if waiting else {}
        for call, value in waiting:
            if call not in settled:  # the server only began it twice
                value.is_settled = value.is_left_out = True
            elif value.way and settled[call] and ending == "normal":
                raise value.way.refusal(GARBLED, "stopped")

    def ready(self) -> list[Json]:
        return self._written(list(self._queue.ready()))

    def _written(self, ready: list[tuple[Json, Value]]) -> list[Json]:
        pieces = []
        for piece, value in ready:
            call, index = self._by_value[value], piece.get("index")
            if value.is_left_out:
                if type(index) is int and self._is_alone_at(call):
                    self._left_out.add(index)
            elif written := self._write(piece, call, self._by_call[call]):
                # The SDKs take an index for a position in their list of calls.
                gaps = sum(own < index for own in self._left_out) if type(index) is int else 0
                pieces.append(written | {"index": piece["index"] - gaps} if gaps else written)
        return pieces

    def _is_alone_at(self, call: StreamedCall) -> bool:
        """Whether no call that the client gets shares its index."""
        others = self._assembled.calls.marked(call.first_index)
        return all(self._by_call[other].is_left_out for other in others)

    def _write(self, piece: Json, call: StreamedCall, value: CallValue) -> Json | None:
        if value.way is None:
            return piece
        fields, is_first = section(piece, "function"), value not in self._begun
        self._begun.add(value)
        if value.is_changed and is_first:
            whole = {"name": value.way.name, "arguments": value.restored}
            return piece | pruned({"id": next(iter(call.ids), None)}) | {"function": fields | whole}
        if value.is_changed:  # a signature may come with any piece
            beside = pruned(piece, ("index", "id", "type", "function"))
            return (
                pruned({"index": call.first_index}) | beside | {"function": {}} if beside else None
            )
        if is_first or name_of(fields) == call.name:
            return with_value(piece, ("function",), renamed(fields, value.way))
        return piece | {"function": without(fields, "name")} if name_of(fields) else piece


RELAY = ChatRelay
