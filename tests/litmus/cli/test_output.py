"""A full disk, a closed output, a reader that has gone, and a screen that is too short."""

import os
import resource
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from support import EXAMPLES, LITMUS, litmus, need

RUN = EXAMPLES / "codex-pass"
pytestmark = pytest.mark.slow


def without_room(*words):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    # Python would leave its own bytecode cut short.
    return litmus(*words, code=2, preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"}).said


def test_a_copy_that_does_not_fit_is_a_failure_to_write_and_leaves_nothing(key):
    said = without_room("redact", RUN, "--output copy")
    assert "Cannot write copy" in said
    assert os.listdir() == []


def test_a_report_that_does_not_fit_leaves_the_earlier_one():
    Path("report.html").write_text("## litmus report\n")
    assert "Cannot write" in without_room("report", RUN, "--output report.html")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("report.html", "## litmus report\n")]


@pytest.mark.parametrize(("path", "code"), [(RUN, 0), ("empty.cassette.jsonl", 3)])
def test_the_exit_code_is_the_commands_own_when_nobody_reads_its_output(path, code):
    Path("empty.cassette.jsonl").touch()
    litmus("verify --json", Path(path), code=code, preexec_fn=lambda: os.close(1))
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*LITMUS, "verify", path], stdout=writer, stderr=writer).returncode == code
    os.close(writer)


@pytest.mark.parametrize(("height", "is_paged"), [(24, True), (500, False)])
def test_a_conversation_that_is_longer_than_the_screen_is_paged(height, is_paged):
    cassette = RUN / "01.cassette.jsonl"
    ours, theirs = os.openpty()
    variables = os.environ | {"PAGER": "cat >paged", "LINES": str(height), "COLUMNS": "80"}
    with subprocess.Popen([*LITMUS, "show", cassette], stdin=theirs, stdout=theirs, env=variables):
        os.close(theirs)
        with suppress(OSError):  # the terminal has closed
            while os.read(ours, 1 << 16):
                pass
    os.close(ours)
    assert [path.read_text() for path in Path().glob("paged")] == [litmus("show", cassette).stdout] * is_paged


def test_a_result_that_could_not_be_stored_is_an_error():
    need(Path("/dev/full").exists(), "there is no /dev/full")
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*LITMUS, "verify", RUN], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "litmus: Cannot write the standard output: No space left on device.\n")
