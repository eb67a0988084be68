"""The target that an API brings with it."""

from collections.abc import Iterable

from schemalint.targets import Target, get_target
from schemalint.wire.apis import APIS


def host_of(api: str, targets: Iterable[Target]) -> tuple[Target, ...]:
    """The API's own target, if nobody else serves that API and none of `targets` stands for it."""
    own = APIS[api]
    is_missing = own.has_one_host and all(target.api != api for target in targets)
    return (get_target(own.target),) if is_missing else ()
