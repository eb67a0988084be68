"""What we refuse, repair or give up, as records on the `schemalint` logger.

A record names the tool and the cause, and never holds a key, a message or an argument's value.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from schemalint.arguments.call import Call
from schemalint.downgrade.changes import Change
from schemalint.text import clip, printable

if TYPE_CHECKING:
    from logging import Logger

Kind = Literal[
    "refusal",  # a call or an answer was not let through
    "repair",
    "invalid",  # passed on although it is invalid, for the client to judge
    "cut-off",  # an unfinished call was left out of a reply
    "not-strict",
    "left-out",  # a tool was not sent
    "change",  # what a conversion would do, under `observe`
    "unconverted",  # a request went on as it was written
    "provider-refusal",
    "failure",  # the gateway's own error
]
_ROUTINE: tuple[Kind, ...] = ("repair", "change")  # logged as INFO, and the rest as WARNING
_POINTER_IN_REPAIR = r"(?s)/.*?(?=(?: from a string|, which was \w+)?\Z)"


class Notice(NamedTuple):
    kind: Kind
    tool: str | None
    cause: str  # a keyword such as "maximum", a word such as "json", or a rule's name
    detail: str = ""  # in our own words


def report(notice: Notice, observed: bool = False, loud: bool = False) -> None:
    """`observed` if it is only what would have happened.

    Where the app has set up no logging, Python prints warnings itself. Only a `loud` one may be.
    """
    from logging import INFO, WARNING

    level = INFO if notice.kind in _ROUTINE else WARNING
    if not (_logger().isEnabledFor(level) and (loud or _logger().hasHandlers())):
        return
    tool = notice.tool and clip(printable(notice.tool), 128)
    cause, detail = printable(notice.cause), clip(printable(notice.detail), 400)
    text = ": ".join(filter(None, (notice.kind, tool, cause, detail)))
    fields = {"kind": notice.kind, "tool": tool, "cause": cause, "observed": observed}
    _logger().log(level, "%s%s", "observed " if observed else "", text, extra=fields)


def reported(call: Call, is_known: bool = True) -> Call:
    """The same call, after a record for each cause of its refusal, or for each repair."""
    if call.problems:
        for cause in dict.fromkeys(problem.cause for problem in call.problems):
            # A name that the model made up is its own text, and may hold anything.
            is_named = is_known and cause != "unknown-tool"
            report(Notice("refusal", call.name if is_named else None, cause))
    elif call.repairs:
        for notice in about_repairs(call.name, call.repairs):
            report(notice)
    return call


def about_repairs(tool: str, repairs: Iterable[str]) -> Iterator[Notice]:
    """The notices for repairs. They omit pointers, which could show the keys of a user's map."""
    causes = (re.sub(_POINTER_IN_REPAIR, "a value", repair) for repair in repairs)
    return (Notice("repair", tool, cause) for cause in dict.fromkeys(causes))


def report_losses(changes: Iterable[Change], loud: bool = False) -> None:
    for notice in about_losses(changes):
        report(notice, loud=loud and notice.kind == "left-out")


def about_losses(changes: Iterable[Change]) -> Iterator[Notice]:
    for change in changes:
        if change.kind in ("not-strict", "left-out", "unconverted"):
            place = f" (at {change.pointer})" if change.pointer else ""
            yield Notice(change.kind, change.tool, "conversion", change.message + place)


@cache
def _logger() -> "Logger":
    import logging  # which is slow to import, and most runs log nothing

    return logging.getLogger("schemalint")
