"""Checks the arguments of one tool: parse, restore, validate against the original."""

from functools import cached_property, partial
from typing import Any

from schemalint import jsondata, limits
from schemalint.arguments import feedback, lenient, repair
from schemalint.arguments.call import Call, Issue, Problem
from schemalint.arguments.explain import MOST_ISSUES, Explainer
from schemalint.arguments.unknown_keys import UNKNOWN_KEY, Guide
from schemalint.downgrade.codec import Codec, Decoding, Fault, decode, locate
from schemalint.downgrade.convert import Original
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Steps, lookup, to_pointer
from schemalint.schema import validity
from schemalint.text import clip, show
from schemalint.wire.tools import Declaration

_MOST_ROUNDS = 5  # of repair; each can uncover another, as with a string inside a string
_SURELY_SMALL = limits.ARGUMENT_BYTES // 4  # characters
_NOTHING = "took nothing for no arguments"
_TOO_LARGE = f"they are larger than {limits.ARGUMENT_BYTES >> 20} MiB, which is the limit"


class Checker:
    def __init__(
        self,
        tool: Declaration,
        original: Original,
        codec: Codec | None = None,
        sent_name: str | None = None,
        forbid: bool = False,
        formats: bool = True,
    ) -> None:
        self.name, self.namespace, self.binding = str(tool.name), tool.namespace, tool.binding
        self.sent_name, self.codec = sent_name or self.name, codec
        self.modern, self.formats = original.modern, formats
        self.guide = Guide(self.modern, forbid)
        schema = original.schema
        base = schema.home.uri if schema.home and schema.files else None
        try:
            validator = validity.compile_schema(
                schema.root, schema.draft, formats, base, schema.files
            )
        except ValueError as error:
            if any(reference.failure for reference in self.modern.unresolved):
                raise ConversionError(str(error).partition("\n")[0], self.name, "") from None
            # The fault lies in a part that nothing refers to.
            validator = validity.compile_schema(
                self.modern.standalone(self.modern.root), formats=formats
            )
        self.is_valid, self._conform = validator.is_valid, self.guide.root.conform

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.modern, self.formats)

    def check(self, raw: Any, may_repair: bool = True) -> Call:
        try:
            if type(raw) is str and len(raw) < _SURELY_SMALL:
                sent = jsondata.parse(raw.encode())
            else:
                sent = _parsed(raw)
        except (ValueError, InputError) as error:
            return self._check_unparsed(raw, error, may_repair)
        try:
            # The everyday case, a valid object, is settled here without building anything.
            if type(sent) is dict and self.binding is None:
                value: Any = sent
                if self.codec:
                    value = self.codec.decode(sent, decoding := Decoding())
                    value = None if decoding.faulty else value
                if type(value) is dict and self.is_valid(value) and not self._conform(value):
                    return Call(self.name, True, value, raw, self.namespace, self.sent_name)
            return self._check_closely(raw, sent, [], may_repair)
        except RecursionError:
            return self._refusal(raw, [Issue((), "json", jsondata.TOO_DEEP)], [])

    def _check_unparsed(self, raw: Any, error: Exception, may_repair: bool) -> Call:
        reason = str(error)
        if isinstance(error, InputError):
            return self._refusal(raw, [Issue((), "json", reason)], [])
        if may_repair:
            try:
                text = raw if isinstance(raw, str) else raw.decode()
                sent, made = lenient.read(text) if text else ({}, [_NOTHING])
                return self._check_closely(raw, sent, made, may_repair)
            except (ValueError, RecursionError) as later:
                reason = str(later) if "recursion" in str(later) else reason
        return self._refusal(raw, [Issue((), "json", _why_not_json(reason))], [])

    def _check_closely(self, raw: Any, sent: Any, repairs: list[str], may_repair: bool) -> Call:
        for _ in range(_MOST_ROUNDS):
            value, issues = self._examine(sent, repairs if may_repair else None)
            if not (issues and may_repair):
                break
            if sent is None:
                sent, made = {}, [_NOTHING]
            elif found := repair.unwrapped(sent, (self.name, self.sent_name), self.guide):
                sent, made = found[0], [f"took the arguments out of the key {show(found[1])}"]
            else:
                box = [sent]
                made = repair.mend(
                    box, value, issues, self.guide, partial(locate, self.codec, sent)
                )
                sent = box[0]
            if not made:
                break
            repairs += made
        parsed = None
        if not issues and self.binding:
            parsed, issues = self.binding.parse(value)
        repairs = list(dict.fromkeys(repairs))
        if issues:
            return self._refusal(raw, issues, repairs, sent)
        return Call(
            self.name, True, value, raw, self.namespace, self.sent_name, parsed, repairs=repairs
        )

    def _examine(self, sent: Any, repairs: list[str] | None) -> tuple[Any, list[Issue]]:
        """The restored value, and everything that is wrong with it."""
        box, faults = [sent], list[Issue]()
        if self.codec:
            decoding = Decoding()
            if repairs is not None:
                decoding.rescue = lambda text: repair.rescue_json_text(text, repairs)
            box[0] = self.codec.decode(sent, decoding)
            if decoding.faulty:
                _take_faults(box, (), faults)
        value, issues = self._judged(box[0])
        spoilt = {fault.steps for fault in faults}
        return value, faults + [issue for issue in issues if issue.steps not in spoilt]

    def issues_of(self, value: Any) -> list[Issue]:
        """What is wrong with a value that is already in the original shape."""
        return self._judged(value)[1]

    def restore(self, sent: Any) -> Any:
        return decode(self.codec, sent, Decoding())

    def _judged(self, value: Any) -> tuple[Any, list[Issue]]:
        root, found = self.guide.root, None
        if type(value) is float:
            value, found = root.number(value)
        elif type(value) in (dict, list):
            found = root.conform(value)
        issues = found or []
        if not self.is_valid(value):
            failures = self.explainer.explain(value) or [
                Issue((), "schema", "does not fit the schema")
            ]
            issues = self._joined(failures, issues, value)
        return value, issues

    def _joined(self, failures: list[Issue], own: list[Issue], value: Any) -> list[Issue]:
        """The validator's issues and the guide's, with each cause told once."""
        told = {issue.steps for issue in own}
        unique = {(i.steps, i.message): i for i in failures if i.steps not in told}
        for issue in list(unique.values())[:20]:
            if issue.cause == UNKNOWN_KEY:
                holder = self.guide.holder_of(value, issue.steps)
                issue.near = holder.unknown_key(
                    str(issue.steps[-1]), lookup(value, issue.steps[:-1])
                ).near
        mistyped = {issue.steps: issue for issue in unique.values() if issue.wants}
        return [i for i in unique.values() if mistyped.get(i.steps, i) is i] + own

    def _refusal(self, raw: Any, issues: list[Issue], repairs: list[str], sent: Any = None) -> Call:
        issues = issues[:MOST_ISSUES]
        problems = [
            Problem(to_pointer(i.steps), feedback.with_hint(i.message, i.near), i.cause)
            for i in issues
        ]
        shown = []
        for issue in issues[: feedback.MOST_PROBLEMS]:
            near = issue.near and locate(self.codec, sent, (*issue.steps[:-1], issue.near))[-1:]
            message = feedback.with_hint(issue.message, str(near[0]) if near else None)
            shown.append(
                (locate(self.codec, sent, issue.steps) if sent is not None else (), message)
            )
        text = feedback.for_problems(self.sent_name, shown, len(issues))
        call = Call(self.name, False, None, raw, self.namespace, self.sent_name)
        call.problems, call.repairs, call.feedback = problems, repairs, text
        return call


def _parsed(raw: Any) -> Any:
    if isinstance(raw, str):
        data = raw.encode()
    elif isinstance(raw, bytes | bytearray):
        data = bytes(raw)
    else:
        data = jsondata.encode(raw)
        if len(data) <= limits.ARGUMENT_BYTES:
            return jsondata.copy(raw, data)
    if len(data) > limits.ARGUMENT_BYTES:
        raise InputError(_TOO_LARGE)
    return jsondata.parse(data)


def _why_not_json(reason: str) -> str:
    if reason.startswith("recursion limit"):
        return jsondata.TOO_DEEP
    if reason.startswith("EOF"):
        return "the JSON is cut off; send it whole"
    if reason.startswith("trailing characters"):
        return "more follows the JSON value; send one object for each call"
    return f"not valid JSON: {clip(reason, 160)}"


def _take_faults(container: Any, steps: Steps, faults: list[Issue]) -> None:
    """Moves each fault out of a decoded value, and leaves null in its place."""
    for key, item in container.items() if type(container) is dict else enumerate(container):
        if type(item) is Fault:
            faults.append(Issue((*steps, key)[1:], "restore", item.message))
            container[key] = None
        elif type(item) in (dict, list):
            _take_faults(item, (*steps, key), faults)
