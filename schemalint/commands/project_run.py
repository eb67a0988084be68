"""The part of `schemalint check` that one config applies to."""

from collections.abc import Iterable
from functools import partial

from schemalint.commands.inputs import Progress, Project, Scope, is_live
from schemalint.commands.workers import in_shares
from schemalint.files.checking import Batch, SourceLinter
from schemalint.files.reading import Input
from schemalint.project.ignores import IgnoreFilter


class ProjectRun:
    """Checks one project's inputs, and applies its ignores to the findings."""

    def __init__(self, project: Project, scope: Scope, progress: Progress, excerpts: bool) -> None:
        self.config, self.scope, self.labels = project.config, scope, project.labels()
        self.sieve = IgnoreFilter(project.config, self.labels)
        checker, inputs = _checker(project, excerpts), project.inputs
        if self.config.one_request or self.labels or any(map(is_live, inputs)):
            self.batch = checker.check_each(progress(inputs, "files"))
        else:
            self.batch, work = Batch(), partial(_check_each, Project(self.config, []), excerpts)
            for batch in in_shares(work, inputs, progress(inputs, "files")):
                self.batch.add(batch)
        self.in_source = checker.in_source
        self.findings = self.sieve.sift(checker.conclude(self.batch))

    def unused_ignores(self) -> Iterable[str]:
        # Only for the root config: the run may have covered just a part of a subfolder's project.
        for ignore in self.sieve.unused() if self.config is self.scope.configs.current else ():
            yield f"unused ignore: {ignore}"


def _check_each(project: Project, excerpts: bool, inputs: Iterable[Input]) -> Batch:
    return _checker(project, excerpts).check_each(inputs)


def _checker(project: Project, excerpts: bool) -> SourceLinter:
    return SourceLinter(project.linter(), project.reader(), project.config.one_request, excerpts)
