"""The commands. Each hands its options to `commands/`, and the result to `report/`."""

import sys
from typing import Any

import click

from schemalint.cli.options import (
    PATH,
    api_option,
    complete_rule,
    config_option,
    format_option,
    model_option,
    paths_argument,
    rules_option,
    targets_option,
)
from schemalint.cli.output import complain, progress, remark, wants_colour, write
from schemalint.cli.servers import server_options


@click.command()
@paths_argument
@targets_option("What to check for.")
@model_option
@format_option("text", "concise", "json", "sarif", "github", "junit")
@click.option("--statistics", is_flag=True, help="Show only how often each kind was found.")
@click.option("--notes", is_flag=True, help="Show notes too.")
@click.option("--show-skipped", is_flag=True, help="Name what was not checked, and say why.")
@click.option("--fail-on", type=click.Choice(["error", "warning"]), help="[default: error]")
@rules_option("--select", "Report only this RULE, RULE:KEYWORD or RULE@TARGET.")
@rules_option("--ignore", "Leave out this RULE, RULE:KEYWORD or RULE@TARGET.")
@click.option("--one-request", is_flag=True, help="Take all the files as one request.")
@click.option("--fix", is_flag=True, help="Apply the edits that keep a schema's meaning.")
@click.option("--diff", is_flag=True, help="Show those edits, and write nothing.")
@click.option(
    "--baseline",
    metavar="FILE",
    type=PATH,
    help="[default: schemalint-baseline.json, if it exists]",
)
@click.option("--update-baseline", is_flag=True, help="Record today's findings as known.")
@config_option
@server_options
def check(
    form: str,
    statistics: bool,
    notes: bool,
    show_skipped: bool,
    fix: bool,
    diff: bool,
    update_baseline: bool,
    **scope: Any,
) -> None:
    """Report what each target will refuse or handle poorly.

    PATHS are files, folders, - for standard input, or tools in Python as module:NAME.
    """
    from schemalint import report
    from schemalint.commands.check import Task, check
    from schemalint.commands.inputs import Scope

    terminal = sys.stdout.isatty()
    style = report.Style(form, statistics, notes, show_skipped, diff, wants_colour(), terminal)
    task = Task(fix, diff, update_baseline, excerpts=style.needs_excerpts)
    outcome = check(Scope(**scope), task, progress)
    complain(*report.complaints(outcome))
    write(report.render(outcome, style))
    remark(*report.remarks(outcome, style))
    raise SystemExit(outcome.exit_status())


@click.command()
@paths_argument
@targets_option("What the output has to suit.", required=True)
@api_option
@model_option
@click.option("--inline-refs", is_flag=True, help="Inline references wherever possible.")
@click.option("--lossless", is_flag=True, help="Fail if the provider would enforce less.")
@click.option("--null-is-omitted", is_flag=True, help="Treat null as a property left out.")
@click.option(
    "-o", "--output", metavar="FILE", type=PATH, help="Write here instead of to standard output."
)
@config_option
@server_options
def convert(
    paths: tuple[str, ...],
    targets: tuple[str, ...],
    model: str | None,
    config: str | None,
    servers: Any,
    **task: Any,
) -> None:
    """Print the tools as the targets take them, and the changes on standard error."""
    from schemalint.commands.convert import Task, convert
    from schemalint.commands.inputs import Scope
    from schemalint.report.conversion import render_changes

    scope = Scope(paths, servers, config, targets=targets, model=model)
    conversion = convert(scope, Task(**task), progress)
    write([conversion.to_print])
    click.echo("".join(render_changes(conversion.changes)), err=True, nl=False)
    remark(*conversion.remarks)


@click.command()
@click.argument("tools", type=PATH)
@click.argument("calls", type=PATH)
@targets_option("What the tools were converted for.")
@click.option("--tool", metavar="NAME", help="CALLS holds only this tool's arguments.")
@format_option("text", "json")
@config_option
def validate(
    tools: str, calls: str, targets: list[str], tool: str | None, form: str, config: str | None
) -> None:
    """Check a model's CALLS against TOOLS.

    CALLS is a saved reply, a JSON Lines log, or arguments for --tool; - is standard input.
    """
    from schemalint.commands.calls import check_calls
    from schemalint.commands.inputs import Scope
    from schemalint.report.calls import Tally, render_json, render_text

    scope = Scope([tools], config=config)
    checked = check_calls(scope.request(), calls, ",".join(targets) or None, tool, scope.model)
    tally = Tally()
    write((render_json if form == "json" else render_text)(progress(checked, "calls"), tally))
    raise SystemExit(tally.exit_status())


@click.command()
@paths_argument
@targets_option("The columns.")
@model_option
@format_option("text", "markdown", "json")
@config_option
@server_options
def compat(form: str, **scope: Any) -> None:
    """Show how each tool, and the request as a whole, fares on each target."""
    from schemalint.commands.compat import compare
    from schemalint.commands.inputs import Scope
    from schemalint.report.compat import RENDERERS

    table = compare(Scope(**scope), progress)
    write(RENDERERS[form](table))
    remark(*table.remarks)


@click.command()
@click.argument("subject", metavar="RULE|ERROR", shell_complete=complete_rule)
@paths_argument
@targets_option("Who refused, if the wording does not show it.")
@model_option
@format_option("text", "json")
@config_option
@server_options
def explain(subject: str, form: str, **scope: Any) -> None:
    """Explain a RULE, or find the cause of a provider's ERROR.

    Put the error in quotes, or give - to read it from standard input. With PATHS or servers, this
    finds the place in the tools.
    """
    from schemalint.commands.explain.run import explain
    from schemalint.commands.inputs import Scope
    from schemalint.report.explanation import render

    explanation = explain(subject, Scope(**scope))
    complain(*map(str, explanation.unreadable))
    write(render(explanation, form, wants_colour()))
    raise SystemExit(explanation.exit_status())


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
