"""The findings that account for a provider's refusal of a request."""

from schemalint.errors import SchemalintError
from schemalint.jsondata import Json
from schemalint.library.linting import lint
from schemalint.linting.findings import Finding
from schemalint.toolset.options import TargetNames
from schemalint.wire.endpoints import ABOUT_THE_ACCOUNT, ABOUT_THE_LENGTH
from schemalint.wire.routes import Route

_MOST = 3


def is_about_the_request(error: str) -> bool:
    return not (ABOUT_THE_ACCOUNT.search(error) or ABOUT_THE_LENGTH.search(error))


def blamed(request: Json, error: str, target: TargetNames | None, route: Route) -> list[Finding]:
    """Errors, and warnings that the provider's words point at. Those that fit them best."""

    def mentions(finding: Finding) -> int:
        clues = (finding.tool, finding.keyword, finding.value, *finding.names[:1])
        return sum(clue in error for clue in set(clues) if clue)

    def is_suspect(finding: Finding) -> bool:
        is_disputed = any(verdict.effect == "disputed" for verdict in finding.verdicts)
        return finding.severity == "error" or (is_disputed and mentions(finding) > 0)

    try:
        suspects = list(filter(is_suspect, lint(request, target, api=route.api, model=route.model)))
    except SchemalintError:
        return []
    best = max(map(mentions, suspects), default=0)
    return [finding for finding in suspects if mentions(finding) == best][:_MOST]
