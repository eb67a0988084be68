"""One lint for all of `compat`'s targets, since one walk over a schema serves them all."""

from collections.abc import Callable, Iterable
from functools import partial

from schemalint.commands.workers import in_shares
from schemalint.errors import SchemalintError
from schemalint.linting.engine import Linter
from schemalint.linting.findings import Finding
from schemalint.targets import Target
from schemalint.wire.tools import Declaration, Request

# A tool's findings that matter, for all the targets. None if each target has to lint it alone.
Screened = list[Finding] | None


def screen(
    tools: list[Declaration],
    targets: list[Target],
    model: str | None,
    prefix: str,
    matters: Callable[[Finding], bool] | None,
) -> list[Screened]:
    """With no `matters`, all findings do."""
    work = partial(_screen_share, targets, model, prefix, matters)
    return [screened for share in in_shares(work, tools, tools) for screened in share]


def _screen_share(
    targets: list[Target],
    model: str | None,
    prefix: str,
    matters: Callable[[Finding], bool] | None,
    tools: Iterable[Declaration],
) -> list[Screened]:
    # The OpenAPI dialect has subschemas in other places, so its targets read a schema apart.
    openapi = tuple(target for target in targets if target.dialect == "openapi")
    others = tuple(target for target in targets if target.dialect != "openapi")
    linters = [Linter(group, None, model, prefix) for group in (openapi, others) if group]

    def screened(tool: Declaration) -> Screened:
        try:
            findings = [finding for linter in linters for finding in linter.lint(Request([tool]))]
        except SchemalintError:
            return None
        return list(filter(matters, findings))

    return list(map(screened, tools))
