"""One run of `schemalint check`."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from schemalint.errors import InputError
from schemalint.linting.engine import Linter
from schemalint.linting.findings import SEVERITIES, Finding
from schemalint.project import inputs
from schemalint.project.config import Config
from schemalint.project.inputs import Input
from schemalint.sources import checking, files
from schemalint.sources.checking import Checker, Excerpts
from schemalint.sources.files import Found, Reader, Source
from schemalint.targets import get_targets


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    unreadable: list[InputError] = field(default_factory=list)
    files: dict[str, int] = field(default_factory=dict)  # each one checked, and its tool count
    covered: set[str] = field(default_factory=set)  # other files that findings could be in
    skipped: int = 0
    chosen: list[str] = field(default_factory=list)  # the targets named, and their variants
    targets: list[str] = field(default_factory=list)
    excerpts: Excerpts = field(default_factory=dict)
    baselined: int = 0
    remarks: list[str] = field(default_factory=list)  # about the run, not about a tool

    def summary(self) -> dict[str, int]:
        severities = [finding.severity for finding in self.findings]
        counts = {f"{severity}s": severities.count(severity) for severity in SEVERITIES}
        return {"files": len(self.files), "tools": sum(self.files.values()), **counts}

    def failing(self, fail_on: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity in ("error", fail_on)]

    def exit_status(self, fail_on: str) -> int:
        return 2 if self.unreadable or not self.files else int(bool(self.failing(fail_on)))


def linter_for(config: Config) -> Linter:
    return Linter(get_targets(config.targets), None, config.model, config.name_prefix)


def check(items: Iterable[Input], config: Config, excerpts: bool = False) -> Outcome:
    """Checks each input, and goes on past those that cannot be read."""
    outcome, reader = Outcome(), Reader(config.root)
    checker = Checker(linter_for(config), reader, outcome.excerpts if excerpts else None)
    by_file: dict[str, list[Finding]] = {}
    kept: list[Source] = []  # only as long as they are needed, since they are large
    names: list[tuple[str, str | None]] = []
    bare: list[str] = []
    for item in items:
        try:
            source = inputs.read(item, reader)
            if source is None:
                outcome.skipped += 1
                continue
            while source.name in by_file:  # two servers can have the same label
                source = source._replace(name=source.name + "+")
            by_file[source.name] = checker.check(source)
        except InputError as error:
            outcome.unreadable.append(error)
            continue
        outcome.files[source.name] = sum([len(request.tools) for request in source.requests])
        outcome.covered.update(file for file, _ in (source.places or {}).values())
        if files.is_bare(source):
            bare.append(source.name)
        elif not config.one_request:
            names.append((source.name, checking.sole_name(source)))
        if config.one_request or source.name == files.STDIN:
            kept.append(source)

    for name in filter(reader.was_referred, bare):  # a shared definition, not a tool
        del by_file[name], outcome.files[name]
    for file, other in checking.name_clashes(names):
        source = next((s for s in kept if s.name == file), None) or reader.read(Found(file, True))
        by_file[file] += checker.shared_name(source, other)
    findings = [finding for found in by_file.values() for finding in found]
    if config.one_request:
        findings = [finding for finding in findings if finding.rule not in checking.REQUEST_WIDE]
        findings += checker.check_together([source for source in kept if source.name in by_file])
    outcome.findings = checking.distinct(findings) if reader.referred else findings
    outcome.targets = checker.linter.targets_used()
    outcome.chosen = [name for target in checker.linter.targets for name in target.family()]
    outcome.covered.update(document.name for document in reader.referred.values())
    return outcome
