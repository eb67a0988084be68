"""Finds a call that a server left in the model's text, in any of the common markups."""

import re
from bisect import bisect
from collections.abc import Container, Iterator

from schemalint.schema.keywords import words

# A fence that is never closed runs to the end. One that is part of a markup is no example.
_CODE = re.compile(
    r"""(?msx)
      (?P<markup><tool_call>\s*+)```
    | (?<![`~])(?P<fence>`{3,}+|~{3,}+)(?!tool_code|tool_call)[^\n`~]*+$
        .*?(?:^[ \t>]*+(?P=fence)|\Z)
    | (?<!`)(?P<ticks>`{1,3}+)(?!`)[^\n]+?(?P=ticks)
    | (?<=[.:])\n(?:\n++(?:\ {4}|\t)[^\n]*+)++"""
)
_BAR = r"[|\uff5c]"
_JSON_CALL = r'\[?\s{0,9}\{\s{0,9}"(?:name|type|function|tool\w*|arguments|parameters)"'
_OPENING = re.compile(
    rf"""(?imx)
      <(?:[\w:|\uff5c]{{1,12}}[:|\uff5c])?{_BAR}?
        (?:tool[_\u2581]?(?:calls?|use)|function|invoke|python_tag|start_function_call
        |action_start|start_action|(?:use_)?tool(?=\ name=))[\w\u2581]*
    | <{_BAR}+DSML{_BAR}+ | call\ (?=tool=") | \[(?:TOOL[_ ](?:CALLS?|REQUEST)|Calling\ tool)\b
    | (?<![\w?&])to=(?=[\w.]) | \bdefault_api(?=[.:]) | \bfunctools(?=\[)
    | ^Action:(?=[^\n]*+\n++Action\ Input:) | ^[ \t]*+```tool_call
    | ^<(?=[\w.-]++>\s{{0,9}}(?:\{{|<\w))(?P<own_tag>)
    | (?<![\w-])(?=[\w-]++(?:\[ARGS\])?\{{")
    | (?:^[ \t]*+|(?<=[.!?]))(?={_JSON_CALL})(?P<json>)
    | (?:\A\s*+\[?|^\[)(?=[\w.-]++\((?:\w++=|\)\]|\{{))(?P<python>)"""
)
_WORD = re.compile(r"\w[\w-]*+(?:\.[\w-]++)*+", re.ASCII)
_BEFORE_JSON = re.compile(r"[^\s{\[]{0,20}\s{0,20}(?:json\s{1,9})?[{\[]")
_NAMED = re.compile(r"""["'](?:name|tool|tool_name|function)["']\s*:\s*["']([^"'\n]{1,200})["']""")
_ARGUMENTS = re.compile(
    r'"(?:arguments|parameters|args|input)"\s*+:(?!\s*\{\s*"type"\s*:\s*"object")'
)
_FILLERS = words("function functions call calls tool sep begin name tool_name invoke json plugin")
_NEAR = 200  # characters after an opening, in which a bare name has to come


def called_in(text: str, names: Container[str]) -> str | None:
    """The first of `names` that the text calls, outside code blocks."""
    return next(_called(_CODE.sub(r"\g<markup> ", text).rstrip(), names), None)


def called_in_reasoning(reasoning: str, names: Container[str]) -> str | None:
    """As `called_in`, for reasoning that no answer follows. There a call may begin mid-line.

    gpt-oss may also end on the arguments alone. Then the name is "".
    """
    if name := called_in(re.sub(_JSON_CALL, r"\n\g<0>", reasoning), names):
        return name
    return "" if '{"' in reasoning and reasoning.rstrip().endswith(("}", "}]")) else None


def _called(prose: str, names: Container[str]) -> Iterator[str]:
    tagged, bare = list[int](), list[int]()  # where JSON begins, after a tag or on a line
    for opening in _OPENING.finditer(prose):
        if opening["json"] is not None:
            bare.append(opening.end())
            continue
        if _BEFORE_JSON.match(prose, opening.end()):
            tagged.append(opening.end())
        name = _first_word(prose, opening.end(), names)
        # These two forms are common in answers too, but a call ends the text.
        ends = {"python": (")", "]"), "own_tag": (f"</{name}>",)}.get(opening.lastgroup or "", "")
        if name in names and prose.endswith(ends):
            yield name
    # A bare object is a call only if it has arguments.
    arguments = [found.start() for found in _ARGUMENTS.finditer(prose, bare[0])] if bare else []
    for named in _NAMED.finditer(prose, min(tagged[:1] + bare[:1], default=len(prose))):
        name, latest = named[1].removeprefix("functions."), bisect(bare, named.start())
        has_arguments = latest and arguments and arguments[-1] > bare[latest - 1]
        if name in names and (bisect(tagged, named.start()) or has_arguments):
            yield name


def _first_word(prose: str, start: int, names: Container[str]) -> str:
    for found in _WORD.finditer(prose, start, start + _NEAR):
        word = found[0].removeprefix("functions.")
        if word in names or word not in _FILLERS:
            return word
    return ""


def without_thoughts(text: str) -> str:
    """The answer that follows `<think>...</think>`, if the text is of that form."""
    thoughts, _, answer = text.partition("</think>")
    return answer if thoughts.lstrip().startswith("<think>") and answer.strip() else text
