"""`schemalint validate`."""

import click

from schemalint.cli.options import (
    PATH,
    config_option,
    format_option,
    targets_option,
)
from schemalint.cli.output import progress, write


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
