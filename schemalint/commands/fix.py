"""`check --fix` and `--diff`."""

import codecs
import difflib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from schemalint import jsondata
from schemalint.commands.check import Outcome, linter_for
from schemalint.commands.filters import apply_config
from schemalint.commands.inputs import Input
from schemalint.downgrade.fixes import fixed
from schemalint.errors import InputError, UsageError
from schemalint.linting.findings import Finding
from schemalint.project.config import Config
from schemalint.project.writing import write_atomically
from schemalint.sources.document import Document, decode, encoding_of
from schemalint.sources.files import Found, Reader, Source, is_bare, parse_text, read_bytes
from schemalint.sources.json_file import JsonDocument
from schemalint.sources.patch import Patcher
from schemalint.text import printable

_MOST_ROUNDS = 4
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Edit(NamedTuple):
    file: str
    before: str
    after: str
    refusal: str | None = None

    def diff(self, terminal: bool) -> Iterator[str]:
        sides = [text.split("\n") for text in (self.before, self.after)]
        lines = [
            [f"{line}\n" for line in side[:-1]] + list(filter(None, side[-1:])) for side in sides
        ]
        for line in difflib.unified_diff(
            lines[0], lines[1], printable(self.file), printable(self.file)
        ):
            ending = "\n" if line.endswith("\n") else "\n\\ No newline at end of file\n"
            body = line.removesuffix("\n")
            yield (printable(body.rstrip("\r").expandtabs(4)) if terminal else body) + ending


def fix_files(items: Iterable[Input], config: Config, write: bool) -> Iterator[Edit]:
    fixer = _Fixer(config)
    # Every file is read first, to learn which ones others refer to.
    for found in [item for item in items if isinstance(item, Found) and fixer.has_fixes(item)]:
        data = read_bytes(found.path, regular_only=True)
        before = decode(data, found.path)
        try:
            after = fixer.fixed_text(parse_text(before, found.path))
        except InputError as error:
            yield Edit(found.path, before, before, error.reason)
            continue
        if after != before:
            if write:
                write_atomically(found.path, _encoded_like(data, after))
            yield Edit(found.path, before, after)


def _encoded_like(data: bytes, text: str) -> bytes:
    encoding = encoding_of(data)
    if "\n" not in (old := data.decode(encoding)) and "\r" in old:
        text = text.replace("\n", "\r")
    return ("\ufeff" * data.startswith(_MARKS) + text).encode(encoding)


class _Fixer:
    def __init__(self, config: Config) -> None:
        self.config, self.reader, self.linter = config, Reader(config.root), linter_for(config)

    def has_fixes(self, found: Found) -> bool:
        if found.path == "-":
            raise UsageError("--fix and --diff need files, not standard input")
        with suppress(InputError):  # the check that follows reports it
            return bool(self._fixable(self.reader.read(found)))
        return False

    def _fixable(self, source: Source) -> dict[str, list[Finding]]:
        """The fixable findings, by the path of their schema."""
        by_schema = defaultdict(list)
        for request in source.requests:
            outcome = Outcome([finding for finding in self.linter.lint(request) if finding.fixable])
            apply_config(outcome, self.config, whole_project=False)
            for f in (finding for finding in outcome.findings if finding.severity != "note"):
                within = f.path.removesuffix(f"/{jsondata.escape(f.keyword or '')}")
                node = (
                    f.path
                    if f.rule in ("array-without-items", "root-without-properties")
                    else within
                )
                by_schema[request.prefix + node.removesuffix(f.pointer or "")].append(f)
        return by_schema

    def fixed_text(self, document: Document) -> str:
        if document.duplicates:
            raise InputError("it repeats a key, and one of the two would be lost")
        shared = self.reader.was_referred(document.name)
        for _ in range(_MOST_ROUNDS):
            source = self.reader.interpret(document)
            box = [jsondata.copy(document.value)]
            for path, findings in (
                () if shared and is_bare(source) else self._fixable(source).items()
            ):
                *outer, last = ["0", *jsondata.to_steps(path)]
                holder = jsondata.lookup(box, outer)
                key = int(last) if type(holder) is list else last
                if type(holder[key]) is dict:
                    holder[key] = fixed(holder[key], findings, keep_definitions=shared)
            if jsondata.same(box[0], document.value):
                break
            document = _edited(document, box[0])
        return document.text


def _edited(document: Document, value: object) -> Document:
    """The document, changed to read as `value`. Raises unless it reads exactly so."""
    with suppress(InputError):
        if isinstance(document, JsonDocument):
            edited = parse_text(Patcher(document).patched(value), document.name)
            whole = True
        else:
            from schemalint.sources.yaml_file import YamlDocument
            from schemalint.sources.yaml_patch import YamlPatcher, comments_of

            patcher = YamlPatcher(YamlDocument(document.text, document.name))
            edited = yaml = YamlDocument(patcher.patched(value), document.name)
            whole = len(comments_of(yaml)) == len(patcher.comments)
        if whole and not edited.duplicates and jsondata.same(edited.value, value):
            return edited
    raise InputError("its aliases or layout do not allow an exact edit")
