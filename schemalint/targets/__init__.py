"""The files in rules/ as typed objects."""

from schemalint.targets.facts import GRADES, Fact, RequestKind, pattern_test
from schemalint.targets.names import (
    TargetName,
    expand_names,
    get_target,
    get_targets,
    target_from_text,
    target_names,
)
from schemalint.targets.target import CompiledTarget, Target

__all__ = [
    "GRADES",
    "CompiledTarget",
    "Fact",
    "RequestKind",
    "Target",
    "TargetName",
    "expand_names",
    "get_target",
    "get_targets",
    "pattern_test",
    "target_from_text",
    "target_names",
]
