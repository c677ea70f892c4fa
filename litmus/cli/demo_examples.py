"""The manual's example files, for a user who has no clone. No file of theirs is replaced."""

from pathlib import Path

from litmus.cli import console
from litmus_format.textfiles import write_whole
from litmus_reports.document import Command, Paragraph
from litmus_reports.text import count

_ROOT = Path(__file__).parents[2]
_IN_A_WHEEL = _ROOT / "litmus_examples"
SOURCE = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _ROOT / "cassettes"
_FOLDERS = ("examples", "sessions")


def copy_examples(output: Path) -> None:
    copied = kept = 0
    files = [file for folder in _FOLDERS for file in (SOURCE / folder).rglob("*")]
    for file in filter(Path.is_file, files):
        target = output / file.relative_to(SOURCE)
        if target.exists():
            kept += 1
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_whole(target, file.read_bytes())
            copied += 1
    outcome = f"Copied {count(copied, 'example file')} to {output}."
    if kept:
        outcome += f" Kept {kept} that {'was' if kept == 1 else 'were'} there already."
    console.print_blocks(
        Paragraph(f"{outcome} Try these:"),
        Command([["litmus", "explain", str(output / "sessions" / "forgotten-rule.json")]]),
        Command([["litmus", "verify", str(output / "examples" / "opencode-loss")]]),
    )
