"""`record -- CLIENT`, with each pinned client as its user has set it up."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from litmus.wrapping import claude_settings
from litmus.wrapping.program import inspect
from litmus_adapters.clients.claude_code import ClaudeCode
from litmus_conversation.dialects import dialect_for
from litmus_format.bundles import open_cassette
from litmus_format.errors import Refused
from support import LITMUS, every_byte, litmus, only_run
from support.internet import Internet
from support.upstream import Upstream, speaking
from support.users import KEY, USERS

#: Two run with every change, and the slower ones under `make wide`.
EACH = [pytest.param(name, marks=[] if name in ("claude", "codex") else pytest.mark.wide) for name in USERS]


def wrap(words, name, variables, code=0):
    Path("work").mkdir(exist_ok=True)
    command = [*USERS[name].headless, "MARK"]
    return litmus(words, "--", *command, env=variables, cwd="work", input="", code=code)


def model_calls(server):
    return [call for call in server.calls if call.command == "POST" and dialect_for(call.path)]


def stored():
    return open_cassette(only_run("work/cassettes")).exchanges


@pytest.fixture
def internet():
    with Internet() as every_host:
        yield every_host


@pytest.fixture
def fakes(monkeypatch, tmp_path):
    """Commands with the clients' names, and a home."""
    for name in (*USERS, "npx", "mine.sh"):
        Path(name).write_text("#!/bin/sh\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)


@pytest.mark.usefixtures("clients")
@pytest.mark.parametrize("name", EACH[:-1])
def test_its_default_provider_is_recorded_with_no_telemetry_and_replays_in_another_home(name, internet):
    variables = USERS[name].settle() | internet.environment
    wrap("record --allow-live", name, variables)
    calls = [exchange for exchange in stored() if exchange.method == "POST"]
    assert [exchange.request_body for exchange in calls] == [call.body for call in model_calls(internet)]
    assert {exchange.url.split("/")[2] for exchange in calls} == {USERS[name].provider}
    internet.calls.clear()
    shutil.rmtree("home")
    variables |= USERS[name].settle(home="other-home")
    without_keys = {variable: value for variable, value in variables.items() if value != KEY}
    assert "matched" in wrap("replay cassettes", name, without_keys).said
    assert not internet.calls


@pytest.mark.usefixtures("clients")
@pytest.mark.parametrize("name", EACH)
def test_the_server_in_its_settings_is_recorded_and_is_not_called_by_the_stand_in(name, internet):
    with Upstream(speaking()) as local:
        variables = USERS[name].settle(local.url) | internet.environment | {"NO_PROXY": "localhost,127.0.0.1"}
        wrap("record --allow-live", name, variables)
        assert len([exchange for exchange in stored() if dialect_for(exchange.url)]) == len(model_calls(local)) > 0
        local.calls.clear()
        internet.calls.clear()
        assert "with the stand-in model" in wrap("record --stand-in faithful", name, variables).said
    assert not local.calls + internet.calls


@pytest.mark.usefixtures("clients")
@pytest.mark.parametrize("name", EACH)
def test_it_does_not_go_past_a_base_url(name, internet):
    with Upstream(speaking()) as local:
        variables = USERS[name].settle("https://gateway.test") | internet.environment
        wrap(f"record --allow-live --base-url {local.url}{USERS[name].base_path}", name, variables)
    assert model_calls(local)
    assert not model_calls(internet)


@pytest.mark.usefixtures("clients")
def test_a_key_for_another_provider_does_not_go_to_a_base_url(internet):
    with Upstream(speaking()) as local:
        variables = USERS["pi"].settle() | internet.environment | {"OPENAI_API_KEY": "", "ANTHROPIC_API_KEY": KEY}
        assert "past --base-url" in wrap(f"record --allow-live --base-url {local.url}/v1", "pi", variables, 1).said
        assert "--api anthropic" in wrap(f"record --allow-live --base-url {local.url}/v1", "claude", variables, 2).said
        scripted = f"record --adapter claude-code --allow-live --base-url {local.url}/v1"
        assert "--api anthropic" in litmus(scripted, env=variables, code=2).said
    assert not local.calls + model_calls(internet)


@pytest.mark.usefixtures("clients")
def test_a_proxy_in_claude_codes_settings_is_gone_through(internet):
    variables = USERS["claude"].settle()
    network = {"HTTPS_PROXY": internet.url, "NODE_EXTRA_CA_CERTS": str(internet.roots)}
    write("home/.claude/settings.json", settings := json.dumps({"env": network}))
    own = json.dumps({"env": {"ANTHROPIC_MODEL": "chosen-by-a-flag"}})
    litmus("record --allow-live -- claude -p MARK", f"--settings={own.replace(' ', '')}", env=variables, input="")
    assert internet.hosts_asked("chosen-by-a-flag")
    assert b"chosen-by-a-flag" in open_cassette(only_run()).exchanges[0].request_body
    assert Path("home/.claude/settings.json").read_text() == settings


@pytest.mark.usefixtures("clients")
def test_a_login_is_recorded_and_kept_off_the_disk(internet):
    variables = USERS["claude"].settle() | internet.environment | {"ANTHROPIC_API_KEY": ""}
    login = ClaudeCode.made_up_login({})
    for name, content in login.items():
        write(f"home/{name}", json.dumps(content))
    wrap("record --allow-live", "claude", variables)
    token = model_calls(internet)[0].headers["authorization"].split()[1]
    assert token.encode() not in every_byte("work/cassettes")
    assert all(dialect_for(exchange.url) for exchange in stored())


@pytest.mark.usefixtures("fakes")
@pytest.mark.parametrize(
    ("command", "adapter", "client", "position"),
    [
        ("./claude -p codex", None, "claude-code", 0),
        ("npx -y @openai/codex@latest", None, "codex-cli", 2),
        ("mine.sh claude", None, None, None),
        ("npx agent --provider gemini", None, None, None),
        ("mine.sh", "pi", "pi", None),
    ],
)
def test_a_client_is_known_by_its_command_or_by_its_adapter(command, adapter, client, position):
    program = inspect(command.split(), adapter)
    assert (program.client and program.client.adapter, program.position) == (client, position)


@pytest.mark.usefixtures("fakes")
@pytest.mark.parametrize(
    ("command", "file", "text", "encoding"),
    [
        ("claude", ".claude/settings.local.json", '{"env":{"ANTHROPIC_BASE_URL":"https:\\/\\/gw.test"}}', "utf-8-sig"),
        (
            "claude --settings mine.json",
            "mine.json",
            '{"env": {"ANTHROPIC_BEDROCK_BASE_URL": "https://gw.test"}}',
            "utf-16",
        ),
        (
            "codex",
            "home/.codex/work.config.toml",
            "# base_url = 'https://old.test'\r\nbase_url = 'https://gw.test'",
            "utf-8",
        ),
        ("npx ANTHROPIC_BASE_URL=https://gw.test claude", "none", "", "utf-8"),
        ("codex -c openai_base_url=https://gw.test", "none", "", "utf-8"),
        ("opencode", "opencode.jsonc", '{"options": {"baseURL": "{env:GATEWAY}", }} // mine', "utf-8"),
        ("gemini", ".env", "API_BASE_URL=https://app.test\nCODE_ASSIST_ENDPOINT=https://gw.test", "utf-8"),
    ],
)
def test_an_endpoint_is_found_as_its_user_wrote_it(command, file, text, encoding, monkeypatch):
    monkeypatch.setenv("GATEWAY", "https://gw.test")
    write(file, text, encoding)
    assert inspect(command.split()).endpoints == ("https://gw.test",)


@pytest.mark.usefixtures("fakes")
@pytest.mark.parametrize("command", ["claude --bg hello", "codex --remote=ws://a.test", "opencode attach x", "codex"])
def test_a_command_whose_calls_would_be_missed_is_refused(command):
    if command == "codex":
        write("home/.codex/.env", "export https_proxy=http://office.test:3128\n")
    with pytest.raises(Refused):
        inspect(command.split())


@pytest.mark.usefixtures("fakes")
def test_a_proxy_that_an_administrator_has_fixed_is_refused(monkeypatch):
    write("managed.json", '{"env": {"HTTPS_PROXY": "http://office.test"}}')
    monkeypatch.setattr(claude_settings, "CLAUDE_MANAGED", ["managed.json"])
    with pytest.raises(Refused, match="HTTPS_PROXY"):
        inspect(["claude"])


def test_on_macos_a_login_keeps_the_home_that_the_keychain_is_found_by(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "darwin")
    variables = ClaudeCode.login_environment(tmp_path)
    assert (variables["HOME"], variables["CLAUDE_CONFIG_DIR"]) == (os.environ["HOME"], str(tmp_path / ".claude"))
    assert "CLAUDE_CONFIG_DIR" not in ClaudeCode.login_environment(Path.home())


@pytest.mark.usefixtures("clients")
def test_bare_record_tests_the_client_that_has_a_key_and_lists_several():
    assert "litmus login claude-code" in litmus("record --allow-live", code=2).said
    assert "gemini-cli" in litmus("record --allow-live --dry-run", env={"GEMINI_API_KEY": KEY}).stdout
    several = litmus("record --allow-live", env={"OPENAI_API_KEY": KEY}, code=2, input="").stderr
    assert "  litmus record --allow-live --adapter codex-cli\n" in several
    with Upstream(speaking()) as local:
        one = Path("one").absolute()
        one.mkdir()
        (one / "claude").symlink_to(Path(os.environ["LITMUS_CLIENTS"], "claude"))
        flags = f"record --allow-live --base-url {local.url} --profile opaque-task-contract --repetitions 1"
        said = litmus(flags, env={"LITMUS_CLIENTS": str(one)}).stderr
    assert said.index("claude-code opaque-task-contract manual") < said.index("PASS")


@pytest.mark.usefixtures("clients")
def test_on_a_terminal_bare_record_asks_which_of_several():
    ours, theirs = os.openpty()
    os.write(ours, b"nonsense\n1\n")
    command, variables = [*LITMUS, "record", "--allow-live", "--dry-run"], os.environ | {"OPENAI_API_KEY": KEY}
    plan = subprocess.check_output(command, stdin=theirs, stderr=theirs, env=variables, text=True, timeout=120)
    assert "codex-cli" in plan
    assert os.read(ours, 9999).count(b"Which client") == 2
