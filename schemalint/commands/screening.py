"""One lint for all of `compat`'s targets, since most of them have nothing against a tool."""

from collections.abc import Callable

from schemalint.errors import SchemalintError
from schemalint.linting.engine import Linter
from schemalint.linting.findings import Finding
from schemalint.targets import Target
from schemalint.wire.tools import Declaration, Request

# The names of the targets that have to lint a tool for themselves. None stands for all of them.
Objectors = frozenset[str] | None


def screen(
    tools: list[Declaration],
    targets: list[Target],
    model: str | None,
    prefix: str,
    matters: Callable[[Finding], bool],
) -> list[Objectors]:
    """For each tool, the targets with a finding that matters."""
    # The OpenAPI dialect has subschemas in other places, so its targets read a schema apart.
    openapi = tuple(target for target in targets if target.dialect == "openapi")
    others = tuple(target for target in targets if target.dialect != "openapi")
    linters = [Linter(group, None, model, prefix) for group in (openapi, others) if group]

    def objectors(tool: Declaration) -> Objectors:
        try:
            findings = [finding for linter in linters for finding in linter.lint(Request([tool]))]
        except SchemalintError:
            return None
        return frozenset(name for finding in filter(matters, findings) for name in finding.targets)

    return list(map(objectors, tools))
