"""The `alsoliked` command with all its commands, and how a mistake is reported."""

import sys

import click

from alsoliked import __version__, progress
from alsoliked.cli import model_commands, output, query_commands
from alsoliked.errors import Error

COMMANDS = (*query_commands.COMMANDS, *model_commands.COMMANDS)


@click.group(
    commands=list(COMMANDS),
    epilog="Example: alsoliked recommend loans.csv Asha",
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
@click.version_option(__version__, message="alsoliked %(version)s")
def program() -> None:
    """Exact, explained recommendations from a record of who liked, bought or borrowed what."""


def run(arguments: list[str]) -> int:
    """Run a command and return its status."""
    display = output.bar if sys.stderr.isatty() else progress.silent
    try:
        with progress.shown_by(display), output.saying_notices():
            return program.main(arguments, "alsoliked", standalone_mode=False, obj={}) or 0
    except click.ClickException as mistake:
        mistake.show()
        return mistake.exit_code
    except click.Abort:  # Ctrl-C.
        return 130
    except SystemExit as end:
        return int(end.code or 0)
    except (Error, OSError) as error:
        output.say(f"Error: {error}")
    except MemoryError:
        output.say("Error: out of memory. Try fewer `neighbours`, less data, or `spark`.")
    return 1
