"""`check --converted`: lints tools as they are sent after conversion, and not as written."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.commands.output_schemas import restate_output_schemas
from schemalint.errors import ConversionError
from schemalint.files.reading import Source
from schemalint.linting.collector import Collector
from schemalint.linting.engine import Linter, is_request_wide
from schemalint.linting.findings import Finding, Severity, message_start, narrowed
from schemalint.linting.rule import Hit, Rule
from schemalint.linting.rules.conversion import NOT_CONVERTIBLE, STRICT_MODE_LOST
from schemalint.linting.target_choice import same_provider
from schemalint.linting.target_set import VerdictGroup
from schemalint.schema.walk import enclosing
from schemalint.targets import Target, get_targets
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.options import Options
from schemalint.toolset.toolset import Toolset, catalogue_in
from schemalint.wire.requests import implied_targets, read_request
from schemalint.wire.tools import Declaration, Request

_FEWER_TOOLS = "choose the tools for each request, as with the proxy's --include"
_CONVERT_ADVICE = ", or let `schemalint convert`"


class ConvertingLinter(Linter):
    """Converts a request's tools for each target in turn, and reports what is wrong after that."""

    def lint(self, request: Request) -> list[Finding]:
        findings = self._outside_the_tools(request)
        if request.tools:
            request = replace(request, tools=list(request.tools))
            restate_output_schemas(request.tools)
            targets = self.targets or get_targets(implied_targets(request.tools[0], request))
            findings += _merged([f for target in targets for f in self._for(target, request)])
        return findings

    def _outside_the_tools(self, request: Request) -> list[Finding]:
        """The findings about a request's history, settings and output schema."""
        if request.body is None and not request.outputs:
            return []
        paths = {tool.path for tool in request.tools}
        return [
            finding
            for finding in super().lint(request)
            if not (finding.convertible or is_request_wide(finding))
            and paths.isdisjoint(enclosing(finding.path))
        ]

    def _for(self, target: Target, request: Request) -> Iterator[Finding]:
        written_for = request.api or request.tools[0].api
        api = written_for if same_provider(target, written_for) else None
        options = Options((target,), api, self.model, on_error="skip")
        self._used[target.name] = None
        try:
            catalogue = Catalogue(request, options)
        except ConversionError as error:  # the tools clash, or are too many
            named = [tool for tool in request.tools if tool.name == error.tool]
            hit = Hit(f"tools that cannot be sent together: {error.reason}", _FEWER_TOOLS)
            yield _finding(
                NOT_CONVERTIBLE, "error", hit, (named or request.tools)[-1], None, options
            )
            for tool in request.tools if len(request.tools) > 1 else ():
                alone = replace(request, tools=[replace(tool, extras={})], built_ins=[])
                yield from self._for(target, alone)
            return
        converted = set(catalogue.positions)
        skipped = (tool for index, tool in enumerate(request.tools) if index not in converted)
        for tool, skip in zip(skipped, catalogue.skipped, strict=True):
            yield _not_convertible(tool, skip.message, skip.pointer, options)
        originals = [request.tools[index] for index in catalogue.positions]
        yield from self._in_converted(catalogue, originals, request)

    def _in_converted(
        self, catalogue: Catalogue, originals: list[Declaration], request: Request
    ) -> Iterator[Finding]:
        """`originals` has the tool that each of the catalogue's entries was made from."""
        for entry, tool in zip(catalogue.entries, originals, strict=True):
            for pointer, kind, message in entry.changes:
                if kind == "not-strict":
                    yield _strict_mode_lost(tool, message, pointer, catalogue.options)
        if not originals:
            return
        sent = read_request(jsondata.parse(catalogue.encoded))
        original_of = dict(zip(catalogue.by_sent_name, originals, strict=True))
        pairs = {t.path: (t, original_of[(t.group or {}).get("name"), t.name]) for t in sent.tools}
        for finding in self._lint_as_sent(sent, catalogue.options, request):
            around = (pairs[path] for path in enclosing(finding.path) if path in pairs)
            if pair := next(around, None):
                yield _moved(finding, *pair)
            else:
                yield replace(finding, path=request.path, file=originals[0].file)

    def _lint_as_sent(self, sent: Request, options: Options, request: Request) -> Iterator[Finding]:
        # A tool that is still strict says so itself, and is then held to the strict rules.
        targets = tuple(target.variant("ordinary") for target in options.targets)
        linter = Linter(targets, options.api, options.model or request.model, self.prefix)
        for finding in linter.lint(sent):
            # What a provider does not enforce is checked when the call is validated.
            checked = {each.target for each in finding.verdicts if each.effect == "ignored"}
            if left := set(finding.targets) - checked:
                self._used |= dict.fromkeys(sorted(left))
                help = finding.help.partition(_CONVERT_ADVICE)[0]
                yield replace(narrowed(finding, left), help=help, fixable=False, convertible=False)


class _ToolsetLinter(ConvertingLinter):
    """A toolset has been converted already, with options that the command line does not know."""

    def __init__(self, catalogue: Catalogue, chosen: Linter) -> None:
        self._catalogue, own = catalogue, catalogue.options.targets
        others = tuple(target for target in chosen.targets if target not in own)
        super().__init__(others, chosen.api, chosen.model, chosen.prefix)

    def lint(self, request: Request) -> list[Finding]:
        catalogue, options = self._catalogue, self._catalogue.options
        self._used |= dict.fromkeys(target.name for target in options.targets)
        findings = [
            _not_convertible(Declaration(skip.tool), skip.message, skip.pointer, options)
            for skip in catalogue.skipped
        ]
        findings += self._in_converted(catalogue, request.tools, request)
        return _merged(findings + super().lint(request)) if self.targets else findings


def toolset_source(value: Any, name: str) -> Source | None:
    """A toolset's original tools, with the linter for them. None for any other value."""
    if not isinstance(value, Toolset):
        return None
    catalogue = catalogue_in(value)
    tools = [
        replace(entry.definition.declaration(f"/{index}"), file=name)
        for index, entry in enumerate(catalogue.entries)
    ]
    return Source(name, "code", [Request(tools)], own_linter=partial(_ToolsetLinter, catalogue))


def _moved(finding: Finding, sent: Declaration, original: Declaration) -> Finding:
    """A finding in a converted tool, at the same place in the tool as it was written."""
    if sent.schema_path in enclosing(finding.path):
        path = original.schema_path + finding.path.removeprefix(sent.schema_path)
    else:
        path = original.path + finding.path.removeprefix(sent.path)
    return replace(finding, tool=original.name, path=path, file=original.file)


def _not_convertible(tool: Declaration, why: str, pointer: str | None, options: Options) -> Finding:
    hit = Hit(f"a tool that cannot be converted: {why}", "change the tool, or leave it out")
    return _finding(NOT_CONVERTIBLE, "error", hit, tool, pointer, options)


def _strict_mode_lost(
    tool: Declaration, why: str, pointer: str | None, options: Options
) -> Finding:
    help = "simplify the tool or send fewer, or rely on the validation of its calls"
    hit = Hit(f"a tool that is {why}", help)
    return _finding(STRICT_MODE_LOST, "warning", hit, tool, pointer, options)


def _finding(
    rule: Rule,
    severity: Severity,
    hit: Hit,
    tool: Declaration,
    pointer: str | None,
    options: Options,
) -> Finding:
    """The converter gives this verdict, and no provider, so the message names no target."""
    found, names = Collector(tool), tuple(target.name for target in options.targets)
    hit = replace(hit, path=tool.path) if pointer is None else hit
    found.add(rule, hit, (VerdictGroup(severity, (), names, "", converts=False),), pointer)
    return found.findings[0]


def _merged(findings: list[Finding]) -> list[Finding]:
    """One finding for all the targets that have the same problem in the same place."""
    merged: dict[object, Finding] = {}
    for new in findings:
        key = new.rule, new.severity, new.file, new.path, new.tool, new.subject
        if (old := merged.setdefault(key, new)) is not new:
            targets = tuple(dict.fromkeys(old.targets + new.targets))
            verdicts = tuple(dict.fromkeys(old.verdicts + new.verdicts))
            message = f"{message_start(verdicts) or 'found'} {old.subject}"
            merged[key] = replace(old, targets=targets, verdicts=verdicts, message=message)
    return list(merged.values())
