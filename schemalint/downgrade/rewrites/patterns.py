"""Patterns that a target's regular expressions cannot take as they are written."""

from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites.keywords import KeywordRewrite
from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.schema import patterns
from schemalint.schema.plain_patterns import EVERY_TEXT
from schemalint.text import show


def takes_pattern(policy: Policy, node: Json, pattern: str) -> bool:
    features = patterns.features_at(node, pattern) | patterns.grammar_features(pattern)
    return not any(policy.calls_for(rewrites.RESPELL_PATTERN, feature) for feature in features)


def _respell(rewriter: Rewriter, out: Json, keyword: str, pointer: str) -> Json | None:
    original = out[keyword]
    for spelling in patterns.spellings(original):
        if spelling == EVERY_TEXT:
            del out[keyword]
            rewriter.record_change(pointer, "equivalent", "dropped a pattern that any text matches")
            return None
        if takes_pattern(rewriter.policy, out, spelling):
            if spelling != original:
                out[keyword] = spelling
                rewriter.record_change(
                    pointer, "equivalent", f"respelt the pattern as {show(spelling)}"
                )
            return None
    return {}


RESPELL_PATTERN = KeywordRewrite(rewrites.RESPELL_PATTERN, {"pattern"}, _respell)
