"""One run of `schemalint explain` on a provider's error."""

import re

import msgspec

from schemalint.commands import probe
from schemalint.commands.explain import claims, senders
from schemalint.commands.explain.causes import Cause, causes_of, wordings_of
from schemalint.commands.explain.culprits import Clues
from schemalint.commands.explain.cures import Cure, OwnTarget, cures_for, how_to_send_fewer
from schemalint.commands.explain.error_locations import plain, tool_names
from schemalint.commands.explain.inputs import Inputs
from schemalint.commands.explain.search import Contradiction, CulpritSearch, SearchResult, Targets
from schemalint.commands.inputs import NO_TOOLS, Scope
from schemalint.errors import InputError, UsageError
from schemalint.files.disk import read_text
from schemalint.files.excerpts import Excerpts
from schemalint.linting.findings import Finding
from schemalint.linting.rules.requests import TOO_MANY_TOOLS
from schemalint.project.selectors import check_rule
from schemalint.targets import Target, get_targets, target_names

_LONGEST_ERROR = 100_000  # characters


class Explanation(msgspec.Struct):
    causes: list[Cause] = []
    sender: Targets = ()  # the provider, where anything but the wording shows it
    is_unrelated: bool = False  # it reads like an error about a key or a rate limit
    names: list[str] = []  # of the tools that the error points at
    indexes: list[int] = []
    rule: str | None = None  # if the user asked about one, and not about an error
    tools: int | None = None  # how many were searched, if any were named
    findings: list[Finding] = []
    is_certain: bool = True  # False if the findings are only what `check` finds
    points_elsewhere: bool = False  # the wording fits the findings, but the place does not
    off_index: bool = False  # the first finding is not in the tool whose index the error gives
    contradiction: Contradiction | None = None
    cures: list[Cure] = []
    fewer_tools: str | None = None  # how to send fewer, if servers list too many
    excerpts: Excerpts = {}
    unreadable: list[InputError] = []

    def exit_status(self) -> int:
        if self.unreadable:
            return 2
        found = self.causes if self.tools is None else self.findings
        return int(not self.rule and (self.is_unrelated or not found))


def explain(subject: str, scope: Scope) -> Explanation:
    """`subject` is the name of a rule, an error, or - for one on standard input."""
    if re.fullmatch(r"[a-z]+(-[a-z]*)*", subject):
        return _explain_rule(subject, scope)
    error, inputs = plain(_error_text(subject, scope)), Inputs(scope)
    chosen = get_targets(scope.configs.current.targets)
    sender = _sender(error, scope, inputs, chosen)
    known = dict.fromkeys([*get_targets(target_names()), *chosen])
    causes = causes_of(
        error, wordings_of(known) + senders.other_wordings(), senders.with_variants(sender)
    )
    clues = Clues(error, causes, [tool.name for tool in inputs.tools if type(tool.name) is str])
    is_unrelated = not causes and senders.is_about_something_else(error)
    explanation = Explanation(causes, sender, is_unrelated, clues.names, clues.indexes)
    explanation.unreadable = inputs.unreadable
    if scope.names_inputs:
        if not (inputs.sources or inputs.unreadable):
            raise InputError(NO_TOOLS)
        explanation.tools = len(inputs.tools)
        answer = CulpritSearch(error, clues, inputs, sender, chosen).answer()
        if is_unrelated:  # mention only what is sure to fail next
            answer = SearchResult(
                [c for c in answer.culprits if c.finding.severity == "error"], False
            )
        if answer.culprits:
            _add_answer(explanation, answer, inputs, chosen, scope.configs.current.model)
    return explanation


def _sender(error: str, scope: Scope, inputs: Inputs, chosen: Targets) -> Targets:
    """The provider's targets: from `-t`, or the text around the error, or a saved request."""
    if scope.flags.get("targets") and any(map(senders.is_provider, chosen)):
        return chosen
    for name in tool_names(error)[:10]:  # a server may be named after a provider
        error = error.replace(name, "")
    requests = (request for source in inputs.sources for request in source.requests)
    shown = senders.sender_in(error) or senders.receiver_of(requests)
    return _narrowed(shown, inputs, chosen)


def _narrowed(shown: Targets, inputs: Inputs, chosen: Targets) -> Targets:
    """Narrows the provider's targets to those that the user has.

    A target file that extends one of them replaces it. Failing that, a client's config says which
    it uses, such as one of Gemini's two.
    """
    own = tuple(target for target in chosen if target.path and target.parent in shown)
    used = {name for source in inputs.sources if source.client for name in source.client.targets}
    return own or tuple(target for target in shown if target.name in used) or shown


def _add_answer(
    explanation: Explanation,
    answer: SearchResult,
    inputs: Inputs,
    chosen: Targets,
    model: str | None,
) -> None:
    findings = [culprit.finding for culprit in answer.culprits]
    first, indexes = answer.culprits[0], explanation.indexes
    explanation.findings = inputs.in_source.located(findings, inputs.excerpts)
    explanation.excerpts, explanation.is_certain = inputs.excerpts, answer.is_certain
    explanation.off_index = bool(indexes) and first.position not in indexes
    explanation.contradiction = answer.contradiction
    explanation.points_elsewhere = answer.points_elsewhere
    files = {target.name: OwnTarget(target.path, target) for target in chosen if target.path}
    if answer.contradiction and not answer.contradiction.claim.models:
        provider, claim = answer.contradiction
        claimed = claims.as_target([claim], provider)
        files[provider.name] = OwnTarget(target_file_for(provider), claimed)
    explanation.cures = cures_for(explanation.findings, inputs, files, model)
    if first.finding.rule == TOO_MANY_TOOLS.name and first.finding.file in inputs.servers:
        explanation.fewer_tools = how_to_send_fewer(inputs.servers[first.finding.file])


def target_file_for(provider: Target) -> str:
    """Where a fact about it belongs."""
    return provider.path or f"my-{provider.name}.toml"


def _explain_rule(name: str, scope: Scope) -> Explanation:
    if name != probe.RULE:
        check_rule(name)
        if scope.names_inputs:
            raise UsageError(f"to find a rule in tools, use: schemalint check --select {name}")
    return Explanation(rule=name)


def _error_text(subject: str, scope: Scope) -> str:
    if subject == "-" and "-" in scope.paths:
        raise UsageError("standard input can be the error or the tools, but not both")
    text = read_text("-") if subject == "-" else subject
    if len(text) > _LONGEST_ERROR:
        raise UsageError(f"the error is longer than {_LONGEST_ERROR:,} characters; give its start")
    return text
