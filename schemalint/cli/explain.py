"""`schemalint explain`."""

from typing import Any

import click

from schemalint.cli.options import (
    complete_rule,
    config_option,
    format_option,
    model_option,
    paths_argument,
    targets_option,
)
from schemalint.cli.output import complain, remark, wants_colour, write
from schemalint.cli.servers import server_options


@click.command()
@click.argument("subject", metavar="RULE|ERROR", shell_complete=complete_rule)
@paths_argument
@targets_option("Who refused, if the wording does not show it.")
@model_option
@format_option("text", "json")
@config_option
@server_options
def explain(subject: str, form: str, **inputs: Any) -> None:
    """Explain a RULE, or find the cause of a provider's ERROR.

    Put the error in quotes, or give - to read it from standard input. With PATHS or servers, this
    finds the place in the tools.
    """
    from schemalint.commands.explain.run import explain
    from schemalint.commands.inputs import Scope
    from schemalint.report.explanation import render

    explanation = explain(subject, scope := Scope(**inputs))
    remark(*scope.remarks)
    complain(*map(str, explanation.unreadable))
    write(render(explanation, form, wants_colour()))
    raise SystemExit(explanation.exit_status())
