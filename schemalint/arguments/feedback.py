"""The text that tells a model how to get its retry right."""

from collections.abc import Iterable

from schemalint.jsondata import Steps
from schemalint.text import clip, nearest, series, show

MOST_PROBLEMS = 8
_LINE_WIDTH = 220


def place_text(steps: Steps) -> str:
    """A place as a model would write it, such as `stops[0].name`."""
    text = "".join(
        f"[{step}]" if type(step) is int else f".{clip(str(step), 40)}" for step in steps
    )
    text = text.removeprefix(".") or "the arguments"
    return text if len(text) <= 80 else "…" + text[-79:]


def with_hint(message: str, near: str | None) -> str:
    return f"{message}; did you mean {show(near)}?" if near else message


def for_problems(name: str, problems: list[tuple[Steps, str]], total: int) -> str:
    lines = [f"- {place_text(at)}: {clip(text, _LINE_WIDTH)}" for at, text in problems]
    if total > len(lines):
        lines.append(f"- and {total - len(lines):,} more")
    return "\n".join([f"{clip(name, 128)} was not run. Correct this and call it again:", *lines])


def for_unknown_tool(name: str, known: Iterable[str]) -> str:
    names = list(known)
    near = nearest(name.rpartition(".")[2], names, 0.6) or nearest(name, names, 0.6)
    hint = f"Did you mean {near}?" if near else f"The tools are {series(names, most=12) or 'none'}."
    return f"There is no tool named {show(name)}. {clip(hint, 1000)}"


def for_failure(failure: str) -> str:
    return f"Nothing was run: {clip(failure, _LINE_WIDTH)}. Make the call again, and keep it short."
