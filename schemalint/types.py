"""Names for annotating your own code, such as a function that passes on an `api`."""

from schemalint.downgrade.changes import Kind as ChangeKind
from schemalint.linting.findings import Severity
from schemalint.toolset.handlers import Handlers
from schemalint.toolset.options import TargetNames
from schemalint.toolset.toolset import ToolChoiceMode
from schemalint.toolset.turn import Status as TurnStatus
from schemalint.wire.apis import ApiName

__all__ = [
    "ApiName",
    "ChangeKind",
    "Handlers",
    "Severity",
    "TargetNames",
    "ToolChoiceMode",
    "TurnStatus",
]
