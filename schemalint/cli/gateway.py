"""`schemalint gateway`."""

import click

from schemalint.cli.options import format_option, model_option, targets_option
from schemalint.cli.output import remark
from schemalint.errors import UsageError

_PACKAGES = {"httpx2": "2.18", "starlette": "0.47", "uvicorn": "0.35"}


@click.command()
@click.option(
    "--upstream", metavar="URL", required=True, help="The provider. Each path is added to this."
)
@targets_option("What the requests have to suit.", required=True)
@model_option
@click.option("--host", metavar="ADDRESS", default="127.0.0.1", show_default=True)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8787, show_default=True, help="0 for any."
)
@click.option("--observe", is_flag=True, help="Change nothing, and log what would be changed.")
@format_option("text", "json")
def gateway(
    upstream: str,
    targets: tuple[str, ...],
    model: str | None,
    host: str,
    port: int,
    observe: bool,
    form: str,
) -> None:
    """Stand between any client and a provider: convert requests, and restore replies.

    Point the client's base URL at it. The log goes to standard error, in the --format given.
    """
    from schemalint.versions import missing

    for package, oldest in _PACKAGES.items():
        if problem := missing(package, oldest):
            raise UsageError(f'the gateway {problem}, or install the "gateway" extra')

    from schemalint.gateway.exchange import RoundTrip
    from schemalint.gateway.server import serve
    from schemalint.report.log import log_to_standard_error

    trip = RoundTrip(targets, observe, model=model)
    log_to_standard_error(as_json=form == "json")
    serve(upstream, trip, host, port, lambda line: remark(f"schemalint: {line}"))
