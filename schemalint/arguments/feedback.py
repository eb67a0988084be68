"""The text that tells a model how to get its retry right."""

from collections.abc import Iterable

from schemalint.jsondata import Steps
from schemalint.text import clip, nearest, series, show

MOST_PROBLEMS = 8
ANSWER_HEADING = "The answer is not valid. Correct this and answer again:"
_LINE_WIDTH = 220


def call_heading(name: str) -> str:
    return f"{clip(name, 128)} was not run. Correct this and call it again:"


def place_text(steps: Steps) -> str:
    """A place as a model would write it, such as `stops[0].name`."""
    text = "".join(
        f"[{step}]" if type(step) is int else f".{clip(str(step), 40)}" for step in steps
    )
    text = text.removeprefix(".")
    return text if len(text) <= 80 else "…" + text[-79:]


def for_problems(heading: str, problems: list[tuple[str, str]], total: int) -> str:
    """`problems` are the first few of `total`, each as its place and its message."""
    lines = [f"- {place}: {clip(text, _LINE_WIDTH)}" for place, text in problems]
    if total > len(lines):
        lines.append(f"- and {total - len(lines):,} more")
    return "\n".join([heading, *lines])


def for_unknown_tool(name: str, known: Iterable[str]) -> str:
    names = list(known)
    near = nearest(name.rpartition(".")[2], names, 0.6) or nearest(name, names, 0.6)
    hint = f"Did you mean {near}?" if near else f"The tools are {series(names, most=12) or 'none'}."
    return f"There is no tool named {show(name)}. {clip(hint, 1000)}"


def for_failure(failure: str) -> str:
    return f"Nothing was run: {clip(failure, _LINE_WIDTH)}. Make the call again, and keep it short."
