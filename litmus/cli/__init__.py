"""The `litmus` command. Each subcommand has a file, and imports its machinery only when it runs."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from litmus.cli import (
    bisect,
    demo,
    diff,
    doctor,
    explain,
    fixture,
    gauntlet,
    interchange,
    key,
    login,
    record,
    redact,
    replay,
    report,
    scenarios,
    show,
    streams,
    verify,
)
from litmus.cli.console import complain
from litmus.cli.long_work import long_work
from litmus.cli.repeats import warn_of_repeats
from litmus.version import version
from litmus_format.errors import LitmusError
from litmus_suites.errors import SuiteError

app = typer.Typer(
    name="litmus",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"litmus {version()}")
        raise typer.Exit


@app.callback()
def _litmus(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Show which facts an AI agent lost when its context was compacted, and who lost them.

    \b
    Examples:
      litmus explain   What your agent's last session in this folder lost
      litmus demo      A tour, with no key and no network
      litmus doctor    Which clients are installed
    """


app.command()(demo.demo)
app.command()(long_work()(explain.explain))
app.command()(record.record)
app.command("run", short_help="Another name for record.")(record.record)
app.command()(bisect.bisect)
app.command()(long_work()(verify.verify))
app.command()(long_work()(redact.redact))
app.command()(replay.replay)
app.command()(long_work()(report.report))
app.command()(long_work()(show.show))
app.command()(long_work()(diff.diff))
app.command("import")(long_work()(interchange.import_))
app.command()(long_work()(interchange.export))
app.add_typer(gauntlet.app, name="gauntlet")
app.command()(scenarios.scenarios)
app.command()(fixture.fixture)
app.command()(doctor.doctor)
app.command()(login.login)
app.command()(key.key)

# Left to itself, the list of commands cuts a long first line short.
for _command in app.registered_commands:
    _first_line = (_command.callback.__doc__ or "").partition("\n")[0]
    _command.short_help = _command.short_help or _first_line


def main() -> None:
    warn_of_repeats(app)
    # The process is about to end: walking all its objects for cycles would only delay that.
    atexit.register(gc.freeze)
    # Both end every child process first, also in a background job, which starts deaf to SIGINT.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        with streams.guarded():
            app(prog_name="litmus")
    except (LitmusError, SuiteError) as error:
        complain(error)
        sys.exit(getattr(error, "exit_code", 2))
    except MemoryError:
        complain(LitmusError("Out of memory. A cassette's bodies can be far larger than its file."))
        sys.exit(2)
    except OSError as error:
        complain(LitmusError(f"{os.fspath(error.filename or 'The system')}: {error.strerror}."))
        sys.exit(2)
