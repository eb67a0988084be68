"""The target that an API brings with it."""

from collections.abc import Iterable

from schemalint.targets import Target, get_target
from schemalint.wire import WIRES


def host_of(api: str, targets: Iterable[Target]) -> tuple[Target, ...]:
    """The API's own target, if nobody else serves that API and none of `targets` stands for it."""
    wire = WIRES[api]
    is_missing = wire.has_one_host and all(target.api != api for target in targets)
    return (get_target(wire.target),) if is_missing else ()
