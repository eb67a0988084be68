"""The description of a tool and of its parameters, from its docstring."""

import inspect
import re
from typing import Any

_FIELDS = r"(?i:args|arguments|params|parameters|attributes|keyword args|keyword arguments)"
_TITLES = rf"(?:{_FIELDS}|(?i:returns|yields|raises|examples?))"
_STYLES: dict[Any, re.Pattern[str]] = {
    "sphinx": re.compile(r"(?m)^:(param|parameter|arg|argument|key|keyword|[ic]?var|returns?)\b"),
    "numpy": re.compile(rf"(?m)^{_TITLES}\n-{{3,}}$"),
    "google": re.compile(rf"(?m)^{_TITLES}:$"),
}
_FIELDS_TITLE = re.compile(rf"(?m)^{_FIELDS}(:\s*\n|\n-)")
_FIELD_SECTIONS = ("parameters", "other parameters", "attributes")


def read_docstring(text: str | None) -> tuple[str | None, dict[str, str]]:
    """The prose and notes, and each parameter's description by its Python name."""
    text = text or ""
    # If "Args:" is the first line, cleandoc would take away the indent of the lines under it.
    text = inspect.cleandoc(f"\n{text}" if _FIELDS_TITLE.match(text) else text)
    text = "\n".join(line.rstrip() for line in text.splitlines())
    style = next((style for style, mark in _STYLES.items() if mark.search(text)), None)
    if style is None:
        return text or None, {}
    prose, fields = _parsed(text, style)
    if not fields and _FIELDS_TITLE.search(text):  # in a layout of its own, which a model can read
        return text, {}
    return "\n\n".join(filter(None, prose)) or None, fields


def _parsed(text: str, style: Any) -> tuple[list[str], dict[str, str]]:
    from griffe import Docstring

    # Griffe would dedent it again, and wants the blank line above a title that people leave out.
    docstring = Docstring("")
    docstring.value = text if style == "sphinx" else _STYLES[style].sub(r"\n\g<0>", text)
    prose, fields = [], dict[str, str]()
    for section in docstring.parse(style, warnings=False):
        kind, value = section.kind.value, section.value
        if kind in _FIELD_SECTIONS:
            fields |= {item.name: item.description.strip() for item in value}
        elif kind == "text":
            prose.append(value.strip())
        elif kind in ("admonition", "deprecated") and value.annotation != "example":
            prose.append(f"{section.title or kind.title()}: {value.description.strip()}")
    return prose, fields
