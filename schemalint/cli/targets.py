"""`schemalint targets`."""

import click

from schemalint.cli.output import write


@click.command()
def targets() -> None:
    """List the targets, each with its default API."""
    from schemalint.report import pages

    write(pages.list_targets())
