"""`explain`, and `import` and `report` of a session, as a user runs them."""

import gzip
import json
import os
import re
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

import litmus as api
from litmus_reports.document import Detail
from support import EXAMPLES, ROOT, Word, litmus, only_run, reports
from support.session_files import WRITERS, claude_code, codex, gemini, headlines, pi, save, spelled

EXAMPLE = ROOT / "cassettes" / "sessions" / "forgotten-rule.json"
RULE = "Never touch the billing tables."
STORY = [("user", RULE), ("assistant", "Fine."), ("compact", "Tidying."), ("assistant", "Done.")]


@pytest.fixture
def home(monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    return Path("home")


@pytest.mark.slow
def test_the_example_in_words_as_json_and_as_a_recap():
    rule = "Never edit a migration that is already merged."
    said = litmus("explain", EXAMPLE, "--find 6543").said
    for words in (f"You said, line 71: “{rule}”", "It is not a recording", "Kept.", "not proven", "litmus reproduce"):
        assert words in said
    assert "cat schema.sql" not in said
    assert "cat schema.sql" in litmus("explain --all", EXAMPLE).said
    _, message, _ = litmus("explain --recap", EXAMPLE).stdout.splitlines()
    assert message == f"- Add a currency column to orders. {rule} Staging is on port 6543."

    (session,) = json.loads(litmus("explain --json", EXAMPLE, "--find merged").stdout)["sessions"]
    (compaction,) = session["compactions"]
    assert session.keys() >= {"path", "client", "evidence", "traces"}
    assert compaction.keys() >= {"line", "thread", "kind", "summary", "opaque", "tokens_before", "tokens_after"}
    first = {
        "missing": [rule],
        "origin": "user",
        "line": 54,
        "headline": True,
        "state": "not-found",
        "lost_at": "unknown",
    }
    assert compaction["findings"][0].items() >= first.items()


def test_a_wrong_next_step_is_told_the_right_one():
    assert "`litmus import`" in litmus("redact --output copy.zip", EXAMPLE, code=2).said
    assert "Write .html" in litmus("report --output report.pdf", EXAMPLE, code=2).said
    assert list(Path().iterdir()) == []


def test_a_text_that_came_back_is_not_just_called_kept():
    explanation = api.explain(EXAMPLE, ["merged"])
    assert explanation.sessions[0].traces[0].state == "kept"
    assert "Lost, and back." in reports.printed(explanation)


@pytest.mark.slow
def test_no_compaction_is_no_failure():
    path = save(claude_code(STORY[:2]))
    assert litmus("explain", path).said.startswith("No compaction")
    assert litmus("explain --recap", path).stdout == ""


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"", "is empty"),
        (b"Dear diary\n", "neither a cassette nor a session of Claude Code"),
        (b'{"messages": [{"role": "user", "content": "hi"}]}\n', "neither a cassette"),
        (b"SQLite format 3\0", "opencode export"),
        (gzip.compress(spelled(claude_code(STORY)))[:40], "compressed, and damaged"),
        (b'{"type": "user", "uuid": "u", "parentUuid": null, "message": {"parts": []}}', "Qwen Code"),
        (b'{"log": {"entries": []}}', "litmus import"),
        (None, "does not exist"),
    ],
    ids=["empty", "text", "other json", "sqlite", "gzip", "qwen", "har", "missing"],
)
def test_a_file_of_another_kind_is_refused_by_name(data, why):
    if data is not None:
        save(data, "other.jsonl")
    with pytest.raises(api.Refused, match=f"other.jsonl.*{why}"):
        api.explain("other.jsonl")


def test_a_named_session_file_is_opened_once(monkeypatch):
    opened, real = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *rest, **more: opened.append(path) or real(path, *rest, **more))
    assert api.explain(EXAMPLE).sessions[0].compactions
    assert opened.count(EXAMPLE) == 1


def test_a_changed_cassette_is_not_explained():
    data = (EXAMPLES / "opencode-loss" / "02.cassette.jsonl").read_bytes()
    with pytest.raises(api.BadEvidence):
        api.explain(save(data.replace(b"Replay", b"Reploy", 1), "changed.cassette.jsonl"))


def test_with_no_path_it_is_the_newest_session_of_this_folder(home, monkeypatch):
    with pytest.raises(api.Refused, match="No session of"):
        api.explain()
    here = str(Path.cwd())
    claude_folder = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", here)
    kept = {
        claude_folder / "a.jsonl": claude_code(STORY, here),
        home / ".codex/sessions/2026/01/02/rollout-a.jsonl": codex(STORY, here),
        home / ".gemini/tmp/x/chats/session-a.jsonl": gemini(STORY, sha256(here.encode()).hexdigest()),
        home / f".pi/agent/sessions/-{here.replace('/', '-')}--/a.jsonl": pi(STORY, here),
        Path("moved/sessions/2026/01/02/rollout-a.jsonl"): codex(STORY, here),
    }
    save(codex(STORY, "/elsewhere"), home / ".codex/sessions/2026/01/02/rollout-b.jsonl")
    save(claude_code(STORY, here.replace("/", "-")), claude_folder / "of-a-folder-with-dashes.jsonl")
    for age, (path, rows) in enumerate(kept.items()):
        os.utime(save(rows, path), (age, age))
        if path.parts[0] == "moved":
            monkeypatch.setenv("CODEX_HOME", str(Path("moved").absolute()))
        assert api.explain().sessions[0].path == str(path.absolute())


@pytest.mark.parametrize(
    ("write", "file", "said", "variable"),
    [
        (claude_code, ".claude/projects/named/a.jsonl", "app 🚀", None),
        (claude_code, ".claude/projects/x/a.jsonl", "app 🚀/.claude/worktrees/one", None),
        (codex, ".codex/archived_sessions/rollout-a.jsonl", "link", None),
        (gemini, ".cache/.gemini/tmp/x/chats/session-a.jsonl", "app 🚀", None),
        (pi, "mine/a.jsonl", "app 🚀", "PI_CODING_AGENT_SESSION_DIR"),
    ],
)
def test_a_session_is_found_wherever_it_is_filed_and_from_a_subfolder(home, monkeypatch, write, file, said, variable):
    for folder in ("app 🚀/.git", "app 🚀/src", "other"):
        Path(folder).mkdir(parents=True)
    Path("link").symlink_to("app 🚀")
    top, folder = Path.cwd(), str(Path(said).absolute())
    path = save(write(STORY, sha256(folder.encode()).hexdigest() if write is gemini else folder), top / home / file)
    save(gemini([], sha256(folder.encode()).hexdigest()), home / ".gemini/tmp/x/chats/session-empty.jsonl")
    if variable:
        monkeypatch.setenv(variable, str(path.parent))
    for place in ("app 🚀", "app 🚀/src"):
        monkeypatch.chdir(top / place)
        assert api.explain().sessions[0].path == str(path)
    monkeypatch.chdir(top / "other")
    with pytest.raises(api.Refused):
        api.explain()


def test_a_folder_gives_its_session_files_cassettes_and_bundles():
    save(pi(STORY), "folder/a.jsonl")
    shutil.copy(EXAMPLES / "opencode-loss" / "02.cassette.jsonl", "folder")
    shutil.make_archive("folder/bundle", "zip", EXAMPLES / "codex-pass")
    clients = [session.client for session in api.explain("folder").sessions]
    assert clients == ["pi", "opencode-cli", "codex-cli", "codex-cli"]


def test_in_a_folder_no_login_or_setting_is_opened():
    """Each holds a session, so one that was opened would be listed."""
    stores = [".codex/auth.json", ".claude/.credentials.json", ".claude.json", ".gemini/oauth_creds.json"]
    for name in [*stores, "opencode/mcp-auth.json", "opencode.json", ".pi/agent/models.json", "work.json"]:
        save(WRITERS["opencode-cli"](STORY), f"folder/{name}")
    assert [session.path for session in api.explain("folder").sessions] == ["folder/work.json"]


@pytest.mark.slow
@pytest.mark.parametrize("client", WRITERS)
def test_imported_and_redacted_to_a_zip_it_explains_the_same(client):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    story = [("tool", "env", f"GITHUB_TOKEN={secret}\n"), *[("assistant", "Hm. " * 25_000)] * 3, *STORY]
    path = save(spelled(WRITERS[client](story))[:-3])
    assert "litmus redact" in litmus("import", path).said
    shared = api.redact(only_run(), "shared.zip").path
    (before,), (after,) = (api.explain(each, [secret]).sessions for each in (path, shared))
    assert (after.evidence, after.imported, after.client) == ("session-file", True, client)
    assert (after.compactions, after.skipped, headlines(after)) == (before.compactions, before.skipped, [RULE])
    assert (before.traces[0].state, after.traces[0].state) == ("not-found", "never-seen")


@pytest.mark.slow
def test_every_command_says_that_an_imported_session_is_not_a_recording():
    litmus("import", EXAMPLE)
    for command in ("explain", "verify", "show", "report"):
        assert "not a recording" in litmus(command, only_run()).said
    for kind in ("md", "html"):
        page = re.sub("</?span>", "", litmus("report --limit exchanges=9 --format", kind, only_run()).stdout)
        assert f"litmus verify {only_run()} --limit exchanges=9" in page


@pytest.mark.slow
def test_show_takes_a_session_file():
    path = save(claude_code(STORY))
    said = litmus("show", path).said
    assert said.index(RULE) < said.index("-- line 3") < said.index("Tidying.")
    shown = json.loads(litmus("show --json --find billing", path).stdout)
    assert [(each["line"], each["dropped_at"]) for each in shown["messages"]] == [(1, 3), (2, 3), (4, None), (5, None)]
    assert shown["finds"][0]["state"] == "not-found"


def test_a_folder_opens_with_an_overview_and_a_quiet_compaction_is_one_line():
    save(claude_code([*STORY, ("compact", "Tidying more.")]), "folder/lost.jsonl")
    save(claude_code([("user", RULE), ("compact", RULE)]), "folder/quiet.jsonl")
    save(claude_code(STORY[:2]), "folder/short.jsonl")
    explanation = api.explain("folder")
    text, page = reports.printed(explanation), reports.page(explanation)
    assert text.index("3 sessions") < text.index("quiet.jsonl") < text.index(RULE)
    assert (text.count("quiet.jsonl"), text.count("replaced history"), text.count("Compaction 2 of 2")) == (1, 1, 1)
    assert page.index('href="#s1-recap"') < page.index("<h2>Compaction 1 of 2") < page.index('id="s1-recap"')


@pytest.mark.slow
def test_report_gives_the_account_and_marks_each_compaction():
    litmus("report --output report.html", EXAMPLE)
    page, text = Path("report.html").read_text(), litmus("report", EXAMPLE).stdout
    for report in (page, text):
        assert "Never edit a migration" in report
        assert "197,320 tokens before, 22,100 tokens after" in report
    assert 'style="left: 60.0%"' in page
    assert "    ▁▃█│▁▁\n" in text
    assert "no verdict" in litmus("report --format junit", EXAMPLE, code=2).said
    copy = save(EXAMPLE.read_bytes())
    litmus("report", copy, "--output", Word(copy), code=2)
    assert copy.read_bytes() == EXAMPLE.read_bytes()


def test_routine_prunes_are_told_in_one_sentence():
    export = WRITERS["opencode-cli"]([("tool", f"cat {n}", f"The text of file {n}.") for n in range(5)])
    for number, message in enumerate(export["messages"][:4], start=1):
        message["parts"][0]["state"]["time"] = {"compacted": 1000 * number + 1}
    explanation = api.explain(save(export))
    for text in (reports.printed(explanation), reports.posted(explanation)):
        assert "4 compactions only cleared or cut old content" in text
        assert "Compaction 1 of" not in text
    assert "Compaction 4 of 4" in reports.printed(explanation, detail=Detail.FULL)


def test_a_sessions_text_is_only_ever_shown_as_text():
    markup = "<img src=x> [a](https://example.com) \x1b[2J"
    explanation = api.explain(
        save(claude_code([("user", f"Never paste {markup} anywhere"), ("compact", "<b>\n```\n\x1b[2J")]))
    )
    page, text = reports.page(explanation), reports.posted(explanation)
    assert "Never paste &lt;img" in page
    assert "<img" not in page
    assert "<b>" not in page
    assert not re.search(r"(?m)^(?!    ).*(?<!\\)(<img|<b>|\[a)", text)
    assert "\x1b" not in page + text + reports.printed(explanation, detail=Detail.FULL)


def test_a_session_of_many_compactions_fits_a_screen_and_counts_what_it_leaves_out():
    story = []
    for number in range(30):
        story += [("user", f"Never touch the {name} tables of shop {number}.") for name in ("billing", "refund")]
        story += [("assistant", "Fine."), ("compact", "We have been tidying up the code, and that is done.")]
    explanation = api.explain(save(claude_code(story)))
    text = reports.printed(explanation)
    assert len(text.splitlines()) <= 40
    assert text.count("You said") == 5
    assert (
        5 + sum(map(int, re.findall(r"Dropped: (\d+) message", text))) == explanation.sessions[0].said.not_found == 60
    )
    assert reports.printed(explanation, detail=Detail.FULL).count("You said") == 60
