"""One run of `schemalint check`."""

import os
from collections.abc import Callable, Iterable
from functools import partial

import msgspec

from schemalint.commands import inputs
from schemalint.commands.inputs import Input
from schemalint.commands.workers import in_batches
from schemalint.errors import InputError
from schemalint.linting.engine import Linter
from schemalint.linting.findings import SEVERITIES, Finding
from schemalint.project.config import Config
from schemalint.sources import checking, files
from schemalint.sources.checking import Excerpts, SourceLinter
from schemalint.sources.files import Found, Reader, Source
from schemalint.targets import get_targets


class Outcome(msgspec.Struct):
    findings: list[Finding] = []
    unreadable: list[InputError] = []
    files: dict[str, int] = {}  # each one checked, and its tool count
    covered: set[str] = set()  # other files that findings could be in
    skipped: int = 0
    chosen: list[str] = []  # the targets named, and their variants
    targets: list[str] = []  # those that judged some tool
    excerpts: Excerpts = {}
    baselined: int = 0
    remarks: list[str] = []  # about the run, not about a tool

    def summary(self) -> dict[str, int]:
        severities = [finding.severity for finding in self.findings]
        counts = {f"{severity}s": severities.count(severity) for severity in SEVERITIES}
        return {"files": len(self.files), "tools": sum(self.files.values()), **counts}

    def exit_status(self, fail_on: str) -> int:
        if self.unreadable or not self.files:
            return 2
        return int(any(finding.severity in ("error", fail_on) for finding in self.findings))


class _Checked(msgspec.Struct):
    """What is kept of one source."""

    name: str
    findings: list[Finding]
    tools: int
    bare: bool
    sole_name: str | None
    source: Source | None  # only where it is needed again, since it is large


class _Batch(msgspec.Struct):
    checked: list[_Checked] = []
    unreadable: list[InputError] = []
    skipped: int = 0
    referred: set[str] = set()  # real paths
    covered: set[str] = set()
    targets: list[str] = []
    excerpts: Excerpts = {}


def linter_for(config: Config) -> Linter:
    return Linter(get_targets(config.targets), None, config.model, config.name_prefix)


def _check_batch(config: Config, excerpts: bool, items: Iterable[Input]) -> _Batch:
    batch, reader = _Batch(), Reader(config.root)
    checker = SourceLinter(linter_for(config), reader, batch.excerpts if excerpts else None)
    for item in items:
        try:
            if (source := inputs.read(item, reader)) is None:
                batch.skipped += 1
                continue
            findings = checker.check(source)
        except InputError as error:
            batch.unreadable.append(error)
            continue
        if source.places:
            batch.covered.update(file for file, _ in source.places.values())
        tools = sum([len(request.tools) for request in source.requests])
        bare, sole_name = files.is_bare(source), checking.sole_name(source)
        kept = source if config.one_request or source.name == files.STDIN else None
        batch.checked.append(_Checked(source.name, findings, tools, bare, sole_name, kept))
    batch.referred, batch.targets = set(reader.referred), checker.linter.targets_used()
    batch.covered.update(document.name for document in reader.referred.values())
    return batch


def check(
    items: list[Input],
    config: Config,
    excerpts: bool = False,
    progress: Callable[[list[Input]], Iterable[Input]] = iter,
) -> Outcome:
    """Checks each input, and goes on past those that cannot be read."""
    outcome, checked, referred = Outcome(), list[_Checked](), set[str]()
    checker = SourceLinter(linter_for(config), Reader(config.root), outcome.excerpts)
    divisible = not config.one_request and all(type(i) is Found and i.path != "-" for i in items)
    for batch in in_batches(partial(_check_batch, config, excerpts), items, divisible, progress):
        checked += batch.checked
        referred |= batch.referred
        outcome.unreadable += batch.unreadable
        outcome.skipped += batch.skipped
        outcome.covered |= batch.covered
        outcome.excerpts.update(batch.excerpts)
        outcome.targets = list(dict.fromkeys(outcome.targets + batch.targets))
    if referred:  # a bare schema that others refer to is a shared definition, not a tool
        checked = [c for c in checked if not (c.bare and os.path.realpath(c.name) in referred)]
    if not config.one_request:
        _add_shared_names(checked, checker)
    for each in checked:
        outcome.files[each.name] = outcome.files.get(each.name, 0) + each.tools
        outcome.findings += each.findings
    if config.one_request:
        outcome.findings = [f for f in outcome.findings if f.rule not in checking.REQUEST_WIDE]
        outcome.findings += checker.check_together([c.source for c in checked if c.source])
    if referred:
        outcome.findings = checking.distinct(outcome.findings)
    outcome.chosen = [name for target in checker.linter.targets for name in target.family()]
    return outcome


def _add_shared_names(checked: list[_Checked], checker: SourceLinter) -> None:
    named = {each.name: each for each in checked if each.sole_name}
    for file, other in checking.name_clashes(
        (name, each.sole_name) for name, each in named.items()
    ):
        source = named[file].source or checker.reader.read(Found(file, True))
        named[file].findings += checker.shared_name(source, other)
