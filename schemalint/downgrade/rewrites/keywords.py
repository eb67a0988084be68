"""Single keywords that a target objects to. They are respelt, or move to the description."""

import sys
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from schemalint.downgrade.codec import Part
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.jsondata import Json, same
from schemalint.linting import rewrites
from schemalint.linting.rewrites import Rewrite
from schemalint.schema.keywords import BOUNDS, COUNTS, STANDARD, types_of

_SAMPLES = ("default", "examples", "example")
_STAYS = None


class KeywordRewrite(NamedTuple):
    """`apply(rewriter, node, keyword, pointer)` may change the node, and then records that.

    It returns None if the keyword stays. Otherwise the keyword moves to the description, and the
    keywords that are returned take its place.
    """

    switch: Rewrite
    keywords: Collection[str]
    apply: Callable[[Rewriter, Json, str, str], Json | None]


class Sieve:
    """The keyword rewrites that one policy calls for."""

    def __init__(self, policy: Policy, known: Iterable[KeywordRewrite]) -> None:
        self._rewrites = [rewrite for rewrite in known if rewrite.switch in policy.rewrites]
        watched = {keyword for rewrite in self._rewrites for keyword in rewrite.keywords}
        # These stay whatever their value. Whether a reference stays is settled before.
        self.plain = {k for k in STANDARD - watched - {"$schema"} if not policy.drops(k)} | {"$ref"}

    def sift(self, rewriter: Rewriter, out: Json, pointer: str) -> None:
        out.pop("$schema", None)
        if "const" in out and rewriter.policy.drops("const"):
            _const_as_enum(rewriter, out, pointer)
        moving, instead = [], Json()
        for keyword in [key for key in out if key not in self.plain]:
            if (replacement := self._replacement(rewriter, out, keyword, pointer)) is not _STAYS:
                moving.append(keyword)
                instead |= replacement
        if moving:
            rewriter.move_to_description(out, moving, pointer)
            out |= instead

    def _replacement(
        self, rewriter: Rewriter, out: Json, keyword: str, pointer: str
    ) -> Json | None:
        # Strict mode compiles the schema, so there an unknown keyword is a risk and never a gain.
        policy = rewriter.policy
        if policy.drops(keyword) or (policy.is_strict and keyword not in STANDARD):
            return {}
        for _, watched, apply in self._rewrites:
            if (
                keyword in watched
                and (found := apply(rewriter, out, keyword, pointer)) is not _STAYS
            ):
                return found
        return _STAYS


def _const_as_enum(rewriter: Rewriter, out: Json, pointer: str) -> None:
    value = out.pop("const")
    out["enum"] = [value] if any(same(value, member) for member in out.get("enum", [value])) else []
    rewriter.record_change(pointer, "equivalent", 'wrote "const" as an "enum" of one value')


def _describe_format(rewriter: Rewriter, out: Json, keyword: str, pointer: str) -> Json | None:
    policy = rewriter.policy
    if policy.openapi and "type" in out and "string" not in types_of(out):
        return _STAYS  # that dialect has formats for numbers too
    return {} if policy.calls_for(rewrites.DESCRIBE_FORMAT, out[keyword]) else _STAYS


def _drop_enum_format(rewriter: Rewriter, out: Json, keyword: str, pointer: str) -> Json | None:
    memberless = out[keyword] == "enum" and not out.get("enum")
    refused = memberless and rewriter.policy.calls_for(rewrites.LABEL_MEMBERS, "missing")
    return {} if refused else _STAYS


def _describe_bound(rewriter: Rewriter, out: Json, keyword: str, pointer: str) -> Json | None:
    policy, size = rewriter.policy, int(min(abs(out[keyword]), sys.maxsize))
    if not policy.calls_for(rewrites.DESCRIBE_BOUND, keyword, size):
        return _STAYS
    most = policy.allowance(rewrites.DESCRIBE_BOUND, keyword)
    # A least count keeps as much of itself as the target takes.
    return {keyword: most} if most and keyword in COUNTS and keyword.startswith("min") else {}


DESCRIBE_FORMAT = KeywordRewrite(rewrites.DESCRIBE_FORMAT, {"format"}, _describe_format)
DROP_ENUM_FORMAT = KeywordRewrite(rewrites.LABEL_MEMBERS, {"format"}, _drop_enum_format)
DESCRIBE_BOUND = KeywordRewrite(rewrites.DESCRIBE_BOUND, {*COUNTS, *BOUNDS}, _describe_bound)


def describe_samples(rewriter: Rewriter, part: Part, pointer: str) -> None:
    """Defaults and examples have the original shape, which the model must not copy as it is."""
    downgraded = part.downgraded
    if not downgraded.keys().isdisjoint(_SAMPLES):
        translated = ("default",) if part.codec and part.codec.translates_default else ()
        stale = [
            key for key in _SAMPLES if downgraded.get(key) is not None and key not in translated
        ]
        rewriter.move_to_description(downgraded, stale, pointer)
