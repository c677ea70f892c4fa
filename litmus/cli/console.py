"""Results go to stdout; progress and errors to stderr."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from litmus.reports.text import inert
from litmus_format.errors import CannotWrite, Refused

if TYPE_CHECKING:
    from litmus.reports.blocks import Block
    from litmus.reports.verification import Verification
    from litmus_verifier.findings import Audit


def wants_colour() -> bool:
    return (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def say(text: str) -> None:
    sys.stdout.flush()  # where both go to one file, in the order in which they were written
    print(inert(text), file=sys.stderr, flush=True)


def complain(error: BaseException) -> None:
    say("\n".join([f"litmus: {str(error) or 'Interrupted.'}", *getattr(error, "__notes__", [])]))


def print_blocks(*blocks: "Block") -> None:
    from litmus.reports import terminal

    sys.stdout.write(terminal.render_blocks(blocks, wants_colour()))


def print_audit(audit: "Audit", verification: "Verification") -> None:
    from litmus.reports import terminal

    sys.stdout.write(terminal.render(audit, wants_colour(), verification))


def conclude(folder: Path, audit: "Audit") -> None:
    """End a command that recorded a suite."""
    from litmus.reports.verification import Verification

    print_audit(audit, Verification([folder / run.path for run in audit.runs]))
    say(f"Recorded in {folder}")
    if not audit.ok:
        raise SystemExit(3)


def print_json(value: object) -> None:
    """The same bytes on every machine. They are ASCII, so no recorded text drives a terminal."""
    from litmus.reports.text import to_json

    sys.stdout.flush()
    sys.stdout.buffer.write(to_json(value).encode())


def write_output(path: Path | None, text: str | Iterable[str]) -> None:
    """Write a result, whole or in pieces, to `path`, or to stdout without one."""
    from litmus_format.textfiles import write_whole

    pieces = [text] if isinstance(text, str) else text
    if path is None or str(path) == "-":
        for piece in pieces:
            sys.stdout.write(piece)
        return
    if path.name == "manifest.json" or path.name.endswith((".cassette.jsonl", ".zip")):
        raise Refused(f"--output {path} is a name for evidence. Choose another.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, map(str.encode, pieces))
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror}.") from None
    say(f"Wrote {path}")


class ProgressLines:
    """Progress for a log: a line for each finished cassette."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0

    def working(self, text: str) -> None:
        pass

    def finished(self, text: str) -> None:
        self._done += 1
        say(f"[{self._done}/{self._total}] {text}")

    def remark(self, text: str) -> None:
        say(text)


class ProgressBar(ProgressLines):
    """Progress for a terminal: the same lines, above a bar."""

    def __init__(self, total: int) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__(total)
        columns = (
            progress.BarColumn(20),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
        )
        label = progress.TextColumn("{task.description}", markup=False)
        self.display = progress.Progress(
            *columns, label, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._task = self.display.add_task("", total=total)

    def working(self, text: str) -> None:
        self.display.update(self._task, description=text[:44])

    def finished(self, text: str) -> None:
        super().finished(text)
        self.display.advance(self._task)


@contextmanager
def progress(total: int) -> Iterator[ProgressLines]:
    """Show progress, and on Ctrl-C say what was kept."""
    try:
        if sys.stderr.isatty():
            bar = ProgressBar(total)
            with bar.display:
                yield bar
        else:
            yield ProgressLines(total)
    except KeyboardInterrupt as interrupt:
        complain(interrupt)
        raise SystemExit(130) from None
