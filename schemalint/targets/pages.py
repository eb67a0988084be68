"""Each rule's explanation."""

from functools import cache

import msgspec
import rtoml

from schemalint.targets import folder


class RulePage(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A rule's explanation. The examples are JSON, and run as tests."""

    what: str
    why: str
    target: str
    failing: str
    passing: str
    fix: str | None = None


@cache
def rule_pages() -> dict[str, RulePage]:
    return msgspec.convert(rtoml.loads(folder.text_of("", "explanations")), dict[str, RulePage])
