"""The output of `schemalint validate`, written as the calls are read."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from schemalint.commands.calls import Checked
from schemalint.report.json import encoded, members
from schemalint.text import clip, counted, printable

_SHOWN_PROBLEMS = 10


class Tally:
    def __init__(self) -> None:
        self.counts = dict.fromkeys(("calls", "valid", "repaired", "invalid", "unreadable"), 0)
        self.failures: Counter[tuple[str, str]] = Counter()  # by tool and cause

    def counting(self, checked: Iterable[Checked]) -> Iterator[Checked]:
        counts = self.counts
        for entry in checked:
            if (call := entry.call) is None:
                counts["unreadable"] += 1
            else:
                counts["calls"] += 1
                counts["invalid" if not call.ok else "repaired" if call.repairs else "valid"] += 1
                for cause in {problem.cause for problem in call.problems}:
                    # Invented names are without number, so they share a row.
                    known = cause != "unknown-tool" and (
                        cause != "stopped" or len(self.failures) < 10_000
                    )
                    self.failures[call.name if known else "(other)", cause] += 1
            yield entry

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
    counts = ", ".join(f"{count:,} {kind}" for kind, count in list(tally.counts.items())[1:])
    yield f"Checked {counted(tally.counts['calls'], 'call')}: {counts}.\n"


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
