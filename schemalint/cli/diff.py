"""`schemalint diff`."""

from typing import Any

import click

from schemalint.cli.options import (
    config_option,
    format_option,
    model_option,
    paths_argument,
    targets_option,
)
from schemalint.cli.output import progress, remark, wants_colour, write
from schemalint.cli.servers import server_options


@click.command()
@paths_argument
@click.option("--base", metavar="REV", help="Compare PATHS with themselves at this Git revision.")
@click.option(
    "--accept",
    metavar="TOOL[:PROPERTY]",
    multiple=True,
    help="Let the breaks in this tool, or in one of its properties, pass. * matches any text.",
)
@targets_option("Also list the tools that these now refuse, or get without strict mode.")
@model_option
@format_option("text", "concise", "json", "markdown", "sarif", "github", "junit")
@config_option
@server_options
def diff(form: str, **options: Any) -> None:
    """Say whether a change to the tools breaks their callers.

    \b
    schemalint diff OLD NEW             two files, folders or module:NAME
    schemalint diff OLD                 with the project's tools, or those of --mcp
    schemalint diff --base REV [PATHS]  with the same files at a Git revision

    The exit status is 1 if a change is breaking or unproven.
    """
    from schemalint.commands.diff.run import diff
    from schemalint.report import Style, differences

    comparison = diff(progress=progress, **options)
    write(differences.render(comparison, Style(form, colour=wants_colour())))
    remark(*comparison.remarks)
    raise SystemExit(comparison.exit_status())
