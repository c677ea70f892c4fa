"""Results go to stdout; progress and errors to stderr."""

import gc
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from litmus_format.errors import CannotWrite, Refused
from litmus_format.progress import listening
from litmus_reports.text import inert

if TYPE_CHECKING:
    import rich.progress

    from litmus_reports.document import Block
    from litmus_verifier.findings import Audit

# Cassettes and sessions are a great many objects, and hardly any of them is garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def _wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def coloured(text: str, stream: TextIO) -> str:
    from litmus_reports.forms.terminal import with_verdicts_coloured

    return with_verdicts_coloured(text) if _wants_colour(stream) else text


def say(text: str) -> None:
    sys.stdout.flush()  # where both go to one file, in the order in which they were written
    print(inert(text), file=sys.stderr, flush=True)


def complain(error: BaseException) -> None:
    say("\n".join([f"litmus: {str(error) or 'Interrupted.'}", *getattr(error, "__notes__", [])]))


def print_blocks(*blocks: "Block") -> None:
    from litmus_reports.forms import terminal

    width = shutil.get_terminal_size().columns
    sys.stdout.write(terminal.render(blocks, _wants_colour(sys.stdout), width))


def page_blocks(*blocks: "Block") -> None:
    """At a terminal, what is longer than the screen goes through the user's pager."""
    from litmus_reports.forms import terminal

    screen = shutil.get_terminal_size()
    text = terminal.render(blocks, width=screen.columns) if sys.stdout.isatty() else ""
    if text.count("\n") < screen.lines:
        print_blocks(*blocks)
    else:
        import pydoc

        pydoc.pager(text)


def conclude(folder: Path, audit: "Audit") -> None:
    """End a command that recorded a suite."""
    from litmus_reports import summary
    from litmus_reports.evidence import Verification

    print_blocks(*summary.blocks(audit, Verification([folder], is_own=True)))
    say(f"Recorded in {folder}. `verify -v` has the rest.")
    if not audit.ok:
        raise SystemExit(3)


def print_json(value: object) -> None:
    """The same bytes on every machine. They are ASCII, so no recorded text drives a terminal."""
    from litmus_reports.text import to_json

    sys.stdout.flush()
    sys.stdout.buffer.write(to_json(value).encode())


def write_output(
    path: Path | None, text: str | Iterable[str], own: re.Pattern[bytes], is_private: bool = False
) -> None:
    """Write a result, whole or in pieces, to `path`, or to stdout without one.

    It replaces a file only if that is empty, or begins as `own` says that this command's do.
    """
    from litmus_format.textfiles import opening_of, write_whole

    pieces = [text] if isinstance(text, str) else text
    if path is None or str(path) == "-":
        for piece in pieces:
            sys.stdout.write(piece)
        return
    if path.name == "manifest.json" or path.name.endswith((".cassette.jsonl", ".zip")):
        raise Refused(f"--output {path} is a name for evidence. Choose another.")
    try:
        if (opening := opening_of(path)) and not own.match(opening):
            raise Refused(
                f"{path} exists, and this command did not write it. Choose another --output."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, map(str.encode, pieces), is_private)
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror}.") from None
    say(f"Wrote {path}")


class Progress:
    """A line for each finished cassette and, on a terminal, a bar below those lines."""

    def __init__(self, total: int = 1) -> None:
        self._total = total
        self._done = 0
        self._bar: rich.progress.Progress | None = None

    def working(self, text: str) -> None:
        self.show(text, self._done / max(self._total, 1))

    def finished(self, text: str) -> None:
        self._done += 1
        line = inert(f"[{self._done}/{self._total}] {text}")
        print(coloured(line, sys.stderr), file=sys.stderr, flush=True)
        self.working("")

    def remark(self, text: str) -> None:
        say(text)

    def show(self, text: str, share: float) -> None:
        if share >= 1:
            self.close()
        elif sys.stderr.isatty():
            bar = self._bar = self._bar or _start_bar()
            bar.update(bar.task_ids[0], description=inert(text)[:44], completed=share)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _start_bar() -> "rich.progress.Progress":
    from rich import console, progress  # slow to load, and most commands are done before it shows

    bar = progress.Progress(
        progress.BarColumn(20),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=1)
    bar.start()
    return bar


@contextmanager
def progress(total: int) -> Iterator[Progress]:
    """For `total` cassettes. On Ctrl-C it says what was kept."""
    try:
        with closing(Progress(total)) as shown:
            shown.working("")
            yield shown
    except KeyboardInterrupt as interrupt:
        complain(interrupt)
        raise SystemExit(130) from None


def collect_less_often() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def long_work() -> Iterator[None]:
    """For a command that may read long cassettes. Also a decorator."""
    collect_less_often()
    with closing(Progress()) as shown, listening(shown.show if sys.stderr.isatty() else None):
        yield
