"""Loops of references with no step that can be left out, which some targets take as endless."""

from schemalint.downgrade.rewriter import Rewriter
from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.schema import graph
from schemalint.schema.references import Schema
from schemalint.text import quoted

# These would undo what opening a loop does.
_CONFLICTING = {rewrites.REQUIRE_ALL, rewrites.REQUIRED_FIRST, rewrites.ADD_TYPE}


def needs_another_attempt(rewriter: Rewriter, downgraded: Json) -> bool:
    """Whether a result has an endless loop that calls for another attempt, now prepared."""
    attempt, recursive, on = (
        rewriter.attempt,
        rewriter.normalised.recursive,
        rewriter.policy.rewrites,
    )
    if not (recursive and rewrites.END_LOOPS in on) or attempt.unrolls:
        return False
    if not graph.cycles(Schema(downgraded), graph.unavoidable):
        return False
    if any(link.part.codec for link in rewriter.links.values()) or on & _CONFLICTING:
        attempt.unrolls = True
    elif attempt.opens_loops:
        return False
    else:  # what refers to a definition has to know that it will accept more
        attempt.opens_loops = True
        attempt.effects = attempt.effects | dict.fromkeys(recursive, frozenset({"checked-locally"}))
    return True


def open_loops(rewriter: Rewriter, downgraded: Json) -> None:
    """Makes one step of each loop optional, or else drops a reference."""
    if not rewriter.attempt.opens_loops:
        return
    loops = graph.Graph(Schema(downgraded), graph.unavoidable)
    for node, pointer, _ in loops.schema.nodes:
        declared, required = node.get("properties", {}), node.get("required", ())
        if looping := [name for name in required if loops.together(node, declared.get(name))]:
            node["required"] = [name for name in required if name not in looping]
            rewriter.append_description(node, f"Always give {quoted(looping)}.")
            message = f"made {quoted(looping)} optional to end a loop"
            rewriter.record_change(_origin(rewriter, pointer), "checked-locally", message)
    for knot in graph.Graph(Schema(downgraded), graph.unavoidable).cycles():
        for reference in knot:
            sketch = rewriter.describer.sketch({"$ref": reference.node.pop("$ref")})
            rewriter.append_description(reference.node, f"This is {sketch}.")
            original = _origin(rewriter, reference.pointer)
            rewriter.record_change(
                original, "checked-locally", "dropped the reference to end a loop"
            )


def _origin(rewriter: Rewriter, pointer: str) -> str:
    """Where the definition that holds a shown node stands in the original."""
    name = pointer.split("/")[2] if pointer.startswith("/$defs/") else None
    return rewriter.normalised.origins.get(id(rewriter.normalised.definitions.get(name or "")), "")
