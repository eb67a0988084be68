"""The findings that a team has accepted for now, so that only new ones fail."""

import os
from functools import cache

import msgspec

from schemalint.commands.check import Outcome
from schemalint.errors import InputError
from schemalint.linting.findings import Finding
from schemalint.project.writing import write_atomically
from schemalint.sources.document import decode
from schemalint.sources.files import read_bytes
from schemalint.text import counted

VERSION = 1
_SHOWN_STALE = 10


class KnownFinding(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """It holds no line and no wording, so that it outlasts reformatting and new releases."""

    file: str
    tool: str
    rule: str
    severity: str
    targets: tuple[str, ...]
    pointer: str = ""
    keyword: str = ""
    names: tuple[str, ...] = ()

    @property
    def place(self) -> tuple[str, ...]:
        return self.file, self.tool, self.rule, self.pointer, self.keyword

    def covers(self, other: "KnownFinding") -> bool:
        return (
            self.severity in ("error", other.severity)
            and set(self.targets) >= set(other.targets)
            and set(self.names) >= set(other.names)
        )


class _Version(msgspec.Struct):
    version: int


class _File(_Version):
    findings: list[KnownFinding]


class Baseline:
    def __init__(self, path: str, must_exist: bool) -> None:
        self.path, self.folder = path, os.path.dirname(path) or "."
        self.entries = self._read() if must_exist or os.path.exists(path) else []
        self._relative = cache(self._relative_path)

    def _read(self) -> list[KnownFinding]:
        text = decode(read_bytes(self.path), self.path)
        try:
            if (version := msgspec.json.decode(text, type=_Version).version) != VERSION:
                reason = f"baseline format {version} is not known here; upgrade schemalint"
                raise InputError(reason, file=self.path)
            return msgspec.json.decode(text, type=_File).findings
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"not a baseline: {error}", file=self.path) from None

    def _relative_path(self, file: str) -> str:
        return (
            file
            if file.startswith("<")
            else os.path.relpath(file, self.folder).replace(os.sep, "/")
        )

    def _entry(self, f: Finding) -> KnownFinding:
        return KnownFinding(
            self._relative(f.file or "."),
            f.tool or "",
            f.rule,
            f.severity,
            tuple(sorted(f.targets)),
            f.pointer or "",
            f.keyword or "",
            tuple(sorted(f.names)),
        )

    def _out_of_sight(self, outcome: Outcome) -> list[KnownFinding]:
        """The entries that this run can say nothing about: for other files or other targets."""
        checked = {self._relative(file) for file in (*outcome.files, *outcome.covered)}

        @cache
        def elsewhere(file: str) -> bool:
            exists = file.startswith("<") or os.path.exists(os.path.join(self.folder, file))
            return exists and file not in checked

        return [
            entry
            for entry in self.entries
            if elsewhere(entry.file)
            or not set(outcome.chosen or entry.targets) >= set(entry.targets)
        ]

    def update(self, outcome: Outcome) -> None:
        if outcome.unreadable or not outcome.files:
            outcome.remarks.append("the baseline was not updated, since the run was not complete")
            return
        kept = self._out_of_sight(outcome)
        wider = {entry.place: entry for entry in kept}
        found = [self._entry(finding) for finding in outcome.findings if finding.severity != "note"]
        fresh = [e for e in found if not (e.place in wider and wider[e.place].covers(e))]
        self.entries = sorted(kept + fresh)
        lines = b",\n".join(b"    " + msgspec.json.encode(entry) for entry in self.entries)
        write_atomically(
            self.path, b'{\n  "version": %d,\n  "findings": [\n%s\n  ]\n}\n' % (VERSION, lines)
        )
        outcome.remarks.append(f"recorded {counted(len(self.entries), 'finding')} in {self.path}")

    def apply(self, outcome: Outcome) -> None:
        """Takes the recorded findings out of the outcome, and remarks on those that are gone."""
        unused: dict[tuple[str, ...], list[KnownFinding]] = {}
        for entry in self.entries:
            unused.setdefault(entry.place, []).append(entry)
        new, touched = [], set()
        for finding in outcome.findings:
            ours = self._entry(finding)
            touched.add(ours.place)
            candidates = unused.get(ours.place, [])
            fitting = [entry for entry in candidates if entry.covers(ours)]
            if fitting and finding.severity != "note":
                candidates.remove(ours if ours in fitting else fitting[0])
            else:
                new.append(finding)
        outcome.baselined, outcome.findings = len(outcome.findings) - len(new), new
        unseen = set(self._out_of_sight(outcome))
        stale = [e for e in self.entries if e.place not in touched and e not in unseen]
        for entry in stale[:_SHOWN_STALE]:
            where = ", ".join(filter(None, (entry.file, entry.tool, entry.pointer)))
            outcome.remarks.append(f"stale baseline entry: {entry.rule} ({where})")
        if stale:
            outcome.remarks.append(f"{len(stale):,} stale in the baseline; run --update-baseline")
