"""Checks the arguments of one tool, or an answer: parse, restore, validate against the original."""

from functools import partial
from itertools import islice
from typing import Any

from schemalint import jsondata, limits
from schemalint.arguments import feedback, lenient, parsing, repair
from schemalint.arguments.applicable_schemas import Places
from schemalint.arguments.binding import Parser
from schemalint.arguments.call import UNKNOWN_KEY, Call, Issue, Problem, Restored
from schemalint.arguments.deadline import Deadline
from schemalint.arguments.explain import Explainer
from schemalint.arguments.keys_and_numbers import (
    MOST_SUGGESTIONS,
    RoundedNumbers,
    check_members,
    check_number,
    meant_key,
)
from schemalint.arguments.leaked_markup import leaks, may_hold_tags
from schemalint.arguments.parsing import SURELY_SMALL
from schemalint.arguments.subschemas import Subschemas
from schemalint.arguments.wording import UNEXPLAINED, with_hint
from schemalint.cache import cached_property
from schemalint.downgrade.codec import Codec, Decoding, Fault, decode, locate
from schemalint.downgrade.convert import Original
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Steps, lookup, to_pointer
from schemalint.schema import validators
from schemalint.text import show
from schemalint.wire.tools import Declaration, Definition

_MOST_ROUNDS = 5  # of repair; each can uncover another, as with a string inside a string
_LARGE = 100_000  # bytes
# The causes of issues that stand whatever a tool's Python type would take.
_BEYOND_THE_TYPE = frozenset(["restore", "json"])
_NOTHING = "took nothing for no arguments"


class Inquiry:
    """What is kept while one value is looked at closely."""

    def __init__(self, raw: Any, text: bytes, may_repair: bool) -> None:
        self.raw, self.text, self.may_repair = raw, text, may_repair
        self.repairs: list[str] = []
        self.has_failed = False  # the value as it stands has been found invalid already
        self.rounded, self.deadline = RoundedNumbers(text, parsing.is_text(raw)), Deadline()

    def is_past_limits(self, issues: list[Issue]) -> bool:
        return len(issues) >= limits.PROBLEMS or self.deadline.has_passed()


class Checker:
    """With `answer`, it checks a structured output, which is never taken to be `{}` when empty."""

    def __init__(
        self,
        tool: Declaration | Definition,
        original: Original,
        codec: Codec | None = None,
        sent_name: str | None = None,
        forbid: bool = False,
        formats: bool = True,
        *,
        answer: bool = False,
        parser: Parser | None = None,
    ) -> None:
        self.name, self.namespace = str(tool.name), tool.namespace
        self.sent_name, self.codec, self._is_answer = sent_name or self.name, codec, answer
        self._whole = "the answer" if answer else "the arguments"
        self._judge = parser.judge(original.normalised, forbid) if parser else None
        # A tool with a parser of its own leaves formats to it, and has Python's patterns.
        python = parser is not None
        formats = formats and not python
        self._is_valid = _compile(original, self.name, formats, python).is_valid
        self._subschemas = Subschemas(original.normalised, formats, python)
        self._root = Places(self._subschemas, forbid, is_tool=not answer).root

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._subschemas)

    def check(self, raw: Any, may_repair: bool = True) -> Call:
        """`raw` is JSON text, or a value that is already parsed."""
        text = b""
        try:
            if type(raw) is str and len(raw) < SURELY_SMALL:
                sent = jsondata.parse(text := raw.encode())
            else:
                sent = parsing.value_of(raw, text := parsing.text_of(raw))
        except (ValueError, InputError) as error:
            return self._check_unparsed(error, Inquiry(raw, text, may_repair))
        try:
            # The everyday case, a valid object, is settled here without building anything.
            value: Any = sent
            if self.codec:
                value = self.codec.decode(sent, decoding := Decoding())
                value = None if decoding.faulty else value
            if self._judge and (too_much := self._judge.beyond_limits(value)):
                return self._refusal(raw, too_much, [], None)
            is_valid = type(value) is dict and self._is_valid(value)
            if is_valid and self._needs_no_closer_look(sent, value, text):
                if self._judge:
                    return self._parsed(sent, value, Inquiry(raw, text, may_repair))
                return Call(self.name, True, value, raw, self.namespace, self.sent_name)
        except (RecursionError, InputError) as error:
            return self._unreadable(raw, parsing.why_unreadable(error))
        inquiry = Inquiry(raw, text, may_repair)
        inquiry.has_failed = type(value) is dict and not is_valid
        del value  # a large one must not stay in memory beside the next
        return self._check_unless_empty(sent, inquiry)

    def _check_unless_empty(self, sent: Any, inquiry: Inquiry) -> Call:
        if inquiry.raw is None and self._is_answer:
            return self._unreadable(None, "is empty")
        return self._check_closely(sent, inquiry)

    def _needs_no_closer_look(self, sent: Any, value: Any, text: bytes) -> bool:
        """Whether a valid object also has no suspect key or number, and no leaked markup."""
        if check_members(self._root, value, None, True):
            return False
        return not (may_hold_tags(text) and self._leaks(sent, value))

    def restore_unjudged(self, raw: Any) -> Restored:
        """Undoes the conversion of a parsed value, and leaves the verdict to whoever receives it.

        The only repair is to read a value that came as JSON text, if that makes the call valid.
        """
        call = self.check(raw, may_repair=False)
        if any(problem.cause == "json" for problem in call.problems):
            return Restored(None, False, call.feedback)
        sent = jsondata.copy(raw)
        if not call.ok:
            sent = self._with_json_text_read(raw) or sent
            call = self.check(sent, may_repair=False)
        value = decode(self.codec, sent, decoding := Decoding())
        return Restored(None if decoding.faulty else value, not decoding.faulty, call.feedback)

    def _with_json_text_read(self, raw: Any) -> Any:
        """The value as sent with its JSON text read, or None if that leaves it invalid."""
        sent, inquiry = jsondata.copy(raw), Inquiry(raw, jsondata.encode(raw), may_repair=False)
        for _ in range(_MOST_ROUNDS):
            value, issues = self._examined(sent, inquiry)
            issues = [issue for issue in issues if issue.cause != UNKNOWN_KEY]
            if not issues:
                return sent
            repairer = repair.Repairer(sent, value, self._root, self.codec, self._whole)
            if not repairer.repair(issues, inquiry.deadline, may_omit=False):
                break
            sent = repairer.sent
        return None

    def issues_of(self, value: Any) -> list[Issue]:
        """What is wrong with a value that is already in the original shape."""
        return self._judged(value, Inquiry(value, b"", may_repair=False))[1]

    def restore(self, sent: Any) -> Any:
        return decode(self.codec, sent, Decoding())

    def _check_unparsed(self, error: Exception, inquiry: Inquiry) -> Call:
        raw = inquiry.raw
        is_empty = isinstance(error, jsondata.CutOff) and not inquiry.text.strip()
        if is_empty and self._is_answer:
            return self._unreadable(raw, "is empty")
        if not inquiry.may_repair or isinstance(error, InputError | UnicodeError):
            return self._unreadable(raw, parsing.why_unreadable(error))
        try:
            text = inquiry.text.decode()
            sent, inquiry.repairs = (
                lenient.read(text, self.property_names) if text else ({}, [_NOTHING])
            )
        except ValueError as later:
            cause = later if isinstance(later, jsondata.TooDeep) else error
            return self._unreadable(raw, parsing.why_unreadable(cause))
        has_prose = not {lenient.DROPPED_BEFORE, lenient.DROPPED_AFTER}.isdisjoint(inquiry.repairs)
        if self._is_answer and has_prose and not sent:  # the words may be a refusal
            return self._unreadable(raw, "is empty, but for the text beside it")
        return self._check_closely(sent, inquiry)

    @cached_property
    def property_names(self) -> set[str]:
        return self._subschemas.normalised.schema.property_names | self._root.declared

    def _check_closely(self, sent: Any, inquiry: Inquiry) -> Call:
        raw = inquiry.raw
        try:
            for rounds_left in range(_MOST_ROUNDS if inquiry.may_repair else 0, -1, -1):
                value, issues = self._examined(sent, inquiry)
                if issues and (call := self._taken_by_type(sent, value, issues, inquiry)):
                    return call
                if not (rounds_left and issues) or inquiry.is_past_limits(issues):
                    break
                sent, made = self._repaired(sent, value, issues, inquiry.deadline)
                if not made:
                    break
                inquiry.repairs += made
            if type(value) is dict and may_hold_tags(inquiry.text):
                issues = self._leaks(sent, value) + issues
        except (RecursionError, InputError) as error:
            return self._unreadable(raw, parsing.why_unreadable(error))
        if not issues:
            return self._parsed(sent, value, inquiry)
        self._suggest_keys(issues, value, inquiry.deadline)
        return self._refusal(raw, issues, inquiry.repairs, sent)

    def _taken_by_type(
        self, sent: Any, value: Any, issues: list[Issue], inquiry: Inquiry
    ) -> Call | None:
        """The call, if the tool's Python type takes a value that fails its JSON Schema."""
        if self._judge is None or any(issue.cause in _BEYOND_THE_TYPE for issue in issues):
            return None
        if type(value) is dict and may_hold_tags(inquiry.text) and self._leaks(sent, value):
            return None
        if self._own_issues(value, inquiry, is_valid=False)[1]:
            return None  # a validator may read an unknown key, but the model was not offered it
        is_taken, parsed = self._judge.parse_despite_schema(value)
        return self._accepted(value, parsed, inquiry) if is_taken else None

    def _accepted(self, value: Any, parsed: Any, inquiry: Inquiry) -> Call:
        call = Call(self.name, True, value, inquiry.raw, self.namespace, self.sent_name, parsed)
        call.repairs = list(dict.fromkeys(inquiry.repairs))
        return call

    def _repaired(
        self, sent: Any, value: Any, issues: list[Issue], deadline: Deadline
    ) -> tuple[Any, list[str]]:
        if sent is None:
            return (None, []) if self._is_answer else ({}, [_NOTHING])
        if key := repair.wrapper_key(sent, value, (self.name, self.sent_name), self._root):
            return sent[key], [f"took {self._whole} out of the key {show(key)}"]
        repairer = repair.Repairer(sent, value, self._root, self.codec, self._whole)
        made = repairer.repair(issues, deadline)
        return repairer.sent, made

    def _examined(self, sent: Any, inquiry: Inquiry) -> tuple[Any, list[Issue]]:
        """The restored value, and everything that is wrong with it."""
        box, faults = [sent], list[Issue]()
        if self.codec:
            decoding = Decoding()
            if inquiry.may_repair:
                decoding.rescue = partial(
                    repair.rescue_json_text, repairs=inquiry.repairs, deadline=inquiry.deadline
                )
            box[0] = self.codec.decode(sent, decoding)
            if decoding.faulty:
                _take_faults(box, (), faults)
        value, issues = self._judged(box[0], inquiry)
        return value, _without_repeats(faults, issues)

    def _judged(self, value: Any, inquiry: Inquiry) -> tuple[Any, list[Issue]]:
        if self._judge and (too_much := self._judge.beyond_limits(value)):
            return value, too_much
        unexplained = [Issue((), "schema", UNEXPLAINED)]
        failures = []
        if inquiry.has_failed or not self._is_valid(value):
            inquiry.has_failed = False  # a repair may follow
            failures = self._explainer.explain(value, inquiry.deadline)
            # In a large value, the search for further problems can wait until these are gone.
            if failures and (inquiry.is_past_limits(failures) or len(inquiry.text) > _LARGE):
                return value, _joined(failures, [])
        value, own = self._own_issues(value, inquiry, is_valid=not failures)
        # The verdict is on the value as it is handed over, since draft 4 tells 5.0 from 5.
        if not (failures or own or self._is_valid(value)):
            return value, unexplained
        return value, _joined(failures, own)

    def _own_issues(self, value: Any, inquiry: Inquiry, is_valid: bool) -> tuple[Any, list[Issue]]:
        """The value with whole floats as integers, and its unknown keys and inexact numbers."""
        own = None
        if type(value) is float:
            value, own = check_number(self._root, value, inquiry.rounded)
        elif type(value) in (dict, list):
            own = check_members(self._root, value, inquiry.rounded, is_valid)
        return value, own or []

    def _leaks(self, sent: Any, value: dict[str, Any]) -> list[Issue]:
        if self._is_answer:
            return []
        declared = self._root.chosen_by(value, is_valid=False).declared
        absent = {name for name in declared if name not in value}
        as_sent = (locate(self.codec, sent, (name,))[-1:] for name in absent)
        absent |= {str(step) for steps in as_sent for step in steps}
        return list(islice(leaks(value, absent), feedback.MOST_PROBLEMS))

    def _suggest_keys(self, issues: list[Issue], value: Any, deadline: Deadline) -> None:
        for issue in islice((i for i in issues if i.cause == UNKNOWN_KEY), MOST_SUGGESTIONS):
            place = self._root.holder_of(value, issue.steps)
            issue.near = meant_key(place, lookup(value, issue.steps[:-1]), str(issue.steps[-1]))
            if deadline.has_passed():
                return

    def _parsed(self, sent: Any, value: Any, inquiry: Inquiry) -> Call:
        """The call for a value that fits the schema, once the tool's own parser has had its say."""
        parsed, issues = self._judge.parse(value) if self._judge else (None, [])
        if not issues:
            return self._accepted(value, parsed, inquiry)
        # Only the parser can tell that the text "null" is no date.
        repairer = repair.Repairer(sent, value, self._root, self.codec, self._whole)
        if inquiry.may_repair and (made := repairer.repair(issues, inquiry.deadline)):
            inquiry.repairs += made
            return self._check_closely(repairer.sent, inquiry)
        return self._refusal(inquiry.raw, issues, inquiry.repairs, sent)

    def _unreadable(self, raw: Any, message: str) -> Call:
        return self._refusal(raw, [Issue((), "json", message)], [], None)

    def _refusal(self, raw: Any, issues: list[Issue], repairs: list[str], sent: Any) -> Call:
        issues = issues[: limits.PROBLEMS]
        shown = [self._as_sent(issue, sent) for issue in issues[: feedback.MOST_PROBLEMS]]
        is_answer = self._is_answer
        heading = feedback.ANSWER_HEADING if is_answer else feedback.call_heading(self.sent_name)
        call = Call(self.name, False, None, raw, self.namespace, self.sent_name)
        call.repairs = list(dict.fromkeys(repairs))
        call.feedback = feedback.for_problems(heading, shown, len(issues))
        call.problems = [
            Problem(to_pointer(i.steps), with_hint(i.message, i.near), i.cause) for i in issues
        ]
        return call

    def _as_sent(self, issue: Issue, sent: Any) -> tuple[str, str]:
        """An issue's place and message, in the names and shapes that the model saw."""
        place = () if sent is None else locate(self.codec, sent, issue.steps)
        near = locate(self.codec, sent, (*issue.steps[:-1], issue.near)) if issue.near else ()
        message = with_hint(issue.message, str(near[-1]) if near else None)
        return feedback.place_text(place) or self._whole, message


def _compile(original: Original, name: str, formats: bool, python: bool) -> Any:
    schema, normalised = original.schema, original.normalised
    base = schema.home.uri if schema.home and schema.files else None
    try:
        return validators.compile_schema(
            schema.root, schema.draft, formats, base, schema.files, python
        )
    except ValueError as error:
        if any(reference.failure for reference in normalised.unresolved):
            raise ConversionError(str(error).partition("\n")[0], name, "") from None
    # The fault lies in a part that nothing refers to.
    return validators.compile_schema(
        normalised.standalone(normalised.root), formats=formats, python=python
    )


def _joined(failures: list[Issue], own: list[Issue]) -> list[Issue]:
    """The validator's issues and our own, with each cause given once."""
    taken = {issue.steps for issue in own}
    unique = {(i.steps, i.message): i for i in failures if i.steps not in taken}
    mistyped = {issue.steps: issue for issue in unique.values() if issue.wants}
    return [i for i in unique.values() if mistyped.get(i.steps, i) is i] + own


def _without_repeats(faults: list[Issue], issues: list[Issue]) -> list[Issue]:
    """Both, but for the issues of the nulls that stand in for faults."""
    spoilt = {fault.steps for fault in faults}
    return faults + [issue for issue in issues if issue.steps not in spoilt]


def _take_faults(container: Any, steps: Steps, faults: list[Issue]) -> None:
    """Moves each fault out of a decoded value, and leaves null in its place."""
    for key, item in container.items() if type(container) is dict else enumerate(container):
        if type(item) is Fault:
            faults.append(Issue((*steps, key)[1:], "restore", item.message))
            container[key] = None
        elif type(item) in (dict, list):
            _take_faults(item, (*steps, key), faults)
