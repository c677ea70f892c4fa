import codecs
import zipfile
from pathlib import Path

import pytest

from litmus_format import parts, progress
from litmus_format.bundles import open_cassette
from litmus_format.errors import Tampered
from litmus_format.textfiles import write_whole
from support import forge

MADE = Path("made.cassette.jsonl")
BODIES = [b"first " * 1000, b"\xff\x00" * 3000, "é\n".encode() * 3000]


@pytest.fixture(autouse=True)
def _a_cassette_that_counts_as_long(_in_a_scratch_folder, monkeypatch):
    monkeypatch.setattr(parts, "LONG_CASSETTE", 0)
    monkeypatch.setattr(parts, "_RECENT_BYTES", 0)
    with forge.recording() as recorder:
        for body in BODIES:
            recorder.request("POST", "https://example.test/", [], body).end()


def bodies(cassette):
    return [exchange.request_body for exchange in cassette.exchanges]


@pytest.mark.parametrize("mark, line_end", [(b"", b"\n"), (codecs.BOM_UTF8, b"\r\n")])
def test_parts_come_back_from_the_file_however_it_was_saved(mark, line_end):
    MADE.write_bytes(mark + MADE.read_bytes().replace(b"\n", line_end))
    cassette = open_cassette(MADE)
    assert isinstance(cassette.parts, parts.PartsOnDisk)
    assert bodies(cassette) == bodies(cassette) == BODIES


@pytest.mark.parametrize("has_scratch_space", [True, False])
def test_parts_come_back_from_a_bundle(has_scratch_space, monkeypatch):
    with zipfile.ZipFile("bundle.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.write(MADE)
    if not has_scratch_space:
        monkeypatch.setattr("tempfile.tempdir", "no such folder")
    assert bodies(open_cassette(Path("bundle.zip"))) == BODIES


@pytest.mark.parametrize(
    "change", [lambda data: data.replace(b"first", b"worst"), lambda data: data[:900], lambda data: b" " * 9 + data]
)
def test_a_file_that_changes_after_it_was_checked_is_noticed(change):
    cassette = open_cassette(MADE)
    MADE.write_bytes(change(MADE.read_bytes()))
    with pytest.raises(Tampered, match="changed while litmus was reading it"):
        bodies(cassette)


def test_a_cassette_may_be_deleted_while_it_is_open():
    cassette = open_cassette(MADE)
    MADE.unlink()
    assert bodies(cassette) == BODIES


def test_a_result_that_fails_halfway_leaves_the_old_file():
    def pieces():
        yield b"new"
        raise Tampered("changed")

    Path("out").write_bytes(b"old")
    with pytest.raises(Tampered):
        write_whole(Path("out"), pieces())
    assert Path("out").read_bytes() == b"old"
    assert not list(Path().glob(".litmus-*"))


def test_only_long_work_shows_progress_and_then_clears_it(monkeypatch):
    shown = []
    with progress.listening(lambda *line: shown.append(line)):
        monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 3600)
        open_cassette(MADE)
        assert shown == []
        monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
        open_cassette(MADE)
    *lines, last = shown
    assert (lines[0], last) == (("Checking made.cassette.jsonl", 0), ("Checking made.cassette.jsonl", 1))
    assert lines == sorted(lines) and 0.9 < lines[-1][1] < 1
