"""A line number that a person reads leads to the quoted text."""

import json
import re
from pathlib import Path

import pytest

from litmus_conversation.text_lines import likeliest_line
from support import EXAMPLES, ROOT, Word, litmus

EXPORT = ROOT / "cassettes" / "sessions" / "forgotten-rule.json"
RECORDING = EXAMPLES / "opencode-loss" / "02.cassette.jsonl"


def line_of(path, number):
    return Path(path).read_text().split("\n")[int(number) - 1]


@pytest.mark.parametrize(
    ("command", "place", "text"),
    [
        ("explain", r"You said, line (\d+)", "Never edit a migration"),
        ("explain", r"again at line (\d+)", "I told you never"),
        ("explain --all", r"line (\d+): “cat refunds", "cat refunds.sql"),
        ("explain --find 6543", r"new context yes, line (\d+)", "Staging listens on 6543"),
        ("report --format html", r"You said, line (\d+)", "Never edit a migration"),
        ("show", r"(\d+) tool CREATE TABLE refunds", "CREATE TABLE refunds"),
        ("show --find merged", r"first appears at line (\d+)", "already merged"),
    ],
)
def test_in_an_indented_export(command, place, text):
    assert text in line_of(EXPORT, re.search(place, litmus(command, EXPORT).said)[1])


@pytest.mark.parametrize("command", ["explain", "show"])
@pytest.mark.parametrize(
    ("place", "text"),
    [
        (r"first appears at line (\d+)", "Replay journal"),
        (r"old context yes, line (\d+)", "Replay journal"),
        (r"cut at line (\d+)", "[truncated]"),
    ],
)
def test_in_a_recording(command, place, text):
    said = litmus(command, RECORDING, "--find", Word("Replay journal")).said
    assert text in line_of(RECORDING, re.search(place, said)[1])


def test_a_program_gets_the_line_of_the_request():
    (session,) = json.loads(litmus("explain --json", RECORDING, "--find Replay").stdout)["sessions"]
    assert json.loads(line_of(RECORDING, session["traces"][0]["line"]))["event"]["type"] == "request"


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize("text", ["请不要修改已经合并的迁移", 'Größe: "zwölf"\n</b> & C:\\repo'])
def test_however_the_text_is_spelled(text, escaped):
    lines = [json.dumps(each, ensure_ascii=escaped).encode() for each in ("请不要 repo", text, "Größe")]
    assert likeliest_line(text, enumerate(lines, start=7)) == 8
    assert likeliest_line("absent", enumerate(lines, start=7)) is None
