"""The commands."""

import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from schemalint.cli.output import complain, progress, remark, wants_colour, write

if TYPE_CHECKING:
    from schemalint.commands.check import Outcome
    from schemalint.commands.inputs import Input, Server
    from schemalint.project.config import Config

Command = Callable[..., None]
_TARGET_HELP = "A name from `schemalint targets`, or your own target file."
_model = click.option("--model", metavar="MODEL", help="The model, where its rules differ.")
_api = click.option("--api", metavar="API", help="The wire format, if not the target's default.")
_targets = click.option(
    "-t", "--target", "targets", metavar="TARGET", multiple=True, help=_TARGET_HELP
)


def _format(*formats: str) -> Callable[[Command], Command]:
    return click.option(
        "--format", "form", type=click.Choice(formats), default=formats[0], show_default=True
    )


def _sources(command: Command) -> Command:
    timeout = click.option(
        "--mcp-timeout",
        metavar="SECONDS",
        type=click.FloatRange(0, min_open=True),
        default=30.0,
        help="How long to wait for a server.  [default: 30]",
    )
    url = click.option("--mcp-url", metavar="URL", multiple=True, help="Read this MCP server.")
    stdio = click.option("--mcp", metavar="COMMAND", multiple=True, help="Start and read this one.")
    return click.argument("paths", nargs=-1)(url(stdio(timeout(command))))


def _project(flags: dict[str, Any]) -> "tuple[Config, list[Server]]":
    """The config with the flags applied, and the servers that they name."""
    from schemalint.commands.inputs import Server
    from schemalint.project.config import load_config

    timeout = flags.pop("mcp_timeout", 0)
    servers = [Server(command, None, timeout) for command in flags.pop("mcp", ())]
    servers += [Server(None, url, timeout) for url in flags.pop("mcp_url", ())]
    config = load_config()
    if servers:
        config.paths = []
    return config.override(**flags), servers


@click.command()
@_sources
@_targets
@_format("text", "json", "sarif", "github", "junit")
@_model
@click.option("--fail-on", type=click.Choice(["error", "warning"]), help="[default: error]")
@click.option("--ignore", metavar="RULE", multiple=True, help="Leave out this rule.")
@click.option("--notes", is_flag=True, help="Show notes too.")
@click.option("--one-request", is_flag=True, help="Take all the files as one request.")
@click.option("--fix", is_flag=True, help="Apply the edits that keep a schema's meaning.")
@click.option("--diff", is_flag=True, help="Show those edits, and write nothing.")
@click.option(
    "--baseline", metavar="FILE", help="[default: schemalint-baseline.json, if it exists]"
)
@click.option("--update-baseline", is_flag=True, help="Record today's findings as known.")
def check(
    form: str, notes: bool, fix: bool, diff: bool, update_baseline: bool, **flags: Any
) -> None:
    """Report what each target will refuse or handle poorly.

    PATHS are files, folders, - for standard input, or tools in Python as module:NAME.
    """
    from schemalint.commands import inputs
    from schemalint.commands.check import check as run_check
    from schemalint.commands.filters import apply_baseline, apply_config

    whole_project = not any(flags[key] for key in ("paths", "targets", "ignore", "mcp", "mcp_url"))
    config, servers = _project(flags)
    items = inputs.gather(config, servers)
    if fix or diff:
        _fix(items, config, diff)
    outcome = run_check(items, config, form == "text", lambda items: progress(items, "files"))
    apply_config(outcome, config, whole_project)
    apply_baseline(outcome, config.baseline, bool(flags["baseline"]), update_baseline)
    for error in outcome.unreadable:
        complain(str(error))
    if not diff:
        write(_report(outcome, form, config.fail_on, notes))
    for text in outcome.remarks:
        remark(text)
    if not outcome.files and not outcome.unreadable:
        complain(
            "found no tools to check" + f" ({outcome.skipped} skipped)" * bool(outcome.skipped)
        )
    raise SystemExit(outcome.exit_status(config.fail_on))


def _fix(items: "list[Input]", config: "Config", diff: bool) -> None:
    from schemalint.commands.fix import fix_files

    for edit in fix_files(progress(items, "files"), config, write=not diff):
        if edit.refusal:
            remark(f"{edit.file}: not fixed, since {edit.refusal}")
        elif diff:
            write(edit.diff(sys.stdout.isatty()))
        else:
            remark(f"fixed {edit.file}")


def _report(outcome: "Outcome", form: str, fail_on: str, notes: bool) -> Iterable[str | bytes]:
    from importlib import import_module

    from schemalint.report import Style

    report = import_module(f"schemalint.report.{form}")
    chunks: Iterable[str | bytes] = report.render(outcome, Style(notes, wants_colour(), fail_on))
    return chunks


@click.command()
@_sources
@click.option("-t", "--target", metavar="TARGET", required=True, help=_TARGET_HELP)
@_api
@_model
@click.option("--inline-refs", is_flag=True, help="Inline references wherever possible.")
@click.option("--lossless", is_flag=True, help="Fail if the provider would enforce less.")
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
def convert(
    target: str,
    api: str | None,
    inline_refs: bool,
    lossless: bool,
    output: str | None,
    **flags: Any,
) -> None:
    """Print the tools as TARGET takes them, and the changes on standard error."""
    from schemalint.commands.inputs import read_together
    from schemalint.project.writing import write_atomically
    from schemalint.report import conversion
    from schemalint.targets import get_target
    from schemalint.toolset.catalogue import Catalogue
    from schemalint.toolset.options import Options

    config, servers = _project(flags)
    options = Options(get_target(target), api, config.model, inline_refs or None, lossless=lossless)
    request = read_together(config, servers, output)
    catalogue = Catalogue(request, options, lambda tools: progress(tools, "tools"))
    if output and output != "-":
        write_atomically(output, conversion.render_tools(catalogue))
    else:
        write([conversion.render_tools(catalogue)])
    click.echo("".join(conversion.render_changes(catalogue)), err=True, nl=False)


@click.command()
@click.argument("tools")
@click.argument("calls")
@click.option("-t", "--target", metavar="TARGET", help="What the tools were converted for.")
@click.option("--tool", metavar="NAME", help="CALLS holds only this tool's arguments.")
@_format("text", "json")
def validate(tools: str, calls: str, target: str | None, tool: str | None, form: str) -> None:
    """Check a model's CALLS against TOOLS.

    CALLS is a saved reply, a JSON Lines log, or arguments for --tool; - is standard input.
    """
    from schemalint.commands.calls import check_calls
    from schemalint.commands.inputs import read_together
    from schemalint.report.calls import Tally, render_json, render_text

    config, _ = _project({"paths": (tools,)})
    checked = check_calls(read_together(config, []), calls, target, tool, config.model)
    tally = Tally()
    write((render_json if form == "json" else render_text)(progress(checked, "calls"), tally))
    raise SystemExit(tally.exit_status())


@click.command()
@_sources
@_targets
@_model
@_format("text", "markdown", "json")
def compat(form: str, **flags: Any) -> None:
    """Show how each tool fares on each target."""
    from schemalint.commands.compat import compare
    from schemalint.commands.inputs import read_together
    from schemalint.report.compat import RENDERERS

    config, servers = _project(flags)
    tools = read_together(config, servers).tools
    write(RENDERERS[form](compare(progress(tools, "tools"), config)))


@click.command()
@click.argument("rule")
def explain(rule: str) -> None:
    """Explain a rule, with examples and evidence."""
    from schemalint.project.config import check_rules
    from schemalint.report import pages

    check_rules([rule])
    write(pages.explain(rule))


@click.command()
def rules() -> None:
    """List the rules."""
    from schemalint.report import pages

    write(pages.list_rules())


@click.command()
def targets() -> None:
    """List the targets, each with its default API."""
    from schemalint.report import pages

    write(pages.list_targets())


ALL = [check, convert, validate, compat, explain, rules, targets]
