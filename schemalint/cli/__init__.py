"""The command line. A command hands its options to `commands/`, and the result to `report/`.

It imports those only when it runs, to keep start-up short.
"""

import os
import sys
from importlib import import_module

import click

from schemalint import __version__, secrets
from schemalint.cli.output import complain
from schemalint.errors import ConversionError, SchemalintError

_COMMANDS = [
    "check",
    "compat",
    "convert",
    "diff",
    "explain",
    "gateway",
    "probe",
    "proxy",
    "rules",
    "snapshot",
    "targets",
    "validate",
]


class _Group(click.Group):
    """Each command is in the module of its name, which is imported when it is needed."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> None:
        secrets.forget()  # those of an earlier run in this process
        try:
            super().invoke(ctx)
        except SchemalintError as error:
            complain(str(error))
            ctx.exit(1 if isinstance(error, ConversionError) else 2)
        except click.UsageError as error:  # click prints it, with the argument at fault
            # Changed in place, since each kind of usage error adds its own hint to the message.
            vars(error)["message"] = secrets.redact(error.message)
            raise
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
    # Placeholders, which give click the names. `_Group.get_command` finds the real commands.
    commands=[click.Command(name) for name in _COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="schemalint", message="%(prog)s %(version)s")
def main() -> None:
    """Lint, downgrade and validate the JSON Schemas of language-model tools."""
