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
@click.option("--statistics", is_flag=True, help="Only give failure rates by tool and cause.")
@format_option("text", "json")
@config_option
def validate(
    tools: str,
    calls: str,
    targets: list[str],
    tool: str | None,
    statistics: bool,
    form: str,
    config: str | None,
) -> None:
    """Check a model's CALLS against TOOLS.

    CALLS is a saved reply, a JSON Lines log, or arguments for --tool; - is standard input.
    """
    from schemalint.commands.calls import check_calls
    from schemalint.commands.inputs import Scope
    from schemalint.report import call_rates
    from schemalint.report import calls as each_call

    scope = Scope([tools], config=config)
    checked = check_calls(scope.request(), calls, ",".join(targets) or None, tool, scope.model)
    report, tally = call_rates if statistics else each_call, each_call.Tally()
    render = report.render_json if form == "json" else report.render_text
    write(render(progress(checked, "calls"), tally))
    raise SystemExit(tally.exit_status())
