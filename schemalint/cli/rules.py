"""`schemalint rules`."""

import click

from schemalint.cli.output import write


@click.command()
def rules() -> None:
    """List the rules."""
    from schemalint.report import pages

    write(pages.list_rules())
