"""One run of `schemalint check`."""

import os
from collections import Counter
from operator import attrgetter
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from schemalint.commands.inputs import Progress, Scope
from schemalint.commands.project_run import ProjectRun
from schemalint.errors import InputError
from schemalint.files.checking import Batch
from schemalint.files.excerpts import Excerpts
from schemalint.files.folders import Origin, SkippedPath
from schemalint.linting.findings import SEVERITIES, Finding
from schemalint.project.config import DEFAULT_BASELINE, Config

if TYPE_CHECKING:
    from schemalint.commands.fix import Edit

_NARROWING_FLAGS = ("targets", "ignore", "select", "converted")


class CheckTask(msgspec.Struct, frozen=True):
    """What to do besides checking."""

    fix: bool = False
    diff: bool = False
    update_baseline: bool = False
    excerpts: bool = False


class Outcome(msgspec.Struct):
    findings: list[Finding] = []
    failing: list[Finding] = []  # those at or above their project's fail-on
    unreadable: list[InputError] = []
    files: dict[str, int] = {}  # each one checked, and its tool count
    labels: dict[str, Origin] = {}  # the inputs whose names are not paths, such as servers
    skipped: list[SkippedPath] = []
    targets: list[str] = []  # those that judged some tool
    excerpts: Excerpts = {}
    edits: "list[Edit]" = []
    baselined: int = 0
    blank: bool = False  # no input had anything to check
    remarks: list[str] = []  # about the run, not about a tool

    def summary(self) -> dict[str, int]:
        severities = Counter(map(attrgetter("severity"), self.findings))
        counts = {f"{severity}s": severities[severity] for severity in SEVERITIES}
        return {"files": len(self.files), "tools": sum(self.files.values()), **counts}

    def skipped_files(self) -> int:
        return sum(not each.path.endswith(os.sep) for each in self.skipped)

    @property
    def complete(self) -> bool:
        return bool(self.files) and not (self.blank or self.unreadable)

    def exit_status(self) -> int:
        return int(bool(self.failing)) if self.complete else 2


def check(scope: Scope, task: CheckTask, progress: Progress) -> Outcome:
    """Checks each input, and goes on past those that cannot be read."""
    edits = []
    if task.fix or task.diff:
        from schemalint.commands.fix import fix_files

        edits = list(fix_files(scope, progress, write=not task.diff))
    runs = [ProjectRun(project, scope, progress, task.excerpts) for project in scope.projects]
    outcome = _gathered(runs, edits)
    outcome.unreadable += scope.unchecked
    errors = set(map(str, scope.unchecked))  # other commands show these as remarks
    outcome.remarks += [remark for remark in scope.remarks if remark not in errors]
    narrowed = scope.names_inputs or any(map(scope.flags.get, _NARROWING_FLAGS))
    if not (narrowed or outcome.unreadable):
        outcome.remarks += [remark for run in runs for remark in run.unused_ignores()]
    _apply_baselines(runs, scope, outcome, task.update_baseline)
    for run in runs:
        findings, failing = _with_true_fixable(run.findings, task), ("error", run.config.fail_on)
        findings = run.in_source.located(findings, outcome.excerpts)
        outcome.findings += findings
        outcome.failing += [finding for finding in findings if finding.severity in failing]
    return outcome


def _gathered(runs: list[ProjectRun], edits: "list[Edit]") -> Outcome:
    """The outcome without its findings, which are added once the baselines are applied."""
    whole = Batch()
    for run in runs:
        whole.add(run.batch)
    outcome = Outcome(unreadable=whole.unreadable, skipped=whole.skipped, targets=whole.targets)
    outcome.labels = {name: origin for run in runs for name, origin in run.labels.items()}
    outcome.excerpts, outcome.edits = whole.excerpts, edits
    outcome.unreadable += [edit.failure for edit in edits if edit.failure]
    outcome.blank = all(each.blank and not each.findings for each in whole.checked)
    for each in whole.checked:
        outcome.files[each.name] = outcome.files.get(each.name, 0) + each.tools
    return outcome


def _with_true_fixable(findings: list[Finding], task: CheckTask) -> list[Finding]:
    """Unmarks what --fix will not fix: notes, and whatever is left after it has just run."""
    return [
        replace(f, fixable=False) if f.fixable and (task.fix or f.severity == "note") else f
        for f in findings
    ]


def _baseline_path(config: Config, scope: Scope) -> str:
    """A project in a subfolder shares the current one's baseline, until it has its own."""
    own, current = config.located(DEFAULT_BASELINE), scope.configs.current
    if config.baseline or config is current or os.path.exists(own):
        return config.baseline or own
    return _baseline_path(current, scope)


def _apply_baselines(runs: list[ProjectRun], scope: Scope, outcome: Outcome, update: bool) -> None:
    named, by_path = bool(scope.flags.get("baseline")), dict[str, list[ProjectRun]]()
    for run in runs:
        path = _baseline_path(run.config, scope)
        if named or update or os.path.exists(path):
            by_path.setdefault(path, []).append(run)
    if update and not outcome.complete:
        outcome.remarks.append("the baseline was not updated, since the run was not complete")
    for path, sharing in by_path.items():
        from schemalint.commands.baselines import apply_baseline

        must_exist = named and not update
        applied = apply_baseline(path, sharing, must_exist, update and outcome.complete)
        outcome.baselined += applied.known
        outcome.remarks += applied.remarks
