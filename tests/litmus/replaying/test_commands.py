"""`litmus replay PATH -- COMMAND`, over the life of a project."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from litmus_conversation.dialects.neutral import Answer, ToolCall
from litmus_proxy.replay.masks import Masks
from support import EXAMPLES, OLD_EXAMPLES, litmus, script
from support.internet import Internet
from support.upstream import Upstream, speaking

pytestmark = pytest.mark.slow

#: Each line of TURNS is one call. It prints the answers.
AGENT = """
import os, httpx
base = os.environ["OPENAI_BASE_URL"]
if os.environ.get("COLD"):
    httpx.get(base + "/encodings/x.tiktoken")
for text in os.environ["TURNS"].split("|"):
    system = {"role": "system", "content": os.environ.get("SYSTEM", "Help.")}
    body = {"model": "m", "messages": [system, {"role": "user", "content": text}], "user": os.environ.get("WHO")}
    for choice in httpx.post(base + "/chat/completions", json=body).json().get("choices", []):
        print(choice["message"]["content"])
"""
OLD_ID, NEW_ID = "0b1e5a52-6f4d-4c39-9d0e-3f6a7c1b2d44", "9f8e7d6c-5b4a-4392-8170-6f5e4d3c2b1a"
STRANGER = {"LITMUS_CONFIG_DIR": "stranger"}


@pytest.fixture
def model():
    with Upstream(speaking(lambda prompt: Answer(f"Got {prompt.messages[-1].text}"))) as upstream:
        yield upstream


def run(words, turns, code=0, **variables):
    return litmus(words, "--", *script(AGENT), env={"TURNS": turns, **variables}, code=code)


def record(model, turns, flags="", **variables):
    return run(f"record --allow-live --base-url {model.url}/v1 {flags}", turns, **variables)


def test_only_what_is_new_goes_live_and_the_newest_recording_is_replayed(model):
    record(model, "one|two")
    again = "replay cassettes --allow-live --output cassettes"
    assert run(again, "one|two|three").stdout.split("\n") == ["Got one", "Got two", "Got three", ""]
    assert len(model.calls) == 3
    run(again, "one|two|three")
    assert len(list(Path("cassettes").iterdir())) == 2
    run("replay cassettes", "one|two|three")
    assert "--allow-live --output" in run("replay cassettes", "one|two", code=1).said
    assert len(model.calls) == 3


def test_a_key_does_not_go_to_the_base_url_in_a_strangers_cassette(model):
    record(model, "one", **STRANGER)
    assert "--base-url" in run("replay cassettes --allow-live --output new", "two", code=2).said
    assert len(model.calls) == 1
    run(f"replay cassettes --allow-live --output new --base-url {model.url}/v1", "two")


def test_another_provider_gets_neither_the_old_ones_answers_nor_its_key():
    with Internet() as internet:
        run("record --allow-live --base-url https://old.test/v1", "one", **internet.environment)
        again, now = "replay cassettes --allow-live --output new", "https://new.test/v1"
        assert "OPENAI_BASE_URL" in run(again, "two", code=2, OPENAI_BASE_URL=now, **internet.environment).said
        run(f"{again} --base-url {now}", "one", **internet.environment)
    assert [call.headers["host"] for call in internet.calls] == ["old.test", "new.test"]


def test_an_empty_recording_does_not_hide_the_one_before(model):
    record(model, "one")
    litmus("record --allow-live --", *script("pass"))
    run("replay cassettes", "one")


def test_a_strangers_tool_calls_need_trust(model):
    record(model, "one", "--output words", **STRANGER)
    model.behave = speaking(lambda _: Answer("Running.", (ToolCall("sh", '{"command": "true"}', "c1"),)))
    record(model, "one", "--output tools", **STRANGER)
    run("replay words", "one")
    assert "--allow-tools" in run("replay tools", "one", code=2).said
    Path("keys.pub").write_text(litmus("key", env=STRANGER).stdout)
    run("replay tools --trust keys.pub", "one")
    run("replay tools --allow-tools", "one")


def test_a_divergence_names_the_flags_that_mend_it_and_an_answer_gets_the_new_values(model):
    record(model, f"{OLD_ID} in /tmp/tmpab12cd/out at 09:41:07", WHO="a", COLD="1")
    now = f"{NEW_ID} in /tmp/tmpzz99yy/out at 17:02:55"
    flags = "--ignore user --ignore @uuid --ignore @time --ignore @tmp"
    assert flags in run("replay cassettes", now, code=1, WHO="b", COLD="1").said
    leave_out = "--ignore-request '*/v1/encodings/x.tiktoken'"
    assert leave_out in run(f"replay cassettes {flags}", now, code=1, WHO="b").said
    done = run(f"replay cassettes {flags} --ignore-request */encodings/*", now, WHO="b")
    assert done.stdout.startswith(f"Got {NEW_ID} in /tmp/tmpzz99yy/out")
    assert "@uuid" in run("replay cassettes --ignore @uid", now, code=2).said


@pytest.mark.parametrize(
    ("preset", "one", "other"),
    [
        ("@uuid", OLD_ID.upper(), NEW_ID.replace("-", "")),
        ("@time", "2026-12-31T10:40:14.896Z", "2027-01-01 00:00:00+01:00"),
        ("@time", "Thursday, December 31, 2026", "Fri Jan  1 09:00:00 2027"),
        ("@time", "31 Dec 2026", "1/1/2027"),
        ("@time", "1798711756619", "1798711800.5"),
        ("@tmp", "/tmp/pytest-of-ada/pytest-3/test_a0/f", "/private/var/folders/zz/q_1/T/tmp8x/f"),
        ("@home", "/home/ada/.cache", "/Users/grace/.cache"),
    ],
)
def test_a_preset_masks_its_kind_and_no_other_text(preset, one, other):
    mask = Masks([preset])._text
    assert mask(f"It is {one}.") == mask(f"It is {other}.")
    assert mask(plain := "Pay 1,250 of order 12345678 in src/tmp.py, v1.2.3.") == plain


@pytest.mark.parametrize(
    "words",
    [
        "codex-pass --adapter pi",
        "codex-pass --ignore-request *",
        "codex-pass --match facts --ignore @uuid",
        "codex-pass --allow-live --output new",
        "smollm2-gauntlet --jobs 2",
        "smollm2-gauntlet --timeout 180",
        "codex-pass/01.cassette.jsonl --timeout 5 -- true",
        "codex-pass/01.cassette.jsonl --output new -- true",
        "codex-pass/01.cassette.jsonl --allow-tools --adapter pi -- codex",
    ],
)
def test_a_flag_that_would_be_ignored_is_refused(words):
    path, *flags = words.split()
    said = litmus("replay", OLD_EXAMPLES / path, "--trust", OLD_EXAMPLES / "keys.pub", *flags, code=2).said
    assert "no effect" in said or "--adapter names pi" in said


def test_through_gits_driver_an_edit_of_the_prompt_is_that_edit(model):
    def git(*words):
        return subprocess.check_output(["git", "-c", "diff.litmus.textconv=litmus textconv", *words], text=True)

    git("init", "-q")
    Path(".gitattributes").write_text("*.cassette.jsonl diff=litmus\n")
    for tone in ("Be long.", "Be brief and kind."):
        git("add", "--all")
        record(model, "one|two|three", "--output raw", SYSTEM=f"Help.\n{tone}\nNever guess.")
        shutil.move(next(Path("raw").glob("*/01.*")), "agent.cassette.jsonl")
    changed = [line for line in git("diff").splitlines()[4:] if line[0] in "+-"]
    assert changed == ["-  Be long.", "+  Be brief and kind."]
    Path("agent.cassette.jsonl").write_text("<<<<<<< a conflict\n")
    assert "cannot read" in git("diff")


@pytest.mark.usefixtures("clients")
def test_a_sandbox_that_cannot_start_is_no_lost_fact():
    """As on Ubuntu 24.04. Codex prefers the system's bwrap to its own."""
    Path("bin").mkdir()
    Path("bin/bwrap").write_text(
        '#!/bin/sh\ncase "$1" in --help) echo --argv0 --perms --as-pid-1 --ro-bind-fd; exit;; --version) echo bubblewrap 0.11.0; exit;; esac\n'
        "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1\n"
    )
    Path("bin/bwrap").chmod(0o755)
    broken = {"PATH": f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}"}
    replay = "replay", EXAMPLES / "codex-pass", "--match facts --trust", EXAMPLES / "keys.pub"
    for words in (replay, ["record --adapter codex-cli --stand-in faithful --profile opaque-task-contract"]):
        done = litmus(*words, env=broken, code=2)
        assert "RTM_NEWADDR" in done.stderr
        assert "artifact_sha256" not in done.said
