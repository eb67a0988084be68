"""The files in rules/pages/: each rule's explanation and examples. Linting does not read them."""

from functools import cache

import msgspec
import rtoml

from schemalint.targets import folder


class PageCase(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An input, and what becomes of it. docs/architecture.md describes the fields."""

    note: str | None = None
    target: str | None = None
    model: str | None = None
    prefix: str | None = None
    input: str | None = None
    property: str | None = None
    definitions: str | None = None
    reports: str | None = None
    fixed: str | None = None
    converted: str | None = None


class RulePage(
    msgspec.Struct, rename="kebab", frozen=True, forbid_unknown_fields=True, kw_only=True
):
    what: str
    why: str
    fix: str | None = None
    target: str
    needs_conversion: bool = False  # only `check --converted` reports the rule
    fails: list[PageCase]
    passes: list[PageCase]

    @property
    def failing(self) -> str:
        return _example(self.fails[0])

    @property
    def passing(self) -> str:
        return _example(self.passes[0])


def _example(case: PageCase) -> str:
    return case.input or case.property or ""


@cache
def rule_pages() -> dict[str, RulePage]:
    texts = {name: folder.text_of("pages", name) for name in folder.names_in("pages")}
    return {name: msgspec.convert(rtoml.loads(text), RulePage) for name, text in texts.items()}
