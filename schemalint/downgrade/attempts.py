"""Runs the traversal until its result holds together and fits the target's limits."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from schemalint.downgrade.budgets import Fitting
from schemalint.downgrade.changes import SchemaChange
from schemalint.downgrade.codec import Codec, Wrapped
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Attempt, Rewriter
from schemalint.downgrade.rewrites import (
    closed_in_words,
    long_unions,
    loops,
    overflow,
    root,
    server_quirks,
    size_limits,
)
from schemalint.downgrade.rewrites.shorten import shorten
from schemalint.downgrade.traversal import TooLarge, Traversal
from schemalint.errors import ConversionError
from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.linting.rewrites import Rewrite
from schemalint.schema import graph, measure
from schemalint.schema.draft2020 import ROOT, Draft2020, referred_to
from schemalint.schema.references import Schema
from schemalint.schema.walk import reachable, walk

# These change the finished schema in place, and keep the shape of its values.
WHOLE_SCHEMA_REWRITES: tuple[tuple[Rewrite, Callable[[Rewriter, Json], None]], ...] = (
    (rewrites.END_LOOPS, loops.open_loops),
    (rewrites.NEST_BRANCHES, long_unions.nest_branches),
    (rewrites.OPEN_OBJECT, closed_in_words.close_unions),
    (rewrites.RESPELL_SHAPE, server_quirks.respell_shapes),
    (rewrites.RESPELL_SHAPE, server_quirks.fill_hollow_objects),
    (rewrites.RESPELL_SHAPE, server_quirks.join_descriptions),
    (rewrites.DESCRIBE_EMPTY, server_quirks.describe_empty),
    (rewrites.NAME_DEFINITIONS, server_quirks.name_definitions),
)

_UNROLLED_GROWTH = 9  # times the bytes of the original, which leaves room for the OpenAPI dialect


class Lowered(NamedTuple):
    downgraded: Json  # with its definitions
    codec: Codec | None
    changes: list[SchemaChange]  # those that the target calls for
    shortened: list[str]  # what else was done, which alone is no reason to rewrite a schema
    description: str | None  # what has to go into the tool's own


def lower_schema(normalised: Draft2020, policy: Policy, attempt: Attempt, name: str) -> Lowered:
    """Raises ConversionError."""
    while True:
        traversal = Traversal(normalised, policy, attempt)
        try:
            lowered = _run(traversal, name)
        except (TooLarge, RecursionError):
            if size_limits.retreat(attempt, policy, traversal.deepest_reached):
                continue
            most = f"{graph.inlining_allowance(normalised.schema):,}"
            raise ConversionError(f"it expands to more than {most} subschemas", None, "") from None
        if lowered is None:
            normalised = normalised.with_root_as_definition()
        elif not _was_misinformed(traversal, lowered.downgraded):
            _rewrite_whole(traversal, lowered.downgraded)
            if _fits(traversal, lowered.downgraded) and _fits_budgets(
                traversal, lowered.downgraded
            ):
                return _with_overflow_moved(traversal, lowered)


def _with_overflow_moved(traversal: Traversal, lowered: Lowered) -> Lowered:
    if not overflow.overflows(traversal.policy, lowered.downgraded):
        return lowered
    downgraded, moved = overflow.made_to_fit(traversal, lowered.downgraded)
    if rewrites.NAME_DEFINITIONS in traversal.policy.rewrites:  # their names follow their text
        server_quirks.name_definitions(traversal, downgraded)
    description = "\n\n".join(filter(None, (lowered.description, moved)))
    return lowered._replace(downgraded=downgraded, description=description or None)


def _rewrite_whole(traversal: Traversal, downgraded: Json) -> None:
    for switch, rewrite in WHOLE_SCHEMA_REWRITES:
        if switch in traversal.policy.rewrites:
            rewrite(traversal, downgraded)


def _run(traversal: Traversal, name: str) -> Lowered | None:
    """One attempt's result, or None if references to the root need a copy of it to lead to."""
    normalised, policy = traversal.normalised, traversal.policy
    start, wrap = normalised.root, False
    as_object = root.is_object(traversal)
    if as_object or rewrites.OBJECT_ROOT in policy.rewrites:
        wrap = not as_object
        start = root.object_root(traversal, wrap)
        if root.needs_own_definition(traversal, start):
            return None
    downgraded, codec = traversal.run(start, as_object or wrap)
    if wrap:
        codec = Wrapped(root.WRAPPER, codec and codec.member(root.WRAPPER)[0])
    description = root.strip_root(traversal, downgraded)
    if len(traversal.links) > 1:
        downgraded = dict(downgraded)
        _attach(downgraded, {name: link.part.downgraded for name, link in traversal.links.items()})
    shortened = shorten(policy, downgraded, name)
    return Lowered(downgraded, codec, traversal.changes, shortened, description)


def _attach(downgraded: Json, definitions: Json) -> None:
    """Gives a root the definitions that it reaches, in the order in which it does."""

    def used_by(node: Json) -> list[str]:
        return [name for name in referred_to(node) if name != ROOT]

    names = reachable(used_by(downgraded), lambda name: used_by(definitions[name]), key=str)
    if reached := {name: definitions[name] for name in names}:
        downgraded["$defs"] = reached


def _was_misinformed(traversal: Traversal, downgraded: Json) -> bool:
    """Whether this attempt assumed something wrong of a definition. If so, corrects the next."""
    attempt = traversal.attempt
    if not traversal.normalised.schema.references:
        return False
    if misjudged := traversal.misjudged():
        attempt.effects = attempt.effects | misjudged
        return True
    if attempt.inline and "$defs" in downgraded:  # describing a part may have ended a recursion
        acyclic = frozenset(downgraded["$defs"]) - Draft2020(Schema(downgraded)).recursive
        if acyclic - attempt.inlined:
            attempt.inlined |= acyclic
            return True
    return loops.needs_another_attempt(traversal, downgraded)


def _fits(traversal: Traversal, downgraded: Json) -> bool:
    """Whether the result is small enough, or could be made so. If not, prepares to try again."""
    attempt, policy, reached = traversal.attempt, traversal.policy, traversal.deepest_reached
    text = msgspec.json.encode(downgraded)
    if _has_outgrown(traversal, downgraded, text):
        if traversal.has_unrolled and attempt.repeats > 1:
            attempt.repeats = 1
            return False
        if size_limits.retreat(attempt, policy, reached):
            return False
    over = size_limits.excess(policy, downgraded, text)
    if over and over.limit is size_limits.OBJECT_DEPTH and policy.takes_references:
        size_limits.hoist_deep_objects(traversal, downgraded, over.allowed)
        _attach(downgraded, downgraded.pop("$defs"))
        _rewrite_whole(traversal, downgraded)  # it has new definitions
        over = size_limits.excess(policy, downgraded, msgspec.json.encode(downgraded))
    if over is None:
        return True
    if size_limits.shrink(attempt, policy, downgraded, over, reached):
        return False
    reason = f"it cannot be made to have at most {over.allowed:,} {over.limit.what}"
    raise ConversionError(reason, None, "")


def _fits_budgets(traversal: Traversal, downgraded: Json) -> bool:
    """Whether the result has few enough optional and union parameters. If not, plans for fewer."""
    attempt, fitting = traversal.attempt, traversal.attempt.fitting
    if fitting is None:
        return True
    surplus = fitting.surplus(measure.parameter_counts(walk(downgraded), definitions=True))
    if not surplus:
        return True
    if fitting.tighten(traversal.parameters, surplus):
        return False
    if size_limits.retreat(attempt, traversal.policy, traversal.deepest_reached):
        attempt.fitting = Fitting(traversal.policy)
        return False
    raise ConversionError("it cannot be made to fit strict mode's budgets", None, "")


def _has_outgrown(traversal: Traversal, downgraded: Json, text: bytes) -> bool:
    """Whether the rewrites made a schema far larger, or deeper than JSON parsers go."""
    schema, deepest = traversal.normalised.schema, graph.DEEPEST_INLINING
    if traversal.has_unrolled:
        original = msgspec.json.encode([schema.root, *schema.files.values()])
        if len(text) >= _UNROLLED_GROWTH * len(original):
            return True
    # Wrappers and lists of entries add at most two levels for each one.
    if traversal.deepest_reached * 3 <= deepest:
        return False
    depth = measure.depth_beyond(walk(downgraded), deepest, objects_only=False)[0]
    return depth > measure.depth_beyond(schema.nodes, deepest, objects_only=False)[0]
