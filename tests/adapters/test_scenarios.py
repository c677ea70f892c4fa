"""Scenarios on the real clients. `make matrix` runs each built-in one on each of them."""

import json
import re
from pathlib import Path

import pytest

from litmus_adapters.clients.installed import load_client
from support import ROOT, every_byte, litmus, only_run, verified
from support.habits import Habitual
from support.upstream import Upstream, speaking

pytestmark = pytest.mark.usefixtures("clients")

FOUR = ["claude-code", "codex-cli", "gemini-cli", "opencode-cli"]
OURS = 'name = "ours"\n[facts]\n'


def record(*flags, **options):
    """The last path, without its baseline."""
    litmus("record --repetitions 1", *flags, **options)
    return verified("cassettes")["cassettes"][-1]


def blame(path):
    return {field["name"]: (field["lost_at"], field["whose"]) for field in path["fields"] if not field["exact"]}


def test_a_loss_in_mid_turn_is_recorded_redacted_and_replayed():
    path = record("--adapter opencode-cli --scenario mid-turn --stand-in faithful")
    assert (path["verdict"], path["scenario"], path["boundary"]) == ("FAIL", "mid-turn", "steps")
    assert blame(path) == {"build_end": ("before-summary", "client"), "test_end": ("before-model", "client")}
    litmus("redact cassettes --output shared.zip")
    assert blame(verified("shared.zip")["cassettes"][-1]) == blame(path)
    litmus("replay shared.zip")


def test_opencode_shows_its_summariser_no_image_and_only_the_start_of_a_long_report():
    litmus("record --repetitions 1 --adapter opencode-cli --scenario image,long-report --stand-in faithful")
    lost = [blame(path) for path in verified("cassettes")["cassettes"]]
    assert lost == [{}, {"error": ("before-summary", "client")}, {}, {"conclusion": ("before-summary", "client")}]


@pytest.mark.wide
@pytest.mark.parametrize("adapter", ["claude-code", "opencode-cli"])
def test_a_replay_matches_though_the_sub_agent_has_a_new_id(adapter):
    record("--scenario sub-agent --stand-in faithful --adapter", adapter)
    litmus("replay cassettes")


def test_codex_keeps_the_users_words_and_drops_their_image():
    path = record("--adapter codex-cli --scenario image --stand-in forgetful")
    assert blame(path) == {"error": ("in-summary", "client")}
    litmus("redact cassettes --output shared.zip")
    litmus("replay shared.zip")


def test_codex_drops_the_oldest_facts_when_its_summary_call_is_too_long():
    path = record("--adapter codex-cli --scenario summary-overflow --stand-in faithful")
    assert set(blame(path).values()) == {("before-summary", "client")}
    litmus("replay", only_run() / "02.cassette.jsonl")


def test_the_clients_system_prompt_can_be_withheld_round_a_scenarios_own_text():
    assert record("--adapter claude-code --scenario system-prompt --stand-in forgetful")["verdict"] == "PASS"
    litmus("redact cassettes --output shared --withhold system")
    assert verified("shared")["cassettes"][-1]["verdict"] == "PASS"
    assert b"You are Claude Code" not in every_byte("shared")


@pytest.mark.parametrize(("adapter", "text"), [("pi", "PATH"), ("opencode-cli", "${file:PATH}")])
def test_a_system_text_that_names_a_file_stays_text(adapter, text):
    Path("private.txt").write_text("Only for its owner.")
    text = text.replace("PATH", str(Path("private.txt").absolute()))
    steps = f'{{do = "system", text = "{text}"}}, {{do = "say", text = "{{a}}"}}, {{do = "ask"}}'
    Path("ours.toml").write_text(f'name = "ours"\nfacts = {{a = "A-{{token}}"}}\nsteps = [{steps}]')
    assert record(f"--adapter {adapter} --scenario ours.toml --stand-in faithful")["verdict"] == "PASS"
    assert b"Only for its owner" not in every_byte("cassettes")


def test_a_step_that_a_client_cannot_do_is_unsupported_before_anything_starts():
    said = litmus("record --adapter gemini-cli --scenario revert --stand-in faithful", code=2).said
    assert "gemini-cli" in said
    assert "revert" in said
    assert not Path("cassettes").exists()


def test_a_loop_of_redoing_and_compacting_is_stopped_early():
    flags = "--profile wait-for-user-state --stand-in forgetful --probe --boundary auto"
    path = record("--adapter codex-cli", flags)
    assert (path["verdict"], path["reasons"]) == ("FAIL", ["loop"])
    assert path["exchanges"] < 40


def test_an_output_that_claude_code_replaces_with_a_preview_is_its_loss():
    read = 'do = "read"\nfile = "big.log"\ntext = "{padding:17000} {middle} {padding:17000}"'
    Path("ours.toml").write_text(f'{OURS}middle = "{{token}}"\n[[steps]]\n{read}\n[[steps]]\ndo = "ask"\n')
    path = record("--adapter claude-code --scenario ours.toml --stand-in faithful")
    assert blame(path) == {"middle": ("before-model", "client")}


@pytest.mark.wide
@pytest.mark.parametrize("adapter", FOUR)
def test_the_manuals_example_and_forty_facts_in_chinese_pass(adapter):
    (example,) = re.findall(r"(?s)# file: late.toml\n(.*?)```", (ROOT / "docs/continuity.md").read_text())
    Path("late.toml").write_text(example)
    names = [f"区域{number}" for number in range(40)]
    facts = "".join(f'"{name}" = "华东机房{{token}}"\n' for name in names)
    text = json.dumps("、".join(f"请记住{{{name}}}" for name in names), ensure_ascii=False)
    steps = [f'do = "say"\ntext = {text}', 'do = "compact"', 'do = "ask"']
    Path("ours.toml").write_text(OURS + facts + "".join(f"[[steps]]\n{step}\n" for step in steps))
    litmus(f"record --repetitions 1 --adapter {adapter} --scenario late.toml,ours.toml --stand-in faithful")
    paths = verified("cassettes")["cassettes"]
    cut = {"ticket": ("before-summary", "client")} if adapter == "opencode-cli" else {}
    assert [blame(path) for path in paths] == [{}, cut, {}, {}]
    assert [path["verdict"] for path in paths[2:]] == ["PASS"] * 2
    litmus("redact cassettes --output shared.zip")
    litmus("replay shared.zip")


@pytest.mark.wide
def test_opencode_prunes_old_output_when_it_is_told_to():
    path = record("--adapter opencode-cli --scenario pruning --stand-in faithful --client-config compaction.prune=true")
    assert set(blame(path).values()) == {("pruned", "client")}


@pytest.mark.wide
@pytest.mark.parametrize("adapter", FOUR)
def test_a_real_models_habits_hide_no_loss_and_make_up_none(adapter):
    model = Habitual("looks-round", "table", omits=["artifact_sha256"])
    with Upstream(speaking(model)) as upstream:
        base = upstream.url + "/v1" * (adapter in ("codex-cli", "opencode-cli"))
        live = f"--allow-live --base-url {base} --api-key-env MINE --model {load_client(adapter).default_model}"
        path = record(f"--adapter {adapter} --profile opaque-task-contract", live, env={"MINE": "made-up-key-0123"})
    assert verified("cassettes")["cassettes"][0]["verdict"] == "PASS"
    assert blame(path) == {"artifact_sha256": ("in-summary", "model and summary prompt")}
