"""Hides the findings that a baseline records, and updates the baseline on request."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from schemalint.commands.project_run import ProjectRun
from schemalint.project.baseline import Baseline, KnownFinding, Sight
from schemalint.project.selectors import selector
from schemalint.targets import get_targets
from schemalint.text import counted

_SHOWN_STALE = 10


class Applied(NamedTuple):
    known: int  # how many findings the baseline hides
    remarks: list[str]


def apply_baseline(path: str, runs: list[ProjectRun], must_exist: bool, update: bool) -> Applied:
    """Leaves in each run only the findings that are new."""
    sights = {run: _sight(run) for run in runs}
    labels = {label for run in runs for label in run.labels}
    baseline = _updated(path, sights, labels) if update else Baseline(path, must_exist, labels)
    known, remarks = 0, []
    if update:
        remarks.append(f"recorded {counted(len(baseline.entries), 'finding')} in {path}")
    for run, sight in sights.items():
        new = baseline.new_among(run.findings, sight)
        known += len(run.findings) - len(new)
        run.findings = new
    return Applied(known, [*remarks, *_stale_remarks(baseline)])


def _updated(path: str, sights: dict[ProjectRun, Sight], labels: set[str]) -> Baseline:
    from schemalint.files.writing import locked

    with locked(path):  # read under the lock too, or a parallel run's entries would be lost
        baseline = Baseline(path, must_exist=False, labels=labels)
        for run, sight in sights.items():
            baseline.update(run.findings, sight)
        baseline.save()
    return baseline


def _sight(run: ProjectRun) -> Sight:
    files = [*(each.name for each in run.batch.checked), *run.batch.covered]
    targets = {name for target in get_targets(run.config.targets) for name in target.family()}
    return Sight(files, partial(_looked_for, run, targets))


def _looked_for(run: ProjectRun, targets: set[str], entry: KnownFinding) -> bool:
    about = entry.rule, entry.keyword or None, entry.targets
    hidden = (selector(text).targets_in(*about) for text in run.scope.flags.get("ignore", ()))
    in_view = run.sieve.selected(*about).difference(*hidden)
    return (in_view & targets if targets else in_view) == set(entry.targets)


def _stale_remarks(baseline: Baseline) -> Iterable[str]:
    for entry in list(baseline.stale)[:_SHOWN_STALE]:
        where = ", ".join(filter(None, (entry.file, entry.tool, entry.pointer)))
        yield f"stale baseline entry: {entry.rule} ({where})"
    if baseline.stale:
        yield f"{len(baseline.stale):,} stale in the baseline; run --update-baseline"
