"""The `litmus` command. Each subcommand has a file, and imports its machinery only when it runs."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable, Container
from functools import partial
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
    hook,
    interchange,
    key,
    login,
    record,
    redact,
    replay,
    report,
    reproduce,
    scenarios,
    show,
    streams,
    textconv,
    usage,
    verify,
)
from litmus.cli.console import complain, long_work
from litmus.version import VERSION
from litmus_format.errors import LitmusError
from litmus_suites.errors import SuiteError

_COMMANDS: dict[str, Callable[..., None] | typer.Typer] = {
    "demo": demo.demo,
    "explain": long_work()(explain.explain),
    "reproduce": reproduce.reproduce,
    "hook": hook.app,
    "record": record.record,
    "run": record.record,
    "bisect": bisect.bisect,
    "verify": long_work()(verify.verify),
    "redact": long_work()(redact.redact),
    "replay": replay.replay,
    "report": long_work()(report.report),
    "show": long_work()(show.show),
    "diff": long_work()(diff.diff),
    "textconv": textconv.textconv,
    "import": long_work()(interchange.import_),
    "export": long_work()(interchange.export),
    "scenarios": scenarios.scenarios,
    "fixture": fixture.fixture,
    "doctor": doctor.doctor,
    "login": login.login,
    "key": key.key,
    "gauntlet": gauntlet.app,
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"litmus {VERSION}")
        raise typer.Exit


def _litmus(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Show what an AI agent lost when its context was compacted, and who lost it.

    \b
    Examples:
      litmus explain   What your agent's last session in this folder lost
      litmus demo      A tour, with no key and no network
    """


def make_app(wanted: Container[str] = _COMMANDS) -> typer.Typer:
    """Commands that are not `wanted` are only listed: typer is slow to read a command's flags."""
    app = typer.Typer(
        name="litmus",
        cls=usage.Group,
        callback=_litmus,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for name, command in _COMMANDS.items():
        text = command.info.help if isinstance(command, typer.Typer) else command.__doc__
        summary = (text or "").partition("\n")[0]
        add = partial(app.command, name, short_help=summary, hidden=name == "run")
        if name not in wanted:
            add()(lambda: None)
        elif isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary)
        else:
            add(cls=usage.Command)(command)
    return app


def main() -> None:
    # With no arguments, a shell may be asking for completions.
    litmus = make_app(sys.argv[1:] or _COMMANDS)
    # The process is about to end: walking all its objects for cycles would only delay that.
    atexit.register(gc.freeze)
    # Both end every child process first, also in a background job, which starts deaf to SIGINT.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        with streams.guarded():
            litmus(prog_name="litmus")
    except (LitmusError, SuiteError) as error:
        complain(error)
        sys.exit(getattr(error, "exit_code", 2))
    except MemoryError:
        complain(LitmusError("Out of memory. A cassette's bodies can be far larger than its file."))
        sys.exit(2)
    except OSError as error:
        complain(LitmusError(f"{os.fspath(error.filename or 'The system')}: {error.strerror}."))
        sys.exit(2)
