"""Picks, from all the findings, those that account for an error."""

import re
from collections.abc import Callable
from copy import copy
from typing import NamedTuple

from schemalint.commands.explain import error_locations
from schemalint.commands.explain.causes import Cause, phrases_of, words_of
from schemalint.jsondata import Json, escape, to_steps
from schemalint.linting.findings import SEVERITIES, Finding
from schemalint.linting.spelling import KEYWORDS
from schemalint.schema.references import Schema
from schemalint.schema.walk import enclosing
from schemalint.wire.tools import Declaration

# Keywords that errors use to say where the fault is, or as plain words.
_EVERYDAY_KEYWORDS = (
    "type",
    "properties",
    "items",
    "required",
    "description",
    "name",
    "id",
    "not",
    "if",
)
_MESSAGE_LISTS = ("messages", "input", "contents")


class Suspect(NamedTuple):
    finding: Finding
    tool: Declaration | None
    position: int | None  # of the tool, as the provider would count
    is_assumed: bool = False  # the finding holds only if several files were sent in one request


class Clues:
    """What an error says besides its wording."""

    def __init__(self, error: str, causes: list[Cause], tools: list[str]) -> None:
        self.causes, self.phrases = causes, phrases_of(error)
        self.names, found = error_locations.tool_names(error), error_locations.places_in(error)
        self.named = {
            name for heard in self.names for name in error_locations.meant_by(heard, tools)
        }
        self.indexes = list(dict.fromkeys(p.tool for p in found if p.tool is not None))
        # For each path, the indexes of the tools that the error gives with it.
        self._paths: dict[tuple[str, ...], list[int | None]] = {}
        for place in found:
            if place.steps is not None:
                self._paths.setdefault(place.steps, []).append(place.tool)
        self._schema = error_locations.schema_in(error)
        self._pointers: dict[int, list[tuple[str, list[int | None]]]] = {}  # by schema
        self.items = {tuple(path[:2]) for path in error_locations.paths_in(error)}
        self.quoted = set(re.findall(r"""(?<!\w)['"`]([^\s'"`]+)(?=['"`])""", error))
        self.quoted.update(re.findall(r"(?<=key \[)[\w$]+(?=\])", error))
        self.words = self.quoted.union(words_of(error))
        self.words |= set(map(error_locations.in_camel_case, self.words)).intersection(KEYWORDS)
        # The JSON Schema keywords that the error names. One that is also an English word, such as
        # "pattern", counts only in quotes.
        self.keywords = {
            word
            for word in self.words.intersection(KEYWORDS).difference(_EVERYDAY_KEYWORDS)
            if word in self.quoted or not (word.isalpha() and word.islower())
        }

    @property
    def names_a_value(self) -> bool:
        """Whether the error's wording is one that quotes the keyword or format at fault."""
        return bool(self.quoted) and any(cause.names_its_value for cause in self.causes[:1])

    def without_causes(self) -> "Clues":
        others = copy(self)
        others.causes = []
        return others

    def points_at(self, suspect: Suspect) -> bool:
        """Whether the error names the finding's place or keyword, and not only its tool."""
        tests = (self._is_at_nested_path, self._has_a_quoted_property, self._has_the_keyword)
        return any(test(suspect) for test in tests)

    def points_away_from(self, suspect: Suspect) -> bool:
        """Whether the tool or place that it names is not the finding's."""
        finding, tool = suspect.finding, suspect.tool
        if tool is None:
            return False
        if not (self.names or self.indexes or self._paths):
            lists = [steps[0] for steps in self.items if steps[1:] and steps[1].isdigit()]
            if not set(lists).isdisjoint(_MESSAGE_LISTS):
                return True
        if self._is_at_nested_path(suspect):
            return False
        return self._has_another_name(finding.tool) or self._is_off_the_path(finding, tool)

    def _has_another_name(self, name: str | None) -> bool:
        return name in self.named and all(
            error_locations.may_be_another(heard, name or "") for heard in self.names
        )

    def _is_off_the_path(self, finding: Finding, tool: Declaration) -> bool:
        """A path may stop short of the finding, or go on into what the finding is about."""
        if finding.pointer is None or type(tool.schema) is not dict:
            return False
        own, paths = finding.pointer, [steps for steps in self._paths if steps]
        places = [at for steps in paths for at in error_locations.pointers_to(steps, tool.schema)]
        return bool(paths or self._schema) and not any(
            place in enclosing(own) or own in enclosing(place) for place in places
        )

    def culprits(self, suspects: list[Suspect], order_is_known: bool) -> list[Suspect]:
        """The suspects that fit the error, the likeliest first.

        `order_is_known` if the tools are in the request's order, so that an index in the error
        counts.
        """
        suspects = [s for s in suspects if self._has_the_cause(s) and self._has_the_name(s)]
        # A client may add tools and rewrite schemas, so a clue that fits no suspect is ignored.
        by_index = [self._is_at_index_and_path, self._is_at_nested_path, self._is_at_index]
        tests: list[Callable[[Suspect], bool]] = [
            self._is_named,
            *(by_index if order_is_known else [self._is_at_nested_path]),
            self._has_a_quoted_property,
            self._is_at_path,
            self._is_in_the_message,
            *([] if self.causes else [self._has_the_keyword]),
            self._has_the_value,
            self._has_a_named_value,
            lambda suspect: suspect.finding.severity == "error",
        ]
        for test in tests:
            suspects = list(filter(test, suspects)) or suspects
        return sorted(suspects, key=self._rank)

    def _rank(self, suspect: Suspect) -> tuple[float, ...]:
        finding = suspect.finding
        return (
            -self._is_at_index(suspect),
            -max((cause.score for cause in self._causes_of(finding)), default=0),
            SEVERITIES.index(finding.severity),
            all(verdict.effect != "disputed" for verdict in finding.verdicts),
            -len(self.phrases & phrases_of(finding.subject)),
        )

    def _causes_of(self, finding: Finding) -> list[Cause]:
        return [cause for cause in self.causes if cause.rule == finding.rule]

    def _has_the_cause(self, suspect: Suspect) -> bool:
        finding = suspect.finding
        if not self.causes:
            is_found = finding.severity != "note" or self.points_at(suspect)
            return is_found and not suspect.is_assumed
        causes = self._causes_of(finding)
        if self.quoted and any(cause.names_its_value for cause in causes):
            named = self.quoted.union(self.words.difference(_EVERYDAY_KEYWORDS))
            return not named.isdisjoint((finding.value, finding.keyword))
        return bool(causes)

    def _has_the_name(self, suspect: Suspect) -> bool:
        tool = suspect.tool
        is_bare = tool is not None and not tool.named
        # A fault of the whole request can name a tool, but only its wording can tell.
        is_of_request = tool is None and bool(self.causes)
        return not self.names or is_bare or is_of_request or self._is_named(suspect)

    def _is_named(self, suspect: Suspect) -> bool:
        return suspect.finding.tool in self.named

    def _is_at_index(self, suspect: Suspect) -> bool:
        return suspect.position in self.indexes

    def _is_at_index_and_path(self, suspect: Suspect) -> bool:
        return suspect.position in self._indexes_with_its_path(suspect)

    def _is_at_nested_path(self, suspect: Suspect) -> bool:
        return bool(suspect.finding.pointer) and self._is_at_path(suspect)

    def _is_at_path(self, suspect: Suspect) -> bool:
        return bool(self._indexes_with_its_path(suspect))

    def _indexes_with_its_path(self, suspect: Suspect) -> list[int | None]:
        finding, tool = suspect.finding, suspect.tool
        if finding.pointer is None or tool is None or type(tool.schema) is not dict:
            return []
        own = (finding.pointer, f"{finding.pointer}/{escape(finding.keyword or '')}")
        led_to = self._led_to(tool.schema)
        return [index for pointer, indexes in led_to if pointer in own for index in indexes]

    def _led_to(self, schema: Json) -> list[tuple[str, list[int | None]]]:
        """The places in a schema that the error gives a path to or quotes, with their indexes."""
        if (led_to := self._pointers.get(id(schema))) is None:
            led_to = self._pointers[id(schema)] = [
                (pointer, indexes)
                for steps, indexes in self._paths.items()
                for pointer in error_locations.pointers_to(steps, schema)
            ]
            nodes = Schema(schema).nodes if self._schema else []
            led_to += [(pointer, [None]) for node, pointer, _ in nodes if node == self._schema]
        return led_to

    def _is_in_the_message(self, suspect: Suspect) -> bool:
        return suspect.tool is None and tuple(to_steps(suspect.finding.path)[:2]) in self.items

    def _has_a_quoted_property(self, suspect: Suspect) -> bool:
        finding = suspect.finding
        *_, holder, key = ["", "", *to_steps(finding.pointer or "")]
        names = [*finding.names, key] if holder == "properties" else finding.names
        return not self.quoted.isdisjoint(names)

    def _has_the_keyword(self, suspect: Suspect) -> bool:
        keyword = suspect.finding.keyword
        return keyword in self.keywords or (
            keyword in self.quoted and keyword not in _EVERYDAY_KEYWORDS
        )

    def _has_a_named_value(self, suspect: Suspect) -> bool:
        """As "Unknown format: uri" has, with no quotes."""
        return suspect.finding.keyword == "format" and suspect.finding.value in self.words

    def _has_the_value(self, suspect: Suspect) -> bool:
        value = suspect.finding.value
        return value in self.quoted or any(
            cause.fact.covers(value) for cause in self._causes_of(suspect.finding)
        )
