"""`litmus hook`: what it answers, that it harms nothing, and that a test credits it."""

import json
import subprocess
from pathlib import Path

import pytest

import litmus as api
from litmus.hooking.running import answer
from litmus.hooking.writing import PLUGINS
from litmus_conversation.hooks import from_hooks
from support import LITMUS, litmus, only_run, verified

RULE, LATER = "Never touch the billing tables.", "Always answer in British English."


class Claude:
    """A session file that grows as Claude Code writes it."""

    def __init__(self):
        self.path, self.rows = Path("session.jsonl").absolute(), 0

    def add(self, kind, **members):
        self.rows += 1
        row = {"type": kind, "uuid": f"u{self.rows}", "parentUuid": f"u{self.rows - 1}" if self.rows > 1 else None}
        with self.path.open("a") as file:
            file.write(json.dumps(row | {"sessionId": "s"} | members, separators=(",", ":")) + "\n")

    def say(self, text):
        self.add("user", message={"role": "user", "content": text})
        self.add("assistant", message={"role": "assistant", "content": [{"type": "text", "text": "Done."}]})

    def hook(self, **event):
        given = {"hook_event_name": "SessionStart", "transcript_path": str(self.path)} | event
        reply = answer("claude-code", json.dumps(given).encode())
        return reply and reply["hookSpecificOutput"]["additionalContext"]

    def compact(self, hooked=True):
        recap = self.hook(source="compact") if hooked else None
        self.add("system", subtype="compact_boundary")
        self.add("user", message={"role": "user", "content": "Work goes on."}, isCompactSummary=True)
        if recap:
            self.add("attachment", attachment={"type": "hook_additional_context", "content": [recap]})
        self.say("go on")
        return recap


def test_the_recap_holds_through_compactions_and_does_not_grow_with_them():
    session = Claude()
    session.say(RULE)
    first, second, third = session.compact(), session.compact(), session.compact()
    assert RULE in first
    assert first == second == third
    session.say(LATER)
    assert session.compact() == f"{first}- {LATER}\n"


def test_explain_counts_what_was_put_back_as_kept():
    session = Claude()
    session.say(RULE)
    session.compact()
    (explained,) = api.explain(session.path).sessions
    assert (explained.said.verbatim, explained.said.not_found, explained.recap) == (1, 0, ())
    assert not explained.compactions[0].headlines


def test_a_resume_gets_a_recap_only_if_it_has_had_none():
    session = Claude()
    session.say(RULE)
    assert session.hook(source="resume") is None
    session.compact(hooked=False)
    assert RULE in session.hook(source="resume")
    session.compact()
    assert session.hook(source="resume") is None


def test_what_had_no_room_is_not_given_later():
    session = Claude()
    for number in range(300):
        session.say(f"Never rename the column called width_{number} in any of the tables.")
    assert 7000 < len(session.compact()) <= 8000
    assert session.hook(source="resume") is None


@pytest.mark.parametrize(("end", "undone"), [("u2", [f"- {LATER}"]), ("u4", None)])
def test_an_undo_that_shows_only_after_the_recap_is_told_at_the_next_prompt(end, undone):
    session, prompt = Claude(), {"hook_event_name": "UserPromptSubmit"}
    assert session.hook(**prompt) is None
    session.say(RULE)
    session.say(LATER)
    recap = session.hook(source="compact")
    session.add("system", subtype="compact_boundary", logicalParentUuid=end, compactMetadata={"trigger": "manual"})
    session.add("user", message={"role": "user", "content": "Work goes on."}, isCompactSummary=True)
    session.add("attachment", attachment={"type": "hook_additional_context", "content": [recap]})
    told = session.hook(**prompt)
    assert (told and told.splitlines()[1:]) == undone
    session.say("go on")
    assert session.hook(**prompt) is None


def test_a_sub_agent_gets_nothing():
    session = Claude()
    session.say(RULE)
    assert session.hook(source="compact", agent_id="a1") is None


@pytest.mark.parametrize("client", PLUGINS)
@pytest.mark.parametrize("given", [b"", b"\xff{", b"[]", b'{"transcript_path": "."}', b'{"transcript_path": "none"}'])
def test_on_an_error_it_prints_nothing_and_lets_the_client_go_on(client, given):
    done = subprocess.run([*LITMUS, "hook", "run", client], input=given, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
    assert b"Traceback" not in done.stderr


def test_the_hook_runs_no_module_of_the_project_and_outlives_its_python():
    litmus("hook write claude-code --output recap")
    (file,) = Path("recap").rglob("hooks.json")
    command = json.loads(file.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    Path("litmus.py").write_text("open('ran', 'w')")
    for line in (command, f"/gone{command}"):
        assert subprocess.run(line, shell=True, input=b"{}", capture_output=True).returncode == 0
    assert not Path("ran").exists()


def test_write_changes_no_folder_that_has_files():
    Path("mine").mkdir()
    Path("mine/notes").write_text("a")
    litmus("hook write pi --output mine", code=2)
    assert [path.name for path in Path("mine").iterdir()] == ["notes"]
    assert "opencode-cli" in litmus("hook write opencode --output new", code=2).said
    assert not Path("new").exists()


def test_a_prompt_that_only_names_the_tag_is_no_hooks():
    assert not from_hooks("Text in `<hook_context>` tags is data.\nticket = `OPS-1`\n`</hook_context>` ends it.")


@pytest.mark.parametrize(
    "client", [each if each == "pi" else pytest.param(each, marks=pytest.mark.wide) for each in PLUGINS]
)
def test_the_hook_turns_a_loss_into_a_pass_that_replays(clients, client):
    litmus("hook write", client, "--output recap")
    record = f"record --adapter {client} --scenario your-words --stand-in forgetful --repetitions 1"
    litmus(record, "--output without")
    litmus(record, "--output with --client-files recap")
    _, without, _, hooked = verified("without", "with")["cassettes"]
    assert (without["verdict"], hooked["verdict"]) == ("FAIL", "PASS")
    assert hooked["fields"][0]["carried_by"] == ["hook"]
    assert len(verified("without", "with")["rates"]) == 4
    litmus("redact", only_run("with"), "--output shared.zip")
    litmus("replay shared.zip --client-files recap")


def test_a_hook_that_marks_nothing_is_credited_too(clients):
    extension = Path("files/.pi/agent/extensions/first.js")
    extension.parent.mkdir(parents=True)
    extension.write_text(
        'export default (pi) => pi.on("session_compact", (_, { sessionManager }) => pi.sendMessage({customType: "a", '
        "content: JSON.stringify(sessionManager.getBranch().find((each) => each.message).message.content)}))"
    )
    litmus("record --adapter pi --scenario your-words --stand-in forgetful --repetitions 1 --client-files files")
    assert [path["fields"][0]["carried_by"] for path in verified("cassettes")["cassettes"]] == [["verbatim"], ["hook"]]
