"""`schemalint check`."""

import sys
from typing import Any

import click

from schemalint.cli.options import (
    PATH,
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
@format_option("text", "concise", "json", "markdown", "sarif", "github", "junit")
@click.option("--statistics", is_flag=True, help="Show only how often each kind was found.")
@click.option("--notes", is_flag=True, help="Show notes too.")
@click.option("--show-skipped", is_flag=True, help="Name what was not checked, and say why.")
@click.option("--fail-on", type=click.Choice(["error", "warning"]), help="[default: error]")
@rules_option("--select", "Report only this RULE, RULE:KEYWORD or RULE@TARGET.")
@rules_option("--ignore", "Leave out this RULE, RULE:KEYWORD or RULE@TARGET.")
@click.option("--one-request", is_flag=True, help="Take all the files as one request.")
@click.option("--converted", is_flag=True, help="Report only what conversion cannot clear.")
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
    from schemalint.commands.check import CheckTask, check
    from schemalint.commands.inputs import Scope

    terminal = sys.stdout.isatty()
    style = report.Style(form, statistics, notes, show_skipped, diff, wants_colour(), terminal)
    task = CheckTask(fix, diff, update_baseline, excerpts=style.needs_excerpts)
    outcome = check(Scope(**scope), task, progress)
    complain(*report.complaints(outcome))
    write(report.render(outcome, style))
    remark(*report.remarks(outcome, style))
    raise SystemExit(outcome.exit_status())
