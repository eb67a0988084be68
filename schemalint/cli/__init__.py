"""The command line. Each command imports what it needs when it runs, to keep start-up short."""

import os
import sys

import click

from schemalint import __version__
from schemalint.cli import commands
from schemalint.cli.output import complain
from schemalint.cli.probe import probe
from schemalint.cli.proxy import proxy
from schemalint.errors import ConversionError, SchemalintError


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except SchemalintError as error:
            complain(str(error))
            ctx.exit(1 if isinstance(error, ConversionError) else 2)
        except KeyboardInterrupt:
            ctx.exit(130)
        except OSError as error:
            if not isinstance(error, BrokenPipeError):
                complain(f"cannot write the output: {error.strerror}")
            # Python would otherwise fail again when it flushes on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141 if isinstance(error, BrokenPipeError) else 2)


@click.group(
    cls=_Group,
    commands=[*commands.ALL, proxy, probe],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="schemalint", message="%(prog)s %(version)s")
def main() -> None:
    """Lint, downgrade and validate the JSON Schemas of language-model tools."""
