"""Runs the cases in rules/pages/.

`python -m tests.linting.cases [RULE ...]` writes what comes of them into the pages, for review.
"""

import contextlib
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import msgspec
from click.testing import CliRunner

import schemalint
from schemalint.cli import main
from schemalint.commands.converted import ConvertingLinter
from schemalint.files.checking import lint_paths
from schemalint.linting.engine import Linter
from schemalint.python.objects import read_objects
from schemalint.targets import get_targets
from schemalint.targets.pages import rule_pages
from tests.support import ROOT, STRING, closed

LONGEST_RECORDED = 1200


def expand(value):
    """Spells out the shorthand for large inputs."""
    if type(value) is str and (nested := re.fullmatch(r"<(\d+) nested (objects|arrays)>", value)):
        inner = expand(f"<{int(nested[1]) - 1} nested {nested[2]}>") if int(nested[1]) else None
        if inner is None:
            return STRING
        return closed(a=inner) if nested[2] == "objects" else {"type": "array", "items": inner}
    if type(value) is str:
        return re.sub(r"<(\d+) \u00d7 (.)>", lambda found: found[2] * int(found[1]), value)
    if type(value) is list and value and type(value[-1]) is dict and "…" in value[-1]:
        text, count = json.dumps(expand(value[-2])), value[-1]["…"]
        return expand(value[:-2]) + [json.loads(text.replace("#", str(n))) for n in range(count)]
    if type(value) is dict and "…" in value:
        return {f"p{n}": value["p#"] for n in range(value["…"])}
    if type(value) is dict:
        return {expand(key): expand(item) for key, item in value.items()}
    return [expand(item) for item in value] if type(value) is list else value


def texts_of(case):
    """The text of each of the case's files."""
    if case.input is not None:
        lines = case.input.splitlines()
    else:
        schema = closed(a=json.loads(case.property))
        schema |= {"$defs": json.loads(case.definitions)} if case.definitions else {}
        lines = [json.dumps(schema, ensure_ascii=False)]
    return [json.dumps(expand(json.loads(t))) if re.search(r"…|<\d", t) else t for t in lines]


class Trial:
    """A case's files, in the current folder."""

    def __init__(self, rule, case, target=None):
        self.rule, self.case = rule, case
        self.target = target or case.target or rule_pages()[rule].target
        self.texts = texts_of(case)
        self.paths = [Path(f"{number}.json") for number in range(1, len(self.texts) + 1)]
        self.write()
        self.findings = self.lint()
        self.own = [finding for finding in self.findings if finding.rule == rule]

    def write(self):
        for path, text in zip(self.paths, self.texts, strict=True):
            path.write_text(text, encoding="utf-8")

    def lint(self):
        kind = ConvertingLinter if rule_pages()[self.rule].needs_conversion else Linter
        linter = kind(get_targets(self.target), None, self.case.model, self.case.prefix or "")
        return lint_paths(self.paths, linter)

    def fix(self):
        """The first file after `--fix` for this rule, if that changes it, and its findings."""
        model = ["--model", self.case.model] if self.case.model else []
        options = ["--fix", "--select", self.rule, "-t", self.target, *model]
        CliRunner().invoke(main, ["check", "1.json", *options], catch_exceptions=False)
        text, findings = self.paths[0].read_text(encoding="utf-8"), self.lint()
        self.write()
        return (text if text != self.texts[0] else None), findings

    def convert(self):
        """What is sent, and its findings."""
        options = {"model": self.case.model}
        toolset = schemalint.Toolset(self.paths[0], self.target.split(","), **options)
        is_schema = "name" not in self.texts[0]
        sent = read_objects(toolset.tools).tools[0].schema if is_schema else toolset.tools
        ordinary = [target.variant("ordinary") for target in get_targets(self.target)]
        names = [target.path or target.name for target in ordinary]  # a strict tool says so itself
        return json.dumps(sent, ensure_ascii=False), schemalint.lint(
            toolset.tools, names, **options
        )

    def outcome(self):
        """The case, with what comes of it now."""
        converted = self.convert()[0] if any(f.convertible for f in self.own) else ""
        return msgspec.structs.replace(
            self.case,
            reports="".join(map(described, self.own)) or None,
            fixed=self.fix()[0] if any(f.fixable for f in self.own) else None,
            converted=converted if 0 < len(converted) <= LONGEST_RECORDED else None,
        )


def described(finding):
    fields = {"pointer": finding.pointer, "keyword": finding.keyword, "value": finding.value}
    fields |= {"names": finding.names[:5] or None, "fixable": finding.fixable or None}
    details = [f"{key} {json.dumps(value)}" for key, value in fields.items() if value is not None]
    place = f"{finding.file}#{finding.path}".removeprefix("1.json")
    heading = ", ".join([f"{finding.severity} at {place}", *details])
    help = finding.help.replace(f"{Path.cwd()}{os.sep}", "")
    return f"{heading}\n  {finding.message}\n  help: {help}\n"


def as_toml(page):
    def field(key, text):
        if key in ("what", "why", "fix", "target", "note", "model", "prefix"):
            return f"{key} = {json.dumps(text, ensure_ascii=False)}\n"
        if "\n" in text:
            return f"{key} = '''\n{text}'''\n"
        return f"{key} = '''{text}'''\n" if "'" in text else f"{key} = '{text}'\n"

    table = msgspec.to_builtins(page)
    text = "".join(field(key, value) for key, value in table.items() if type(value) is str)
    if page.needs_conversion:
        text += "needs-conversion = true\n"
    for kind in ("fails", "passes"):
        for case in table[kind]:
            text += f"\n[[{kind}]]\n" + "".join(field(*entry) for entry in case.items())
    return text


def record(rule):
    page, fails = rule_pages()[rule], []
    for case in page.fails:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            fails.append(Trial(rule, case).outcome())
    text = as_toml(msgspec.structs.replace(page, fails=fails))
    (ROOT / "rules/pages" / f"{rule}.toml").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or rule_pages():
        record(name)
