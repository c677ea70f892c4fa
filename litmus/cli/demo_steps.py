"""The steps of `litmus demo`. Each runs real commands, and shows the opening of what they print."""

import io
import os
import shutil
import sys
import tempfile
import textwrap
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from litmus.cli import console, make_app
from litmus.cli.demo_examples import SOURCE
from litmus_adapters.clients import installed
from litmus_reports.document import Command, Heading, Paragraph
from litmus_reports.forms import terminal

_INDENT = "  "
_CLIENT = "opencode-cli"
_TEST = f"record --adapter {_CLIENT} --scenario your-words --stand-in forgetful --repetitions 1"
#: Of what `verify` prints for one run: the tally, the first failure, and the evidence.
_VERIFIED = (0, 3, 4)


def run_demo(output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("demo-%Y%m%d-%H%M%S-"), dir=output))
    # What the commands print is indented.
    os.environ["COLUMNS"] = str(shutil.get_terminal_size().columns - len(_INDENT))
    driver = installed.load_client(_CLIENT)
    with chdir(folder):
        shutil.copy(SOURCE / "sessions" / "forgotten-rule.json", "session.json")
        shutil.copytree(SOURCE / "examples" / "opencode-loss", "long-log")
        console.print_blocks(Paragraph(f"In {folder}, with output cut short:"))
        _step("1. What went? In this example, with a scripted model, the agent forgot a rule.")
        _run("explain session.json", (0, 1))
        if has_client := bool(installed.locate(driver)):
            _with_the_client()
        else:
            _with_no_client(installed.install_command(driver))
        _step("The gauntlet asks memory systems about one long conversation.")
        _run("gauntlet run --stand-in faithful --output gauntlet", (0, 1))
        if not has_client:
            _run("replay gauntlet")
        _run("report shared.zip --output report.html", ())
    _step(f"Open {folder / 'report.html'}. Then run `litmus explain` in a project of your own.")


def _with_the_client() -> None:
    _step("2. At which step? In another session, the agent forgot what a long log said.")
    _run("reproduce long-log/02.cassette.jsonl --output skeleton", (0, 1))
    _step("3. A stranger can check that. The run has none of the session's words.")
    _run("redact skeleton --output shared.zip", ())
    _run("verify shared.zip", _VERIFIED)
    _step("4. A hook puts your words back. A model that forgets, without it and with it:")
    _run(f"{_TEST} --output before")
    _run(f"hook write {_CLIENT} --output hook", ())
    _run(f"{_TEST} --output after --client-files hook")
    _step("5. It stays fixed: CI replays the client, with no model at all.")
    _run("replay after --client-files hook")


def _with_no_client(install: str) -> None:
    _step("2. Who lost it? A stranger can check a recording. This one was made earlier.")
    _run("redact long-log --output shared.zip", ())
    _run("verify shared.zip", _VERIFIED)
    _step("To go on to reproduce a loss, fix it with a hook and replay that, get opencode:")
    console.print_blocks(Command([install.split()]))


def _step(caption: str) -> None:
    print()
    console.print_blocks(Heading(caption))


def _run(command: str, paragraphs: tuple[int, ...] = (0,)) -> None:
    groups = [group.split() for group in f"litmus {command}".replace(" --", "\n--").splitlines()]
    width = shutil.get_terminal_size().columns
    print("$", terminal.render([Command(groups)], width=width).strip(), flush=True)
    printed, said = io.StringIO(), io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(said):
            make_app(command.split())(command.split(), prog_name="litmus")
    except SystemExit as ending:
        if ending.code:
            console.say(printed.getvalue() + said.getvalue())
            raise
    for number, paragraph in enumerate(printed.getvalue().strip().split("\n\n")):
        if number in paragraphs:
            print(console.coloured(textwrap.indent(paragraph, _INDENT), sys.stdout))
