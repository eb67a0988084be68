"""The edits of `check --diff`, as a patch. Masked lines are never used as context."""

from collections.abc import Iterator

from schemalint.commands.check import Outcome
from schemalint.files.comparison import Listing, TextChange, TextComparison
from schemalint.report import Style
from schemalint.text import printable

_CONTEXT = 3  # lines


def render(outcome: Outcome, style: Style) -> Iterator[str]:
    for edit in outcome.edits:
        if edit.comparison:
            name = printable(edit.file)
            yield f"--- {name}\n+++ {name}\n"
            for line in _patch(edit.comparison):
                ending = "\n" if line.endswith("\n") else "\n\\ No newline at end of file\n"
                body = line.removesuffix("\n")
                if style.terminal:
                    body = printable(body.rstrip("\r").expandtabs(4))
                yield body + ending


def _patch(comparison: TextComparison) -> Iterator[str]:
    before, after, changes = comparison
    hunks: list[list[TextChange]] = []
    for change in changes:
        gap = range(hunks[-1][-1].old.stop, change.old.start) if hunks else None
        if gap is not None and len(gap) <= 2 * _CONTEXT and before.is_clear(gap):
            hunks[-1].append(change)
        else:
            hunks.append([change])
    for hunk in hunks:
        yield from _hunk(hunk, before, after)


def _hunk(changes: list[TextChange], before: Listing, after: Listing) -> Iterator[str]:
    first, last = changes[0], changes[-1]
    above, below = _context(before, first.old.start, last.old.stop)
    old = range(above.start, below.stop)
    new = range(first.new.start - len(above), last.new.stop + len(below))
    yield f"@@ -{_numbers(old)} +{_numbers(new)} @@\n"
    done = old.start
    for change in changes:
        yield from (f" {line}" for line in before.masked[done : change.old.start])
        yield from (f"-{before.masked[index]}" for index in change.old)
        yield from (f"+{after.masked[index]}" for index in change.new)
        done = change.old.stop
    yield from (f" {before.masked[index]}" for index in below)


def _context(listing: Listing, start: int, stop: int) -> tuple[range, range]:
    """The context above and below a hunk.

    Both are equally long, or `patch` would expect the hunk at the start or end of the file.
    """
    for count in range(_CONTEXT, -1, -1):
        above = range(max(start - count, 0), start)
        below = range(stop, min(stop + count, len(listing.lines)))
        if listing.is_clear(above) and listing.is_clear(below):
            break
    return above, below


def _numbers(indexes: range) -> str:
    return f"{indexes.start + 1},{len(indexes)}" if indexes else f"{indexes.start},0"
