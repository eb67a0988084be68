"""How an MCP client passes a server's tools on to a model."""

import msgspec

from schemalint.linting.findings import Finding, narrowed
from schemalint.targets import Target


class ClientUse(msgspec.Struct, frozen=True):
    """The servers of one client's config go to the model in one request."""

    targets: tuple[str, ...]  # that apply when the user names none
    model: str | None  # if its settings name one, and it treats tools by the model
    prefix: str  # of the names of this server's tools
    mends: tuple[str, ...]  # rules that no provider can see broken, as the client mends them first
    names_collide_in: str | None = None  # its target, if two servers' names can collide there

    def unmended(self, findings: list[Finding], targets: tuple[Target, ...]) -> list[Finding]:
        """Without the verdicts of providers on what the client mends."""
        before_client = {target.name for target in targets if target.api == "mcp"}
        kept = (narrowed(f, before_client) if f.rule in self.mends else f for f in findings)
        return [finding for finding in kept if finding.targets]
