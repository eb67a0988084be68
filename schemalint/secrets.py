"""Keeps secrets out of what we print or store.

A secret is known by where it came from, such as a header or a variable named like a key, or by its
shape, such as the password in a URL. Converted tools, fixed files and relayed messages are the
user's data, and never pass through here.
"""

import os
import re
from _json import encode_basestring, encode_basestring_ascii  # `json` is slow to import
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator
from functools import cache
from typing import Any

MASK = "***"
_SHORTEST = 4  # hiding every "1" or "on" would garble the rest
_PIECE = 8  # so many characters of a key in a row are never shown

_NAME_ENDINGS = (
    *("key", "keys", "key_id", "token", "secret", "password", "passwd", "passphrase", "_pass"),
    *("_pwd", "_pat", "credential", "credentials", "auth", "authorization", "cookie", "signature"),
)
# What people set where no real password is needed. Tools and findings use these words too.
_PLACEHOLDERS = ("password", "postgres", "disabled", "required", "optional", "localhost")

_WORD = r"[\w+-]{8,}"
_TELLING_WORDS = ("key", "token", "secret", "pass", "auth", "credential")
_NAMED_VALUE = (
    rf"(?i)((?:{'|'.join(_TELLING_WORDS)})\w{{0,10}})"
    r"""(\\?["']?\s?[:=]\s?\\?["']?)([^\s"'\\&;,{\[]+)"""
)
_ANY_ENDING = "|".join(ending.lstrip("_") for ending in _NAME_ENDINGS)
_NAME_BEFORE_VALUE = rf"""(?:{_ANY_ENDING})\\?["']?\s?[:=]"""
_URL_LOGIN = r"""(?<=//)(?:[^\s/"\\\[\]^]+(?=@)|[\w.%-]*:(?!\d*…)[^\s/"\\@]*(?=…))"""
# In a pattern or a template, a group, a class or a placeholder stands where the value would.
_URL_PARAMETER = r"""([?&][\w.%-]+=)(?![(\[]|\.[*+]|\{\w+\})[^\s&#"'\\]+"""
_BASIC_LOGIN = r"(?<=Basic )[A-Za-z\d+/]{8,}=*"
_URL = r"""://[^\s"]+"""
_KEY_PREFIXES = (
    *("sk-", "sk_live_", "gho_", "ghp_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-"),
    *("xoxa-", "xoxb-", "xoxp-", "npm_", "hf_", "AKIA", "AIza", "eyJ"),
)
_PREFIXED_KEY = (
    rf"(?<![\w-])(?:{'|'.join(_KEY_PREFIXES)})"
    r"(?=[\w.-]{0,60}\d)(?=[\w.-]{0,60}[A-Za-z\d]{10})[\w.-]{12,}"
)
_BEARER_TOKEN = r"(?<=Bearer )(?=[\w.~+/-]{0,60}\d)[\w.~+/=-]{8,}"


def is_secret_name(name: str) -> bool:
    """Of a variable, an option, a header or a field."""
    return f"_{name}".lower().replace("-", "_").endswith(_NAME_ENDINGS)


def remember(secret: str) -> None:
    """From now on, this value and its parts are masked."""
    _known().add_secret(secret)


def remember_setting(name: str, value: str) -> None:
    """The same for a value that a server is given, which may or may not be a secret."""
    _known().add_setting(name, value)


def remember_parts(text: str) -> None:
    """For a URL or an argument, which is no secret itself but may hold some."""
    for secret in _secrets_inside(text):
        remember(secret)
    if re.fullmatch(r"\w[\w+=-]{7,}", text) and (_is_mixed(text) or _looks_random(text)):
        remember_setting("", text)
    if "://" in text:  # any parameter, or any long step of the path, could be a key
        for part in re.findall(r"(?<==)[^&#]+|(?<=[^/]/)[\w.~%-]{12,}", text):
            remember_setting("", part)


def forget() -> None:
    """Starts again from the environment as it is now."""
    _known.cache_clear()


def redact(text: str) -> str:
    """Text that is fit to print or store."""
    text = _known().in_reports.masked(text)
    # A pattern is slow on a long report, so each is tried only where a plain search gives it hope.
    if "//" in text:
        text = re.sub(_URL_LOGIN, MASK, text)
        text = re.sub(_URL, _without_keys_in_path, text)
    if "=" in text:
        text = re.sub(_URL_PARAMETER, rf"\1{MASK}", text)
    if any(prefix in text for prefix in _KEY_PREFIXES):
        text = re.sub(_PREFIXED_KEY, MASK, text)
    if "Bearer " in text:
        text = re.sub(_BEARER_TOKEN, MASK, text)
    if "Basic " in text:
        text = re.sub(_BASIC_LOGIN, _without_login, text)
    if re.search(_NAME_BEFORE_VALUE, text.lower()):
        text = re.sub(_NAMED_VALUE, _without_named_secret, text)
    return text


def redact_log(text: str) -> str:
    """A server's own words. It may repeat any setting, so even ordinary values are masked."""
    return redact(_known().in_logs.masked(text))


def redact_json(value: Any) -> Any:
    """A copy with each string redacted, so that the JSON around them stays whole."""
    if type(value) is dict:
        return {
            redact(key): MASK if _is_named_secret(key, item) else redact_json(item)
            for key, item in value.items()
        }
    if type(value) is list:
        return [redact_json(item) for item in value]
    return redact(value) if type(value) is str else value


def _without_keys_in_path(url: re.Match[str]) -> str:
    address, mark, fragment = url[0].partition("#")
    return re.sub(r"(?<=[^/]/)[\w-]{20,}", _unless_ordinary, address) + mark + fragment


def _unless_ordinary(word: re.Match[str]) -> str:
    return MASK if _looks_random(word[0]) else word[0]


def _without_login(word: re.Match[str]) -> str:
    """HTTP sends `user:password` in Base64, also when they were given in the URL."""
    try:
        login = a2b_base64(f"{word[0]}==").decode()
    except ValueError:  # a plain word, as in "Basic authentication"
        return word[0]
    return MASK if ":" in login else word[0]


def _without_named_secret(found: re.Match[str]) -> str:
    name, separator, value = found.groups()
    return name + separator + MASK if _is_named_secret(name, value) else found[0]


def _is_named_secret(name: str, value: Any) -> bool:
    """`"api_key": "a1b2c3"` is one. `"sort_key": "name"` and `"token": "string"` are not."""
    return type(value) is str and len(value) >= 6 and is_secret_name(name) and _is_mixed(value)


def _is_mixed(text: str) -> bool:
    return any(map(str.isdigit, text)) and any(map(str.isalpha, text))


def _looks_random(text: str) -> bool:
    """Unlike `us-east-1` or `claude-sonnet-4-5-20250929`."""
    return any(len(run) >= 32 or _is_mixed(run) for run in re.findall(r"[A-Za-z\d]{10,}", text))


def _is_ordinary(value: str) -> bool:
    is_short_word = len(value) < 8 and (value.isalpha() or value.isdigit())
    return is_short_word or value.lower() in _PLACEHOLDERS


def _is_place(value: str) -> bool:
    """A path, or part of the current one: reports have to name their files."""
    return os.path.exists(value) or value in os.path.abspath(".")


def _secrets_inside(value: str) -> Iterator[str]:
    """The password in a URL, a token in JSON, or `Password=...` in a connection string."""
    if "@" in value:
        yield from re.findall(r"(?:^|://)[^\s:/@]*:(?!//)(\S+)@", value)
        yield from re.findall(r"://([^\s:/@]{12,})[:@]", value)
    if "=" in value or '"' in value:
        pairs = re.findall(r'"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)*)"', value)
        pairs += re.findall(r"""(?<![\w.-])([\w.-]+)=['"]?([^\s&;'"]+)""", value)
        for name, inner in pairs:
            if is_secret_name(name) or _looks_random(inner):
                yield from re.split(r"\\n", inner)
    if "://" in value:
        yield from filter(_looks_random, re.findall(r"(?<=[^/]/)[\w.~%-]{12,}", value))


def _lines_of(value: str) -> list[str]:
    """Without those of mere punctuation, which any JSON has."""
    return [line.strip() for line in value.splitlines() if any(map(str.isalnum, line))]


def _spellings(value: str) -> set[str]:
    """As JSON, a URL or a JSON Pointer would write it."""
    if value.isascii() and value.replace("-", "").replace("_", "").isalnum():
        return {value}
    from urllib.parse import quote, unquote

    return {
        value,
        encode_basestring_ascii(value)[1:-1],
        in_json := encode_basestring(value)[1:-1],
        encode_basestring(in_json)[1:-1],  # a message that quotes it, in a report that is JSON
        quote(value, safe="", errors="replace"),
        unquote(value),
        value.replace("~", "~0").replace("/", "~1"),
    }


def _pieces(word: str) -> Iterator[str]:
    return (word[start : start + _PIECE] for start in range(len(word) - _PIECE + 1))


class _Values:
    """Values to mask. Both collections are replaced, never changed, since threads read them."""

    def __init__(self) -> None:
        self._whole: list[str] = []  # the longest first, as one may hold another
        self._pieces: frozenset[str] = frozenset()

    def add(self, value: str) -> None:
        forms = {form for form in _spellings(value) if len(form) >= _SHORTEST}
        self._whole = sorted(forms.union(self._whole), key=len, reverse=True)

    def add_pieces(self, pieces: Iterator[str]) -> None:
        self._pieces = self._pieces.union(pieces)

    def masked(self, text: str) -> str:
        for value in self._whole:
            if value[:_SHORTEST] in text:
                text = _without_clipped(value, text.replace(value, MASK))
        if self._pieces:
            quoting = {w for w in set(re.findall(_WORD, text)) if self._holds_a_piece(w)}
            if quoting:
                text = re.sub(_WORD, lambda word: MASK if word[0] in quoting else word[0], text)
        return text

    def _holds_a_piece(self, word: str) -> bool:
        return not self._pieces.isdisjoint(_pieces(word))


def _without_clipped(value: str, text: str) -> str:
    """A message may have cut a secret short, and put an ellipsis after its start."""
    if "…" in text:
        for length in range(min(len(value) - 1, 200), _SHORTEST - 1, -1):
            text = text.replace(f"{value[:length]}…", f"{MASK}…")
    return text


class _Known:
    def __init__(self) -> None:
        self.in_reports, self.in_logs = _Values(), _Values()

    def add_secret(self, secret: str) -> None:
        # "Bearer TOKEN" may be quoted without its first word, and a private key line by line.
        last_word = re.sub(r"(?i)^(bearer|basic|token) +", "", secret.strip())
        for value in {last_word, *_lines_of(last_word), *_secrets_inside(secret)}:
            self.in_logs.add(value)
            self.in_logs.add(b2a_base64(value.encode(errors="replace")).decode().rstrip("=\n"))
            if not (_is_ordinary(value) or _is_place(value)):
                self.in_reports.add(value)
                self.in_reports.add_pieces(filter(_is_mixed, _pieces(value)))
                self.in_logs.add_pieces(_pieces(value))

    def add_setting(self, name: str, value: str) -> None:
        if is_secret_name(name):
            self.add_secret(value)
            return
        for line in (value, *_lines_of(value)):
            self.in_logs.add(line)
        for secret in _secrets_inside(value):
            self.add_secret(secret)
        is_one_word = re.fullmatch(r"[\w+=.-][\w+/=.-]+", value)
        if is_one_word and _looks_random(value) and not _is_place(value):
            self.in_reports.add(value)


@cache
def _known() -> _Known:
    known = _Known()
    for name, value in os.environ.items():
        if is_secret_name(name) or (len(value) >= 8 and not os.path.exists(value)):
            known.add_setting(name, value)
    return known
