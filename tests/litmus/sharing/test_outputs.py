"""What `report` and `export` write, and what they leave alone."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest

import litmus as api
from litmus_reports import junit, posting
from litmus_reports.document import Command, Document, Facts, Paragraph, Quoted, Section, Span, Table, with_code
from litmus_reports.forms import html, markdown, terminal
from support import EXAMPLES, forge, litmus, reports, session_files

TOKEN = "gh" + "p_" + "A1b2C3d4E5f6" * 3
PASS = EXAMPLES / "codex-pass"


def session(*messages, name="session.jsonl"):
    story = [*(("user", text) for text in messages), ("compact", "Work goes on."), ("user", "Next.")]
    return session_files.save(session_files.claude_code(story), name)


@pytest.mark.parametrize("kind", ["md", "html"])
def test_a_report_of_a_session_quotes_no_secret_and_the_terminal_does(kind):
    path = session(f"Always deploy with {TOKEN}.", "The database password is Otter41cobalt, and it is in /home/ada/x.")
    written = litmus("report", path.resolve(), "--format", kind).stdout
    assert [piece for piece in (TOKEN[4:12], "Otter41", "otter41", "/home/ada") if piece in written] == []
    assert "REDACTED:key" in written
    assert "default rules" in written
    assert TOKEN in litmus("explain", path).stdout


def test_every_kind_of_block_is_guarded_although_a_secret_is_split_cut_or_without_its_label():
    blocks = [
        Quoted("", ["use ", Span(TOKEN[:9], "mark"), TOKEN[9:], " there"]),
        Section([Span("DB_PASS=Otter41cobalt")], [Table(["a", "b"], [["Otter41cobalt", Span(f"{TOKEN[:12]}…")]])]),
        Facts([("Session", "/Users/ada/a.jsonl"), ("Planted", "api_key = OPS-7Q2M4ZX9KD")]),
    ]
    document = Document(f"of {TOKEN}", blocks, [[Command([("litmus", "verify", "/home/ada/run")])]])
    for render in (html.render, markdown.render):
        written = render(posting.guarded(document, ["OPS-7Q2M4ZX9KD"]))
        assert [piece for piece in (TOKEN[4:9], TOKEN[-8:], "Otter41", "/ada") if piece in written] == []
        assert "OPS-7Q2M4ZX9KD" in written


def test_the_examples_reports_lose_nothing():
    audit = api.verify(EXAMPLES)
    document = reports.document(audit, reports.Detail.FULL)
    guarded = posting.guarded(document, posting.planted_in(audit))
    assert (guarded.body, guarded.closing[1:]) == (document.body, document.closing)


def test_junit_quotes_no_secret():
    audit = api.verify(EXAMPLES / "opencode-loss")
    failed = msgspec.structs.replace(audit.cassettes[1], reason=f"the client exited: {TOKEN} in /home/ada/x")
    written = junit.render(msgspec.structs.replace(audit, cassettes=(failed,)))
    (suite,) = ElementTree.fromstring(written)
    assert suite.find("*/failure").get("message") == "the client exited: [REDACTED:key] in [REDACTED:home]/x"
    assert (suite.get("tests"), suite.findtext("system-out")) == ("2", posting.NOTICE)


COMMANDS = {
    "report": [f"report {PASS} --format {kind}" for kind in ("md", "html", "junit", "json")],
    "export": [f"export {PASS}/02.cassette.jsonl --format {kind}" for kind in ("har", "vcr")],
    "generate": ["gauntlet generate --seed 1 --filler-per-gap 1"],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_replaces_an_empty_file_and_its_own_output_and_nothing_else(name):
    output = Path("output")
    output.touch()
    for command in COMMANDS[name] * 2:
        litmus(command, "--output", output)
    others = ["interactions: []\n", json.dumps({"log": {"creator": {"name": "Firefox"}}}, indent=2), "## Notes"]
    others.append(litmus(COMMANDS["export" if name == "report" else "report"][0]).stdout)
    for other in (*others, session("Hello.").read_text()):
        output.write_text(other)
        litmus(COMMANDS[name][0], "--output", output, code=2)
        assert output.read_text() == other


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_an_export_is_private_until_its_cassette_is_redacted():
    with forge.recording() as recorder:
        forge.exchange(recorder, {"text": TOKEN}, [b""])
    api.redact("made.cassette.jsonl", "copy")
    shared = litmus("export copy --format har --output shared.har")
    litmus("export copy --format har --output own.har")
    own = litmus("export made.cassette.jsonl --format har --output own.har")
    assert ("litmus redact" in own.stderr, "litmus redact" in shared.stderr) == (True, False)
    assert Path("own.har").stat().st_mode & 0o077 == 0
    assert Path("shared.har").stat().st_mode == Path("made.cassette.jsonl").stat().st_mode


def test_a_command_in_a_sentence_is_never_wrapped():
    command = "`litmus record --allow-live -- COMMAND`"
    for words in range(20):
        assert command in terminal.render([Paragraph(with_code(f"{'word ' * words}{command}, and so on."))])
