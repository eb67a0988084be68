"""The output of `schemalint validate`, written as the calls are read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from schemalint.arguments.call import Call
from schemalint.commands.calls import Checked
from schemalint.report.json import encoded, members
from schemalint.text import clip, counted, printable

_SHOWN_PROBLEMS = 10
_MOST_TOOLS = 10_000
_OTHER = "(other)"


class Tally:
    def __init__(self) -> None:
        self.counts = dict.fromkeys(("calls", "valid", "repaired", "invalid", "unreadable"), 0)
        self.failures: Counter[tuple[str, str]] = Counter()  # by tool and cause
        self.verdicts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by tool

    def counting(self, checked: Iterable[Checked]) -> Iterator[Checked]:
        for entry in checked:
            if entry.call is None:
                self.counts["unreadable"] += 1
            else:
                self._count(entry.call)
            yield entry

    def _count(self, call: Call) -> None:
        verdict = "invalid" if not call.ok else "repaired" if call.repairs else "valid"
        causes = {problem.cause for problem in call.problems}
        # Invented names are without number, so they share a row. A stopped call may have one too.
        is_full = len(self.verdicts) >= _MOST_TOOLS and call.name not in self.verdicts
        is_unknown = "unknown-tool" in causes or ("stopped" in causes and is_full)
        tool = _OTHER if is_unknown else call.name
        self.counts["calls"] += 1
        self.counts[verdict] += 1
        self.verdicts[tool][verdict] += 1
        for cause in sorted(causes):
            self.failures[tool, cause] += 1

    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in list(self.counts.items())[1:])
        return f"Checked {counted(self.counts['calls'], 'call')}: {counts}.\n"

    def exit_status(self) -> int:
        if self.counts["unreadable"] or not self.counts["calls"]:
            return 2
        return int(bool(self.counts["invalid"]))


def render_text(checked: Iterable[Checked], tally: Tally) -> Iterator[str]:
    for file, line, call, unreadable in tally.counting(checked):
        if call is None:
            yield printable(f"{file}:{line}: unreadable: {unreadable}") + "\n"
        elif not call.ok or call.repairs:
            details = [f"{p.pointer or 'the arguments'}: {p.message}" for p in call.problems]
            verdict = "repaired" if call.ok else "invalid"
            yield printable(f"{file}:{line}: {clip(call.name, 128)}: {verdict}") + "\n"
            for detail in (details or call.repairs)[:_SHOWN_PROBLEMS]:
                yield f"  {printable(clip(detail, 400))}\n"
    if tally.failures:
        yield "\nFailures by tool and cause:\n"
    for (tool, cause), count in tally.failures.most_common():
        yield f"{count:>9,}  {printable(tool)}  {cause}\n"
    yield tally.summary()


def render_json(checked: Iterable[Checked], tally: Tally) -> Iterator[bytes]:
    yield b'{"calls": ['
    yield from members(map(_record, tally.counting(checked)))
    failures = [{"tool": t, "cause": c, "count": n} for (t, c), n in tally.failures.most_common()]
    yield b'\n], "summary": %s}\n' % encoded(tally.counts | {"failures": failures})


def _record(entry: Checked) -> dict[str, Any]:
    if entry.call is None:
        return {"line": entry.line, "ok": False, "unreadable": entry.unreadable}
    fields = ("id", "name", "ok", "arguments", "problems", "repairs", "feedback")
    return {"line": entry.line} | {field: getattr(entry.call, field) for field in fields}
