"""What the user chose. The public functions take these as keywords, and pass on an `Options`."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

import msgspec

from schemalint.errors import UnknownOptionError
from schemalint.targets import Target, TargetName, get_targets
from schemalint.text import series, unknown
from schemalint.wire.apis import ApiName

Extra = Literal["forbid", "allow"]
OnError = Literal["raise", "skip"]
TargetNames = TargetName | Iterable[TargetName]


class OutputOptions(TypedDict, total=False):
    """The keyword options of `Output`. `Toolset` and `prepare` take them too."""

    api: ApiName | None
    """The API whose format is written and read. By default, that of the first target."""
    model: str | None
    """The model's id, for the limits and tool choices that depend on it."""
    extra: Extra
    """By default ("forbid") an unknown key is refused. "allow" is plain JSON Schema."""
    formats: bool
    """Whether to check known formats, such as "date-time". True by default."""
    inline_refs: bool | None
    """Whether to inline references wherever possible. By default the target decides."""
    null_is_omitted: bool
    """Where a target requires every property, read null as "left out". False by default."""
    lossless: bool
    """Raise rather than send a looser schema, or leave strict mode. False by default."""


class ToolsetOptions(OutputOptions, total=False):
    """The keyword options of `Toolset`, `prepare` and the integrations."""

    on_error: OnError
    """For a tool that cannot be converted. "skip" lists it in `skipped`; "raise" is the default."""


class Options(msgspec.Struct, frozen=True, gc=False, cache_hash=True):
    """The targets, and each of `ToolsetOptions` with its default."""

    targets: tuple[Target, ...]  # the output suits them all
    api: str | None = None
    model: str | None = None
    extra: Extra = "forbid"
    formats: bool = True
    inline_refs: bool | None = None
    null_is_omitted: bool = False
    lossless: bool = False
    on_error: OnError = "raise"

    # Set by our own commands and functions, and not by the user:
    as_written: bool = False  # no conversion, for checking calls alone
    in_place: bool = False  # for a request's own tools, which change only where they have to
    reserved: tuple[int, int] = (0, 0)  # optional and union parameters that an output schema takes

    @property
    def is_strict(self) -> bool:
        return any(target.is_strict for target in self.targets)

    @property
    def target_names(self) -> str:
        return series([target.name for target in self.targets])


def options_for(
    target: TargetNames, given: Mapping[str, Any], known: type = ToolsetOptions
) -> Options:
    """`given` are a caller's keywords, and `known` is the TypedDict of those that it may give."""
    if given:
        refuse_unknown(given, known)
    return Options(get_targets(target), **given)


def refuse_unknown(given: Mapping[str, Any], known: type = ToolsetOptions) -> None:
    names = known.__annotations__
    for name in given:
        if name not in names:
            raise UnknownOptionError(unknown("option", name, names))
