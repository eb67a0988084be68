"""The format of a target file."""

import re
from collections.abc import Collection, Iterator
from typing import Literal, get_args

import msgspec
import rtoml

from schemalint.errors import UsageError
from schemalint.jsondata import Json, objects, section
from schemalint.targets.facts import Effect, Fact, Strictness
from schemalint.targets.naming import Naming
from schemalint.text import unknown

Dialect = Literal["2020-12", "draft-07", "declared", "openapi"]
Variant = Literal["strict", "ordinary", "openapi", "json-schema"]


class Served(msgspec.Struct, forbid_unknown_fields=True):
    """Models that a provider serves, whose facts are in a file of their own."""

    facts: str
    models: str | None = None  # a pattern for their ids, if it serves others too


class TargetFile(msgspec.Struct, forbid_unknown_fields=True, rename="kebab"):
    """docs/architecture.md describes the keys."""

    title: str = ""
    known_as: tuple[str, ...] = ()
    extends: str | None = None
    serves: tuple[Served, ...] = ()
    api: str | None = None
    model: str | None = None
    dialect: Dialect | None = None
    skips_unused: bool = False
    skips_under: tuple[str, ...] = ()
    variants: dict[Variant, str] | None = None
    names: Naming | None = None
    sources: dict[str, str] = {}
    facts: dict[str, list[Fact]] = {}


def parse(text: str, origin: str) -> TargetFile:
    try:
        table = rtoml.loads(text)
    except rtoml.TomlParsingError as error:
        raise UsageError(f"{origin}: {error}") from None
    try:
        return msgspec.convert(table, TargetFile)
    except msgspec.ValidationError as error:
        raise UsageError(f"{origin}: {next(_unknown_names(table), error)}") from None


def check_patterns(file: TargetFile, origin: str) -> None:
    patterns = [served.models for served in file.serves]
    patterns.append(file.names.replaces if file.names else None)
    for fact in (fact for facts in file.facts.values() for fact in facts):
        patterns += (fact.pattern, fact.models, fact.unless_models)
    for pattern in filter(None, patterns):
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            reason = f"{pattern!r} is no regular expression: {error}"
            raise UsageError(f"{origin}: {reason}") from None


def _unknown_names(table: Json) -> Iterator[str]:
    """A complaint with a suggestion for each unknown key or choice in a target file."""
    yield from _not_among("key", list(table), TargetFile.__struct_encode_fields__)
    yield from _not_among("dialect", table.get("dialect"), get_args(Dialect))
    yield from _not_among("variant", list(section(table, "variants")), get_args(Variant))
    yield from _not_among("key", list(section(table, "names")), Naming.__struct_encode_fields__)
    for rule, facts in section(table, "facts").items():
        for _, fact in objects(facts):
            complaints = (
                *_not_among("key", list(fact), Fact.__struct_encode_fields__),
                *_not_among("effect", fact.get("effect"), get_args(Effect)),
                *_not_among("strict", fact.get("strict"), get_args(Strictness)),
            )
            yield from (f"{rule}: {complaint}" for complaint in complaints)


def _not_among(what: str, written: object, choices: Collection[str]) -> Iterator[str]:
    for word in written if type(written) is list else [written]:
        if type(word) is str and word not in choices:
            yield unknown(what, word, choices)
