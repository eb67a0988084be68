"""One module for each output format. Only these and the commands print."""

import msgspec

from schemalint.linting.findings import Finding


class Style(msgspec.Struct, frozen=True):
    """How the user wants the findings of a check shown."""

    notes: bool = False
    colour: bool = False
    fail_on: str = "error"

    def shows(self, finding: Finding) -> bool:
        return self.notes or finding.severity != "note"
