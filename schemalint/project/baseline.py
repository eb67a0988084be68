"""The findings that a team has accepted for now, so that only new ones fail."""

import os
import re
from collections.abc import Callable, Container
from functools import cache
from itertools import chain

import msgspec
from msgspec.structs import replace

from schemalint.errors import InputError
from schemalint.files.disk import portable, read_text
from schemalint.linting.findings import Finding
from schemalint.mcp.names import former_name, without_version
from schemalint.secrets import MASK, redact

VERSION = 1


class KnownFinding(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """An entry of the baseline. With no line or message, it survives reformatting and upgrades."""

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

    def redacted(self) -> "KnownFinding":
        """Without secrets, since a server may put an API key in a tool's or property's name."""
        tool, pointer, keyword = map(redact, (self.tool, self.pointer, self.keyword))
        names = tuple(sorted(map(redact, self.names)))
        return replace(self, tool=tool, pointer=pointer, keyword=keyword, names=names)

    def covers(self, other: "KnownFinding") -> bool:
        return (
            self.severity in ("error", other.severity)
            and set(self.targets) >= set(other.targets)
            and set(self.names) >= set(other.names)
        )


def _is_label(stored: str) -> bool:
    """The format writes a server or standard input in angle brackets, as in "<mcp github>"."""
    return stored.startswith("<") and stored.endswith(">")


def _former_forms(entry: KnownFinding, modules: list[str]) -> list[KnownFinding]:
    """The entries that release 0.1 would have written for the same finding.

    `modules` are the Python files that were checked.
    """
    if entry.file.endswith(".py"):  # 0.1 recorded the tool's file, not the field's
        return [replace(entry, file=module) for module in modules]
    if (file := former_name(entry.file)) != entry.file:
        targets = tuple(target for target in entry.targets if target != "mcp")
        return [replace(entry, file=file, targets=targets or entry.targets)]
    return []


def _fits(stored: str, text: str) -> bool:
    return bool(re.fullmatch(".+".join(map(re.escape, stored.split(MASK))), text))


def _masked_forms(entry: KnownFinding, masked: list[KnownFinding]) -> list[KnownFinding]:
    """How a run that knew other secrets recorded it, as with `API_KEY=development`."""
    return [
        replace(stored, severity=entry.severity, targets=entry.targets)
        for stored in masked
        if all(map(_fits, stored.place, entry.place))
        and all(any(_fits(known, name) for known in stored.names) for name in entry.names)
    ]


class Sight(msgspec.Struct):
    """What a run checked. Only entries within it can be found stale, or be replaced."""

    files: list[str]
    looked_for: Callable[[KnownFinding], bool]


class _Version(msgspec.Struct):
    version: int


class _File(_Version):
    findings: list[KnownFinding]


class Baseline:
    def __init__(self, path: str, must_exist: bool, labels: Container[str] = ()) -> None:
        """`labels` are the names of this run's inputs that are not paths, such as servers."""
        self.path, self.folder = path, os.path.dirname(path) or "."
        self.entries = self._read() if must_exist or os.path.exists(path) else []
        self.stale: dict[KnownFinding, None] = {}  # the entries that match no finding
        self._relative = cache(lambda name: name if name in labels else portable(name, self.folder))

    def _read(self) -> list[KnownFinding]:
        text = read_text(self.path)
        try:
            if (version := msgspec.json.decode(text, type=_Version).version) != VERSION:
                reason = f"baseline format {version} is not known here; upgrade schemalint"
                raise InputError(reason, file=self.path)
            entries = [e.redacted() for e in msgspec.json.decode(text, type=_File).findings]
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"not a baseline: {error}", file=self.path) from None
        return [
            replace(e, file=without_version(e.file)) if _is_label(e.file) else e for e in entries
        ]

    def _entry(self, f: Finding) -> KnownFinding:
        return KnownFinding(
            self._relative(f.file or "."),
            f.tool or "",
            f.rule,
            f.severity,
            tuple(sorted(f.targets)),
            f.pointer or "",
            f.keyword or "",
            f.names,
        ).redacted()

    def _out_of_sight(self, sight: Sight) -> list[KnownFinding]:
        checked = set(map(self._relative, sight.files))
        checked |= set(map(former_name, checked))

        @cache
        def elsewhere(file: str) -> bool:
            exists = _is_label(file) or os.path.exists(os.path.join(self.folder, file))
            return exists and file not in checked

        return [e for e in self.entries if elsewhere(e.file) or not sight.looked_for(e)]

    def update(self, findings: list[Finding], sight: Sight) -> None:
        kept = self._out_of_sight(sight)
        wider = {entry.place: entry for entry in kept}
        found = [self._entry(finding) for finding in findings if finding.severity != "note"]
        fresh = [e for e in found if not (e.place in wider and wider[e.place].covers(e))]
        self.entries = sorted(kept + fresh)

    def save(self) -> None:
        from schemalint.files.writing import write_atomically

        lines = b",\n".join(b"    " + msgspec.json.encode(entry) for entry in self.entries)
        write_atomically(
            self.path, b'{\n  "version": %d,\n  "findings": [\n%s\n  ]\n}\n' % (VERSION, lines)
        )

    def new_among(self, findings: list[Finding], sight: Sight) -> list[Finding]:
        """The findings that are not recorded. Also notes which entries are stale."""
        unused: dict[tuple[str, ...], list[KnownFinding]] = {}
        for entry in self.entries:
            unused.setdefault(entry.place, []).append(entry)
        touched = set[tuple[str, ...]]()

        def is_new(finding: Finding, forms: list[KnownFinding]) -> bool:
            touched.update(form.place for form in forms)
            fitting = [e for ours in forms for e in unused.get(ours.place, ()) if e.covers(ours)]
            if not fitting or finding.severity == "note":
                return True
            entry = forms[0] if forms[0] in fitting else fitting[0]
            unused[entry.place].remove(entry)
            return False

        modules = [self._relative(file) for file in sight.files if file.endswith(".py")]
        findings = [f for f in findings if is_new(f, [self._entry(f)])]
        findings = [f for f in findings if is_new(f, _former_forms(self._entry(f), modules))]
        if masked := [e for e in chain(*unused.values()) if MASK in "".join(e.place + e.names)]:
            findings = [f for f in findings if is_new(f, _masked_forms(self._entry(f), masked))]
        self._note_stale(touched, sight)
        return findings

    def _note_stale(self, touched: set[tuple[str, ...]], sight: Sight) -> None:
        unseen = set(self._out_of_sight(sight))
        self.stale |= {e: None for e in self.entries if e.place not in touched and e not in unseen}
