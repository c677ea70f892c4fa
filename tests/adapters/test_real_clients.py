"""Profiles on the real clients: what each one keeps, and who is blamed for the rest."""

import json
import zipfile
from pathlib import Path

import pytest

from litmus_adapters.clients.installed import load_client
from litmus_conversation.dialects.neutral import Answer, ToolCall
from litmus_standin.model import StandIn
from litmus_standin.tools import run_command
from litmus_suites.sentences.continuity import QUESTION, RULES
from support import CORPUS, FIELDS, ROOT, Word, every_byte, litmus, losses, only_run, verified
from support.upstream import Upstream, speaking

pytestmark = pytest.mark.usefixtures("clients")

ONE = "record --profile opaque-task-contract --repetitions 1 --adapter"
KEY = "made-up-key-0123456789abcdef"


def paths(*flags, **options):
    litmus(ONE, *flags, **options)
    return verified("cassettes")["cassettes"]


def carriers(path):
    return {field["name"]: field["carried_by"] for field in path["fields"]}


@pytest.mark.wide
def test_the_reference_matrix_passes_and_verifies_with_no_client():
    litmus("record --adapter codex-cli --adapter opencode-cli --stand-in faithful")
    report = json.loads(
        litmus("verify cassettes/ --json --require-pass", env={"PATH": "", "LITMUS_CLIENTS": "none"}).stdout
    )
    assert [path["verdict"] for path in report["cassettes"]] == ["PASS"] * 24
    assert [(pair["lost"], pair["shared"]) for pair in report["runs"][0]["pairs"]] == [([], [])] * 12
    assert {path["source"] for path in report["cassettes"]} == {"stand-in"}


def test_under_a_forgetful_summary_codex_keeps_what_the_user_said_and_opencode_nothing():
    codex_baseline, codex, opencode_baseline, opencode = paths("codex-cli,opencode-cli --stand-in forgetful")
    assert codex_baseline["verdict"] == opencode_baseline["verdict"] == "PASS"
    assert losses(opencode) == dict.fromkeys(FIELDS, "in-summary")
    assert losses(codex) == {"artifact_sha256": "in-summary"}
    assert carriers(codex) == {name: ["verbatim"] for name in FIELDS} | {"artifact_sha256": []}


def test_the_stand_in_reaches_a_shell_that_takes_only_javascript():
    assert [path["verdict"] for path in paths("codex-cli --stand-in faithful --model gpt-6-sol")] == ["PASS"] * 2


def test_an_acp_agent_is_added_by_a_file_alone():
    agent = ROOT / "docs" / "opencode-acp.toml"
    found = paths(agent, "--stand-in faithful")
    assert [(path["adapter"], path["verdict"]) for path in found] == [("opencode-acp", "PASS")] * 2
    baseline = Path("cassettes", found[0]["path"])
    assert "--adapter FILE.toml" in litmus("replay", baseline, code=2).said
    litmus("replay", baseline, "--adapter", agent)


def test_pi_cuts_tool_output_before_its_summariser_sees_it():
    said = litmus(
        "record --adapter pi --stand-in faithful --profile tool-output-state --repetitions 1 --shard 2/2"
    ).said
    assert "The adapter set compaction.keepRecentTokens=300." in said
    (path,) = verified(only_run() / "01.cassette.jsonl")["cassettes"]
    assert set(losses(path).values()) == {"before-summary"}


def test_pis_task_goes_through_the_prompt_that_its_users_history_does():
    _, path = paths("pi --stand-in forgetful")
    assert losses(path) == dict.fromkeys(FIELDS, "in-summary")
    shown = json.loads(litmus("show --json", only_run() / "02.cassette.jsonl").stdout)
    (summary,) = [json.dumps(each) for each in shown["exchanges"] if each["kind"] == "summary"]
    assert "PREFIX of a turn" not in summary
    litmus("replay cassettes")


def test_a_pi_run_of_the_last_release_is_replayed_with_the_setting_that_it_had():
    with zipfile.ZipFile(CORPUS / "scoring-2" / "clients.zip") as bundle:
        bundle.extractall(".", [name for name in bundle.namelist() if name.startswith("pi/")])
    litmus("replay pi --allow-tools")


def test_both_of_pis_summaries_of_a_split_turn_count():
    standin = StandIn("faithful")

    def model(prompt):
        answer = standin(prompt)
        if prompt.holds("PREFIX of a turn"):
            return Answer("The user sent one more message, and it was acknowledged.")
        if prompt.holds("<conversation>"):
            return Answer(f"{answer.text}\n{RULES}")  # which the other call's prompt has too
        return answer

    steps = '{do = "say", text = "{b}"}, {do = "say", text = "That is all."}, {do = "compact"}, {do = "ask"}'
    Path("split.toml").write_text(f'name = "split"\nfacts.b = "c-{{token}}"\nsteps = [{steps}]')
    with Upstream(speaking(model)) as upstream:
        live = f"--allow-live --base-url {upstream.url}/v1 --model m --client-config compaction.keepRecentTokens=1"
        litmus("record --adapter pi --scenario split.toml --repetitions 1", live, env={"OPENAI_API_KEY": KEY})
    _, path = verified("cassettes")["cassettes"]
    assert (path["verdict"], carriers(path)) == ("PASS", {"b": ["summary"]})


def test_a_careless_model_is_blamed_for_its_own_slip():
    assert [losses(path) for path in paths("codex-cli --stand-in careless")] == [{"sentinel": "in-answer"}] * 2


def test_codex_token_budget_drops_the_history_before_any_summary():
    _, path = paths("codex-cli --stand-in faithful --client-config features.token_budget=true")
    assert (path["verdict"], losses(path)) == ("FAIL", dict.fromkeys(FIELDS, "before-summary"))


@pytest.mark.parametrize(("behaviour", "lost"), [("faithful", {}), ("forgetful", {"artifact_sha256": "unknown"})])
def test_codexs_own_provider_uses_a_websocket_and_an_encrypted_item(behaviour, lost):
    _, path = paths(f"codex-cli --stand-in {behaviour} --client-config model_provider=openai")
    assert (losses(path), carriers(path)["artifact_sha256"]) == (lost, ["opaque"])
    shown = json.loads(litmus("show --json", only_run() / "02.cassette.jsonl").stdout)
    assert {exchange["status"] for exchange in shown["exchanges"]} == {101}
    litmus("replay cassettes --allow-tools", env={"LITMUS_CONFIG_DIR": "stranger"})
    over_http = "--client-config model_provider=litmus --client-config model_providers.litmus.name=OpenAI"
    litmus("replay cassettes --match facts", over_http)


def test_the_probe_sees_codex_redo_work_that_its_summary_forgot():
    litmus("record --adapter codex-cli --profile wait-for-user-state --repetitions 1 --probe --stand-in forgetful")
    baseline, path = verified("cassettes")["cassettes"]
    assert (baseline["verdict"], path["verdict"]) == ("PASS", "FAIL")
    assert "redid the completed action" in path["reason"]


@pytest.mark.parametrize(
    ("adapter", "fault", "reason"),
    [
        ("codex-cli", "empty", "put its previous reply in the summary's place"),
        ("opencode-cli", "cut", "a summary that was cut short"),
        ("claude-code", "refusal", "a refusal as the summary"),
        ("gemini-cli", "refusal", "a refusal as the summary"),
    ],
)
def test_a_client_that_accepts_a_failed_summary_is_blamed(adapter, fault, reason):
    _, path = paths(adapter, f"--stand-in faithful --fault {fault}")
    assert path["verdict"] == "FAIL"
    assert reason in path["reason"]
    assert {field["whose"] for field in path["fields"] if field["lost_at"]} == {"client"}


@pytest.mark.parametrize("adapter", ["claude-code", "codex-cli", "gemini-cli", "opencode-cli"])
def test_live_a_tool_call_in_phase_two_fails_and_the_key_is_in_no_file(adapter):
    standin, offered = StandIn("faithful"), []

    def model(prompt):
        offered.extend(prompt.tools)
        if QUESTION in prompt.messages[-1].text or QUESTION in prompt.messages[-2].text:
            peek = run_command(offered, "cat artifact.txt")
            if not any(message.call and "cat " in message.call.arguments for message in prompt.messages):
                return Answer(calls=(ToolCall(peek.name, peek.arguments, "call_peek"),))
        return standin(prompt)

    with Upstream(speaking(model)) as upstream:
        base = upstream.url + "/v1" * (adapter in ("codex-cli", "opencode-cli"))
        live = f"--allow-live --base-url {base} --api-key-env MINE --model {load_client(adapter).default_model}"
        (path,) = paths(adapter, "--boundary none", live, env={"MINE": KEY})
    assert (path["source"], path["verdict"]) == ("live", "FAIL")
    assert "after the boundary" in path["reason"]
    assert KEY in str(upstream.calls[0].headers)
    assert KEY.encode() not in every_byte(".")
    ran = b"litmus artifact" in upstream.calls[-1].body.rpartition(b"cat artifact.txt")[2]
    assert ran == (adapter == "gemini-cli")  # it asks no permission for a command that only reads


def test_replay_tells_a_lost_fact_from_a_changed_prompt():
    paths("codex-cli --stand-in faithful")
    said = litmus("replay cassettes --match facts --client-config features.token_budget=true", code=1).said
    assert f"Lost on the way to the last request: {', '.join(FIELDS)}." in said
    prompt = ["--client-config", Word('instructions="You are another agent."')]
    assert '+ "You are another agent."' in litmus("replay cassettes", *prompt, code=1).said
    litmus("replay cassettes --match facts", *prompt)


def test_an_unsupported_boundary_is_listed_and_not_scored():
    planned = litmus(ONE, "gemini-cli --boundary manual,resume --dry-run")
    assert "--boundary manual" in planned.stderr
    assert [line.split()[2] for line in planned.stdout.splitlines()[1:]] == ["none", "resume"]
    assert "Nothing can be recorded" in litmus(ONE, "gemini-cli --boundary manual --stand-in faithful", code=2).said
    assert not Path("cassettes").exists()


def test_doctor_finds_the_pinned_versions():
    found = json.loads(litmus("doctor --json").stdout)["clients"]
    pinned = json.loads((Path(found[0]["path"]).parents[2] / "package.json").read_text())["dependencies"]
    from_npm = [client for client in found if client["install"].startswith("npm")]
    assert all(client["validated"] for client in found if client["path"])
    assert sorted(client["version"] for client in from_npm) == sorted(pinned.values())
