"""The command line. Each command parses its flags, calls the library and prints."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from segmenter.commands.console import Status, log_shown, say, silence
from segmenter.errors import UsageError, describe_fault
from segmenter.version import VERSION

_COMMANDS = ("extract", "pick", "learn", "batch", "compare", "label", "evaluate", "train", "demo")
_YOUNG_OBJECTS = 50_000  # between collections; by default the collector walks a page's nodes every 700 objects


class _Commands(click.Group):
    """Imports a command when it is wanted, and gives each `--verbose`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"segmenter.commands.{cmd_name}").command
        command.name = cmd_name
        return command if any(param.name == "verbose" for param in command.params) else _verbose(command)


_verbose = click.option(
    "--verbose", is_flag=True, expose_value=False, help="Show each request and choice, and the traceback of an error."
)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(VERSION, message="list-segmenter %(version)s")
@_verbose
def cli() -> None:
    """Turn a web site's result list into a table, with no selectors.

    \b
    Example: segmenter extract https://library.example.org/ --form q=salt --pages all -o books.csv
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    gc.set_threshold(_YOUNG_OBJECTS, 1, 1)  # a page that was in hand for a while must not wait long to be freed
    atexit.register(gc.freeze)  # or Python searches every module and page for garbage, just before it ends
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle threads spin
    if sys.stderr is None:  # it was closed, and `print` would put messages into the table
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # type: ignore[unreachable,unused-ignore]  # noqa: PTH123, SIM115
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)  # a polite kill keeps what Ctrl-C keeps
    try:
        with cli.make_context("segmenter", list(arguments) or ["--help"]) as context:
            if "--verbose" in arguments:
                context.with_resource(log_shown())
            status = cli.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        status = done.exit_code
    except BrokenPipeError:  # the reader has all that it wants, as with `| head`
        silence(sys.stdout)
        status = Status.DONE
    except (KeyboardInterrupt, click.Abort):
        status = Status.INTERRUPTED
    except Exception as error:
        if "--verbose" in arguments:
            traceback.print_exc()
        status = _report_error(error)
    sys.exit(int(status or 0))


def _report_error(error: Exception) -> Status:
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "segmenter"
        say("error", f"{error.format_message()} See '{command} --help'.")
        return Status.USAGE
    say("error", str(error) if isinstance(error, click.ClickException) else describe_fault(error))
    return Status.USAGE if isinstance(error, UsageError) else Status.FAILED
