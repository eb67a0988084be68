r"""Respells a regular expression in the syntax of JSON Schema, with the meaning its author gave it.

A pattern is JavaScript's, unless it has syntax that only Python or Pydantic's engine takes. There,
`\w`, `\d` and `\s` cover every script, and `]` may be the first member of a class.
"""

import re
import unicodedata

_OCTAL = r"(?:[0-3][0-7]{2}|0[0-7]?)"
_ESCAPE = rf"\\(?: [pPuxN]\{{[^}}]*+\}} | k<[^>]*+> | u[0-9a-fA-F]{{4}} | {_OCTAL} | . )"
_POSIX = r"\[:[a-z]++:\]"
_OUTSIDE_CLASSES = r"""\(\?\#[^)]*+\) | \(\?P=\w++\)
    | \(\?(?: <?[=!] | P?<[\w$]++> | [a-zA-Z-]*+: | [a-zA-Z-]++\) | > )?
    | (?:\{(?:\d++,?\d*+|,\d++)\} | [*+?])\?? | ."""
_JAVASCRIPT = rf"(?sx) {_ESCAPE} | \[(?:\\.|[^\]\\])*+\] | {_OUTSIDE_CLASSES}"
_PYTHON = rf"(?sx) {_ESCAPE} | \[\^?+\]?+(?:\\.|{_POSIX}|[^\]\\])*+\] | {_OUTSIDE_CLASSES}"
_MEMBER = rf"(?sx) {_ESCAPE} | {_POSIX} | ."
_FLAGS = r"\(\?([a-zA-Z]*)(?:-([a-zA-Z]+))?([:)])"
_ONLY_PYTHON = rf"(?s)\\[AZzU]|\\N\{{.*|\(\?[P#>].*|\(\?[a-zA-Z-]+\)|\{{,.*|\[.*{_POSIX}"

_PLAIN = {
    r"\A": "^",
    r"\Z": "$",
    r"\z": "$",
    "{": r"\{",
    "}": r"\}",
    "]": r"\]",
    "[^]": r"[\s\S]",
}
_CONTROLS = {r"\a": r"\x07", r"\e": r"\x1b"}
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_ANY_SCRIPT = {
    r"\w": r"\p{L}\p{M}\p{N}\p{Pc}",
    r"\W": r"\P{Word}",
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": r"\p{White_Space}",
    r"\S": r"\P{White_Space}",
}
# The validator's own word boundary goes by every script, and JavaScript's by ASCII.
_ASCII_BOUNDARIES = {
    r"\b": r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))",
    r"\B": r"(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))",
}


def tokens_of(pattern: str) -> list[str]:
    """Each escape, class, opening of a group, repeat count or other character."""
    return re.findall(_PYTHON if is_python(pattern) else _JAVASCRIPT, pattern)


def is_python(pattern: str) -> bool:
    tokens = re.findall(_JAVASCRIPT, pattern)
    if "]" in tokens and ("[]" in tokens or "[^]" in tokens):
        return True
    return any(re.fullmatch(_ONLY_PYTHON, token) for token in tokens if len(token) > 1)


def is_misread(pattern: str) -> bool:
    """Whether the validator may take the pattern as it stands, but for something else."""
    tokens = tokens_of(pattern)
    if r"\<" in tokens or r"\>" in tokens:  # word boundaries, to Rust
        return True
    if any(re.match(r"\(\?[a-z]*s[a-z-]*[:)]", token) for token in tokens):
        return True
    return tokens != re.findall(_JAVASCRIPT, pattern)


def respell(pattern: str) -> str:
    """The same pattern without the forms that only some engines take."""
    return "".join(_plain_tokens(pattern))


def spell_out(pattern: str, python: bool) -> str:
    r"""A pattern for the validator alone, which leaves no doubt about `\w` and its kin.

    `python` says that the pattern is Python's, even if its syntax does not show it.
    """
    tokens = _plain_tokens(pattern)
    if (python or is_python(pattern)) and not re.search(r"\(\?[imsx]*a", pattern):
        return "".join(map(_in_any_script, tokens))
    return "".join(_ASCII_BOUNDARIES.get(token, token) for token in _whole_characters(tokens))


def _plain_tokens(pattern: str) -> list[str]:
    plain, groups = [], _Groups()
    pending = tokens_of(pattern)[::-1]
    while pending:
        token, is_verbose = pending.pop(), "x" in groups.flags
        if token.startswith("(?#") or (is_verbose and token.isspace()):
            continue
        if token == "#" and is_verbose:  # a comment, to the end of its line
            pending = re.findall(_PYTHON, "".join(reversed(pending)).partition("\n")[2])[::-1]
            continue
        plain.append(groups.plain(token, following=pending[-1] if pending else ""))
    return plain


class _Groups:
    """Follows a pattern's groups and flags, as its tokens are rewritten from left to right."""

    def __init__(self) -> None:
        self.flags: set[str] = set()
        self._count = 0
        self._numbers: dict[str, int] = {}  # of the named groups
        self._open: list[tuple[set[str], str]] = []  # each one's outer flags and closing text

    def plain(self, token: str, following: str) -> str:
        if reference := re.fullmatch(r"\(\?P=(\w+)\)|\\k<(.+)>", token):
            if number := self._numbers.get(reference[1] or reference[2]):
                return rf"(?:\{number})" if following.isdigit() else rf"\{number}"
            return token
        if setting := re.fullmatch(_FLAGS, token):
            if setting[3] == ":":
                self._open.append((self.flags, ")"))
            self.flags = (self.flags | set(setting[1])) - set(setting[2] or "")
            return _without_spelt_flags(setting)
        if token[0] == "(":
            return self._opening(token)
        if token == ")" and self._open:
            self.flags, closing = self._open.pop()
            return closing
        return _plain_atom(token, self.flags)

    def _opening(self, token: str) -> str:
        if token == "(?>":
            self._open.append((self.flags, "){1}+)"))
            return "(?:(?:"
        self._open.append((self.flags, ")"))
        if group := re.fullmatch(r"\((?:\?P?<(.+)>)?", token):
            self._count += 1
            self._numbers[group[1]] = self._count
            return "("
        return token


def _without_spelt_flags(setting: re.Match[str]) -> str:
    """Flags, but for those whose effect the other tokens spell out."""
    on, off = (re.sub("[asux]", "", letters or "") for letters in setting.group(1, 2))
    return f"(?{on}{'-' * bool(off)}{off}{setting[3]}".removesuffix("(?)")


def _plain_atom(token: str, flags: set[str]) -> str:
    if token == "." and "s" in flags:
        return r"[\s\S]"
    if token in (r"\A", r"\Z", r"\z") and "m" in flags:
        return token.replace("Z", "z")
    if token in _PLAIN:
        return _PLAIN[token]
    if token.startswith("{,"):
        return "{0" + token[1:]
    return _plain_class(token) if token[0] == "[" and len(token) > 2 else _plain_escape(token)


def _plain_class(token: str) -> str:
    members = ["", *re.findall(_MEMBER, token[1:-1]), ""]
    is_class = [bool(re.match(r"\\[dDwWsSpP]|\[:", member)) for member in members]
    plain = []
    for index, member in enumerate(members[1:-1], 1):
        # A hyphen beside a class such as \w cannot make a range, so it stands for itself.
        if member == "]" or (member == "-" and (is_class[index - 1] or is_class[index + 1])):
            plain.append("\\" + member)
        elif member.startswith("[:"):
            plain.append(_POSIX_CLASSES.get(member[2:-2], member))
        else:
            plain.append(_plain_escape(member))
    return f"[{''.join(plain)}]"


def _plain_escape(token: str) -> str:
    if token[0] != "\\" or len(token) == 1:
        return token
    if token[1] in "<>`'" or not token[1].isascii():  # Zod 3 escapes all but letters and digits
        return token[1]
    if re.fullmatch(_OCTAL, token[1:]):
        return rf"\x{int(token[1:], 8):02x}"
    if token.startswith(r"\N{"):
        try:
            return re.escape(unicodedata.lookup(token[3:-1]))
        except KeyError:
            return token
    return _CONTROLS.get(token, token)


def _in_any_script(token: str) -> str:
    if token == ".":
        return r"[^\n]"
    if token in _ANY_SCRIPT:
        return f"[{'^' * token[1].isupper()}{_ANY_SCRIPT[token.lower()]}]"
    if token.startswith("["):
        return re.sub(r"(?s)\\.", lambda found: _ANY_SCRIPT.get(found[0], found[0]), token)
    return token


def _whole_characters(tokens: list[str]) -> list[str]:
    r"""Joins ranges of surrogates, such as `\ud83c[\udf00-\udfff]`, into one of characters."""
    joined: list[str] = []
    for token in tokens:
        lows = _surrogates(token, "c-f")
        if lows and joined and (highs := _surrogates(joined[-1], "89ab")):
            starts = (0x10000 + 0x400 * high for high in highs)
            spans = (rf"\u{{{code + lows[0]:x}}}-\u{{{code + lows[-1]:x}}}" for code in starts)
            joined[-1] = f"[{''.join(spans)}]"
        else:
            joined.append(token)
    return joined


def _surrogates(token: str, second_digits: str) -> range:
    """The ten bits that each surrogate of one half carries, if the token is a range of those."""
    one = rf"\\u(d[{second_digits}][0-9a-f]{{2}})"
    found = re.fullmatch(rf"(?i)\[{one}-{one}\]", token) or re.fullmatch(f"(?i){one}", token)
    ends = [int(digits, 16) % 0x400 for digits in found.groups()] if found else []
    return range(ends[0], ends[-1] + 1) if ends else range(0)
