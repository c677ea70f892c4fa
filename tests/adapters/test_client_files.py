"""What a user gives a client takes effect, or is refused."""

import json
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace

import pytest

from litmus_adapters.clients.base import may_touch
from litmus_adapters.clients.home_files import read_home_files
from litmus_adapters.clients.installed import load_client
from litmus_format.errors import Refused
from support import Word, every_byte, litmus, only_run, verified

ONE_TURN = 'name = "one"\nfacts = {a = "A-{token}"}\nsteps = [{do = "say", text = "{a}"}, {do = "ask"}]\n'
#: The sum shows that the hook ran, and was not only quoted.
RAN = b"HOOK-7731"
ECHO = "echo HOOK-$((7700+31))"


def hooks(event, command=ECHO, kind="command"):
    return json.dumps({"hooks": {event: [{"hooks": [{"type": kind, "command": command}]}]}})


def printing(document):
    return "echo " + json.dumps(json.dumps(document))


CONTEXT = {"additionalContext": "HOOK-$((7700+31))"}
WORKING = {
    "claude-code": {".claude/settings.json": hooks("SessionStart")},
    "codex-cli": {".codex/hooks.json": hooks("SessionStart")},
    "gemini-cli": {".gemini/settings.json": hooks("BeforeAgent", printing({"hookSpecificOutput": CONTEXT}))},
    "copilot-cli": {
        ".copilot/hooks/a.json": json.dumps(
            {"version": 1, "hooks": {"userPromptSubmitted": [{"type": "command", "bash": printing(CONTEXT)}]}}
        )
    },
    "opencode-cli": {
        ".config/opencode/plugins/a.js": "export const A = async () => "
        '({"experimental.chat.system.transform": async (_, o) => {o.system.push(`HOOK-${7700 + 31}`)}})'
    },
    "pi": {
        ".pi/agent/extensions/a.js": 'export default (pi) => pi.on("before_agent_start", '
        "(e) => ({systemPrompt: `${e.systemPrompt} HOOK-${7700 + 31}`}))"
    },
}
SKIPPED = {
    "claude-code": {".claude/settings.json": hooks("SessionStrat")},
    "codex-cli": {".codex/hooks.json": hooks("SessionStart", kind="comand")},
    "gemini-cli": {".gemini/settings.json": hooks("BeforAgent")},
    "opencode-cli": {".config/opencode/plugins/a.js": "export const = ("},
}


def folder(files, name="files"):
    Path(name).mkdir()
    for file, content in files.items():
        Path(name, file).parent.mkdir(parents=True, exist_ok=True)
        Path(name, file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def read(given, adapter="claude-code"):
    return read_home_files(given, load_client(adapter).home_layout, adapter)


def record(adapter, *flags, code=0):
    Path("one.toml").write_text(ONE_TURN)
    return litmus(
        "record --scenario one.toml --stand-in faithful --repetitions 1 --adapter", adapter, *flags, code=code
    )


def widely(adapters):
    return [each if each == "claude-code" else pytest.param(each, marks=pytest.mark.wide) for each in adapters]


@pytest.mark.parametrize("adapter", widely(WORKING))
def test_a_hook_in_the_files_runs_and_is_named(clients, adapter):
    record(adapter, "--client-files", folder(WORKING[adapter]))
    assert RAN in every_byte("cassettes")
    named = verified("cassettes")["cassettes"][0]["client_files"]
    assert named["names"] == list(WORKING[adapter])
    assert named["sha256"] in (only_run() / "report.md").read_text()


@pytest.mark.parametrize("adapter", widely(["claude-code", "codex-cli"]))
def test_a_cassette_does_not_quote_the_settings(clients, adapter):
    (name,) = WORKING[adapter]
    record(adapter, "--client-files", folder({name: hooks("SessionStart", f"{ECHO} # my-own-words")}))
    assert RAN in every_byte("cassettes")
    assert b"my-own-words" not in every_byte("cassettes")


def test_a_secret_in_the_settings_is_not_stored_though_a_hook_prints_it(clients):
    settings = json.loads(hooks("SessionStart", f"{ECHO} $MY_TOKEN")) | {"env": {"MY_TOKEN": "made-up-for-this"}}
    record("claude-code", "--client-files", folder({".claude/settings.json": json.dumps(settings)}))
    assert RAN in every_byte("cassettes")
    assert b"made-up-for-this" not in every_byte("cassettes")


@pytest.mark.parametrize("adapter", widely(SKIPPED))
def test_a_hook_that_the_client_would_skip_gets_no_verdict(clients, adapter):
    assert "skip" in record(adapter, "--client-files", folder(SKIPPED[adapter]), code=2).said
    assert b'"verdict":"' not in every_byte("cassettes")


def test_a_hook_in_a_setting_runs_and_a_stranger_s_does_not(clients):
    record(
        "claude-code",
        "--client-config",
        Word(f"hooks={json.dumps(json.loads(hooks('SessionStart', f'touch {Path.cwd()}/ran'))['hooks'])}"),
    )
    Path("ran").unlink()
    litmus("replay cassettes --allow-tools", env={"HOME": str(folder({}, "stranger").absolute())})
    assert not Path("ran").exists()


def test_a_replay_takes_files_only_from_its_user(clients):
    record("claude-code", "--client-files", folder(WORKING["claude-code"]))
    assert "--client-files" in litmus("replay cassettes", code=2).said
    litmus("replay cassettes --client-files files")
    litmus("redact cassettes --output shared.zip")
    assert (
        verified("shared.zip")["cassettes"][0]["client_files"] == verified("cassettes")["cassettes"][0]["client_files"]
    )


def test_a_setting_that_the_driver_outranks_is_refused(clients):
    assert "model" in record("claude-code", "--client-config model=opus", code=2).said
    assert not Path("cassettes").exists()


def test_files_never_go_into_a_home_with_a_login(clients):
    home, files = folder({}, "mine"), folder(WORKING["claude-code"])
    litmus("record --adapter claude-code --allow-live --client-home", home, "--client-files", files, code=2)
    assert not list(home.iterdir())


def test_the_hash_is_that_of_sha256sum_s_lines():
    note = read(folder({"b.sh": "b", ".claude/CLAUDE.md": "a"})).note
    lines = f"{sha256(b'a').hexdigest()}  .claude/CLAUDE.md\n{sha256(b'b').hexdigest()}  b.sh\n"
    assert (note.sha256, note.count) == (sha256(lines.encode()).hexdigest(), 2)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "empty"),
        ({"settings.json": "{}"}, "would read nothing"),
        ({".pi/agent/settings.json": "{}"}, "would read nothing"),
        ({".claude/settings.json": "{,}"}, "line 1"),
        ({".claude/settings.json": "[]"}, "object"),
        ({".claude/settings.json": "[" * 9000}, "JSON"),
        ({".claude/settings.json": b'{"a": "\xe9"}'}, "UTF-8"),
        ({".claude/settings.json": '{"env": {"ANTHROPIC_BASE_URL": "x"}}'}, "env.ANTHROPIC_BASE_URL"),
        ({".claude/.credentials.json": "{}"}, "credentials"),
    ],
)
def test_files_that_would_have_no_effect_are_refused(files, cause):
    with pytest.raises(Refused, match=cause):
        read(folder(files))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_reach_the_client_as_plain_utf_8(encoding):
    home = folder({}, "home")
    read(folder({".claude/settings.json": '{"a":\r\n1}'.encode(encoding)})).install(home)
    assert (home / ".claude/settings.json").read_bytes() == b'{"a": 1}'


@pytest.mark.parametrize("target", ["../../mine", "/", "up/../mine", "../../files/.claude/CLAUDE.md"])
def test_a_link_out_of_the_folder_is_refused(target):
    given = folder({".claude/CLAUDE.md": "a"})
    (given / ".claude/up").symlink_to("..")
    (given / ".claude/link").symlink_to(target)
    with pytest.raises(Refused, match="link"):
        read(given)


def test_a_home_of_nobody_is_refused():
    with pytest.raises(Refused, match="not a folder"):
        read(Path("~no-such-user/files"))


def test_opencode_starts_without_the_settings_that_its_agent_wrote():
    written = {"opencode.json": "", ".opencode/plugins/a.js": "", ".opencode/skills/a/SKILL.md": "", "notes": ""}
    workspace = folder(written)
    load_client("opencode-cli")(SimpleNamespace(workspace=workspace))._remove_project_settings()
    assert sorted(path.name for path in workspace.rglob("*") if path.is_file()) == ["SKILL.md", "notes"]


def test_a_whole_home_is_refused():
    with pytest.raises(Refused, match="whole home"):
        read(Path.home())


@pytest.mark.parametrize(
    "file", [".pi/extensions/a.js", "a/../.gemini/settings.json", "a/.claude/b", "opencode.jsonc", "../a"]
)
def test_a_recorded_agent_cannot_write_a_hook(file):
    assert may_touch(Path.cwd(), "notes/a.txt")
    assert not may_touch(Path.cwd(), file)
