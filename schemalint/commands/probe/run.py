"""One run of `schemalint probe`: everything that can fail is checked before anything is sent."""

import os
from collections.abc import Callable
from contextlib import closing

import msgspec
from msgspec.structs import replace

from schemalint.commands.check import Outcome
from schemalint.commands.inputs import Scope
from schemalint.commands.probe.connection import CouldNotTell, EndpointClient, read_key
from schemalint.commands.probe.learning import Learner
from schemalint.commands.probe.questions import Questions
from schemalint.commands.probe.refusals import RefusalSearch, converted
from schemalint.commands.probe.target_file import BLIND_SPOT, FIRST_LINE, common_base
from schemalint.errors import ConversionError, InputError, UsageError
from schemalint.files.placing import Placer
from schemalint.files.reading import Reader
from schemalint.files.writing import write_atomically
from schemalint.targets import Target, get_target, get_targets
from schemalint.text import counted
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.options import Options
from schemalint.wire.apis import get_api
from schemalint.wire.endpoints import DEFAULT_API
from schemalint.wire.platforms import platform_among
from schemalint.wire.tools import Request

_MOST_TO_LEARN = 500  # requests


class ProbeTask(msgspec.Struct, frozen=True):
    url: str
    model: str
    targets: tuple[str, ...]
    api: str | None
    platform: str | None
    key_env: str | None
    timeout: float
    max_requests: int | None


class Terminal(msgspec.Struct, frozen=True):
    agree: Callable[[list[str]], None]  # to the plan in these lines; raises if the user does not
    show_status: Callable[[str], None]


class ProbeResult(msgspec.Struct):
    outcome: Outcome = msgspec.field(default_factory=Outcome)
    summary: list[str] = []
    doubts: list[str] = []  # what the run could not tell

    def exit_status(self) -> int:
        return 1 if self.outcome.findings else 2 if self.doubts else 0


def probe_tools(scope: Scope, task: ProbeTask, terminal: Terminal) -> ProbeResult:
    targets, connection = _set_up(task, terminal)
    options = Options(targets or (get_target(get_api(connection.api).target),), connection.api)
    options, result = replace(options, model=task.model), ProbeResult()
    sources = scope.sources()
    homes = {
        id(tool): (source, request.prefix)
        for source in sources
        for request in source.requests
        for tool in request.tools
    }
    tools = [tool for source in sources for tool in source.tools]
    result.outcome.files = {source.name: len(source.tools) for source in sources}
    if not tools:
        raise InputError("found no tools")
    try:
        Catalogue(Request(tools), options)
    except ConversionError as error:
        raise UsageError(f"cannot convert for {options.target_names}: {error}") from None
    what = f"{counted(len(tools), 'tool')}, converted for {options.target_names},"
    _agree(what, task.max_requests or min(40 + 10 * len(tools), 400), connection, terminal)
    placer = Placer(Reader(), result.outcome.excerpts)
    with closing(connection):
        try:
            questions = Questions(connection, lambda tool: converted([tool], options))
            for tool, finding in RefusalSearch(questions, options).findings(tools):
                source, prefix = homes[id(tool)]
                finding = replace(finding, path=prefix + finding.path)
                result.outcome.findings += placer.place([finding], source)
        except CouldNotTell as error:
            result.doubts.append(str(error))
    result.summary = _summary(result, len(tools), connection.sent)
    return result


def _summary(result: ProbeResult, tools: int, requests: int) -> list[str]:
    refused = len({(finding.file, finding.tool) for finding in result.outcome.findings})
    sent, total = counted(requests, "request"), counted(tools, "tool")
    if refused:
        at_least = "at least " if result.doubts else ""
        return [f"The server refused {at_least}{refused:,} of {total} ({sent})."]
    return [] if result.doubts else [f"The server accepted {total} ({sent}).", BLIND_SPOT]


def learn(path: str, task: ProbeTask, terminal: Terminal) -> ProbeResult:
    targets, connection = _set_up(task, terminal)
    if len(targets) > 1 or (targets and targets[0].path):
        raise UsageError("--learn builds on one built-in target, or on none")
    _check_destination(path)
    _agree("small sample tools", task.max_requests or _MOST_TO_LEARN, connection, terminal)
    with closing(connection):
        try:
            learner = Learner(connection, targets[0] if targets else common_base(connection.api))
            learner.run()
        except CouldNotTell as error:
            return ProbeResult(doubts=[f"{error}. Nothing was written"])
    write_atomically(path, learner.record.as_toml().encode())
    answers = learner.record.answers
    refused = sum(answer.words is not None for answer in answers)
    tally = f"The server refused {refused} of {counted(len(answers), 'sample')}"
    summary = f"{tally} ({counted(connection.sent, 'request')}). Wrote {path}; use it with -t."
    return ProbeResult(summary=[summary, BLIND_SPOT], doubts=learner.doubts)


def _set_up(task: ProbeTask, terminal: Terminal) -> tuple[tuple[Target, ...], EndpointClient]:
    targets = get_targets(task.targets)
    api = get_api(task.api or (targets[0].api if targets else DEFAULT_API)).name
    key = read_key(task.key_env)
    platform = task.platform or platform_among([w for each in targets for w in each.known_as])
    return targets, EndpointClient(
        task.url, api, task.model, key, task.timeout, terminal.show_status, platform
    )


def _agree(what: str, requests: int, connection: EndpointClient, terminal: Terminal) -> None:
    plan = [
        f"This sends {what} to {connection.address}, for the model {connection.model}.",
        f"It takes at most {counted(requests, 'request')}, which the provider may charge for.",
    ]
    if connection.exposes_key:
        plan.append("The key would travel unencrypted, since the URL starts with http://.")
    terminal.agree(plan)
    connection.allow(requests)


def _check_destination(path: str) -> None:
    if not path.lower().endswith(".toml"):
        raise UsageError(f"the name of a target file ends in .toml, and {path} does not")
    if not os.access(os.path.dirname(os.path.realpath(path)), os.W_OK):
        raise UsageError(f"cannot write {path}: its folder is missing or read-only")
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            first_line = file.readline(200).strip() or file.read(200).strip()
    except FileNotFoundError:
        return
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    if first_line not in ("", FIRST_LINE):
        raise UsageError(f"{path} is not from an earlier probe; remove it, or choose another name")
