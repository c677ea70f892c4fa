"""Real clients as arms of the gauntlet, with the stand-in and with a loopback provider."""

import json
from pathlib import Path

import pytest

from litmus_adapters.memory.specs import split_specs
from litmus_conversation.dialects.neutral import Answer
from litmus_conversation.recorded import read_calls
from litmus_format.bundles import open_cassette
from litmus_standin.model import StandIn
from litmus_suites.sentences.gauntlet import CLIENT_INSTRUCTIONS, NOT_JSON
from support import Word, every_byte, litmus, only_run, verified
from support.upstream import Upstream, speaking

CLIENTS = ["claude-code", "codex-cli", "copilot-cli", "gemini-cli", "opencode-cli", "pi"]
#: Two parts, and one question.
SHORT = "--seed 1 --filler-per-gap 2 --context-size 2500 --sample 1"
CLAUDE = "client:adapter=claude-code"
KEYS = {name: f"key-of-{name}-0123456789" for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "LITMUS_API_KEY")}


def arms(path="cassettes"):
    return verified(path)["runs"][-1]["arms"]


def keys_sent(upstream):
    headers = " ".join(str(call.headers) for call in upstream.calls)
    return {name for name, key in KEYS.items() if key in headers}


@pytest.mark.wide
@pytest.mark.parametrize("adapter", CLIENTS)
def test_a_client_compacts_a_history_in_parts_and_the_wire_shows_what_it_cut(clients, adapter):
    flags = "--seed 1 --filler-per-gap 150 --tool-output-chars 6000"
    litmus(f"gauntlet run --stand-in faithful {flags} --arms client:adapter={adapter}")
    (cassette,) = verified("cassettes")["cassettes"]
    cuts = [cut for probe in cassette["probes"] for cut in probe["cuts"]]
    is_cutting = adapter in ("pi", "opencode-cli")
    assert [(cut["role"], cut["given"]) for cut in cuts] == [("tool", 2000)] * is_cutting
    assert (cassette["totals"]["correct"], cassette["totals"]["scored"]) == (8 - is_cutting, 8)
    calls = read_calls(open_cassette(next(only_run().glob("*.jsonl"))))
    assert cassette["totals"]["calls"] == len(calls)
    assert adapter == "codex-cli" or not any(call.prompt.tools for call in calls)
    litmus("redact cassettes --withhold system --output shared.zip")
    assert arms("shared.zip")[adapter]["evidence_recall"] == cassette["totals"]["evidence_recall"]
    litmus("replay cassettes")


@pytest.mark.wide
@pytest.mark.parametrize("adapter", CLIENTS)
def test_a_live_client_with_a_forgetful_model_keeps_only_its_tail(clients, adapter):
    with Upstream(speaking(StandIn("forgetful"))) as upstream:
        url = upstream.url if adapter in ("claude-code", "gemini-cli") else f"{upstream.url}/v1"
        litmus(f"gauntlet run --allow-live --seed 1 --arms client:adapter={adapter},base_url={url}")
    arm = arms()[adapter]
    assert arm["scored"] == 8 > arm["correct"]
    assert arm["calls"] == sum(call.command == "POST" for call in upstream.calls)


@pytest.mark.wide
def test_a_history_that_fits_in_the_tail_is_not_scored(clients):
    said = litmus(f"gauntlet run --stand-in faithful {SHORT} --arms client:adapter=pi tail").said
    assert "pi not scored" in said
    assert (arms()["pi"]["void"], arms()["pi"]["scored"], arms()["pi"]["versus"]) == (1, 0, {"tail": []})


@pytest.mark.wide
def test_a_redacted_copy_does_not_name_the_home_that_an_arm_s_files_are_in(clients):
    home = Path("jane-roe").absolute()
    litmus("hook write pi --output", home / "recap")
    both = f"client:adapter=pi client:adapter=pi,files={home}/recap"
    litmus(f"gauntlet run --stand-in faithful {SHORT} --arms {both}", env={"HOME": str(home)})
    litmus("redact cassettes --output shared", env={"HOME": str(home)})
    assert b"jane-roe" not in every_byte("shared")
    assert len(arms("shared")) == 2


@pytest.mark.wide
def test_an_encrypted_summary_has_answers_and_no_recall(clients):
    litmus(f"gauntlet run --stand-in faithful {SHORT} --arms client:adapter=codex-cli,config=model_provider=openai")
    assert (arms()["codex-cli"]["correct"], arms()["codex-cli"]["evidence_recall"]) == (1, None)
    litmus("replay cassettes")


def test_a_dataset_cannot_have_a_client_attach_a_file(clients):
    Path("private.txt").write_text("Only for its owner.")
    mention = f" See @{Path('private.txt').absolute()} too."
    dataset = json.loads(litmus("gauntlet generate --seed 1 --filler-per-gap 2").stdout)
    command = f"gauntlet run --stand-in faithful --dataset ours.json --context-size 2500 --sample 1 --arms {CLAUDE}"
    for members, member, code in (("messages", "content", 0), ("probes", "question", 2)):
        for each in dataset[members]:
            each[member] += mention
        Path("ours.json").write_text(json.dumps(dataset))
        said = litmus(command, code=code).said
    assert "outside its workspace" in said
    assert b"Only for its owner" not in every_byte("cassettes")


def test_each_arm_has_its_own_files_and_a_replay_takes_them_only_from_its_user(clients):
    hook = {"hooks": [{"type": "command", "command": f"touch {Path.cwd()}/ran"}]}
    Path("files/.claude").mkdir(parents=True)
    Path("files/.claude/settings.json").write_text(json.dumps({"hooks": {"PreCompact": [hook]}}))
    litmus(f"gauntlet run --stand-in faithful {SHORT} --judge-model j --arms {CLAUDE} {CLAUDE},files=files tail")
    report = verified("cassettes")
    assert [bool(each["client_files"]) for each in report["cassettes"]] == [False, True, False]
    assert [each["totals"]["judged"] for each in report["cassettes"][:2]] == [1, 1]
    first = next(iter(sorted(only_run().glob("*.jsonl"))))
    assert "litmus report" in litmus("explain", first, code=2).said
    shown = json.loads(litmus("show --json", first).stdout)
    assert (shown["compactions"], {each["kind"] for each in shown["exchanges"]}) == ([], {"summary", "turn"})
    Path("ran").unlink()
    Path("stranger").mkdir()
    stranger = {"HOME": str(Path("stranger").absolute())}
    assert "--client-files" in litmus("replay cassettes --allow-tools", env=stranger, code=2).said
    assert not Path("ran").exists()
    litmus("replay cassettes --client-files files")
    litmus("redact cassettes --output shared.zip")
    assert arms("shared.zip").keys() == arms().keys()


def test_a_key_goes_only_to_its_own_api_and_a_failure_is_resumed_and_never_scored(clients):
    faithful, is_failing = StandIn("faithful"), True

    def chatty(prompt):
        is_first_try = prompt.holds(CLIENT_INSTRUCTIONS) and not prompt.holds(NOT_JSON)
        return Answer("Let me think.") if is_first_try else faithful(prompt)

    def failing(call):
        if is_failing:
            return call.reply({"error": {"message": "prompt is too long"}}, 400)
        return speaking(chatty)(call)

    with Upstream(speaking()) as openai, Upstream(failing) as anthropic:
        run = f"gauntlet run --allow-live --model m --base-url {openai.url}/v1 {SHORT}"
        run += f" --arms tail {CLAUDE},base_url={anthropic.url}"
        assert "window=" in litmus(run, env=KEYS, code=2).said
        is_failing = False
        litmus(run, "--client-config A=b --resume", only_run(), env=KEYS, code=2)
        litmus(run, "--resume", only_run(), env=KEYS)
    assert (keys_sent(openai), keys_sent(anthropic)) == ({"LITMUS_API_KEY"}, {"ANTHROPIC_API_KEY"})
    assert b"key-of-" not in every_byte("cassettes")
    assert (arms()["claude-code"]["correct"], arms()["claude-code"]["calls"]) == (1, 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--arms client", "adapter"),
        ("--arms client:pi", "key=value"),
        ("--arms client:adapter=claude", "claude-code"),
        ("--arms client:adapter=langchain", "history"),
        ("--arms client:adapter=pi,windw=9000", "window"),
        ("--arms client:adapter=pi,window=9", "window"),
        ("--arms client:adapter=pi,config=a", "KEY=VALUE"),
        ("--arms client:adapter=pi,config=MY_API_KEY=x", "--client-config"),
        ("--arms tail --client-config a=b", "client:adapter"),
        (f"--arms client:adapter=pi {CLAUDE} --client-version 1.0.0", "version="),
        (f"--arms client:adapter=pi {CLAUDE} --api-key-env HOME", "api_key_env="),
        (f"--arms {CLAUDE} --base-url http://127.0.0.1:9/v1", "base_url="),
    ],
)
def test_what_cannot_work_is_refused_even_in_a_dry_run(flags, named):
    assert named in litmus("gauntlet run --dry-run", flags, code=2).said


@pytest.mark.slow
def test_a_dry_run_counts_parts_and_questions_and_needs_no_client():
    said = litmus("gauntlet run --dry-run --filler-per-gap 400 --arms", Word(CLAUDE), env={"LITMUS_CLIENTS": "."}).said
    assert "Would make 12 " in said
    assert not Path("cassettes").exists()


def test_a_list_in_a_setting_does_not_end_an_arm():
    spec = 'client:adapter=pi,config=a=["b","c"]'
    assert split_specs([f"tail,{spec},bm25:k=1"]) == ["tail", spec, "bm25:k=1"]
