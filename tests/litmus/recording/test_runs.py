"""Starting, stopping and resuming a run."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import LITMUS, ROOT, every_byte, litmus, only_run, verified, wait_until
from support.upstream import Upstream, speaking

pytestmark = pytest.mark.usefixtures("toy")

TOY = "record --adapter toy --profile opaque-task-contract"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("record --adapter toy", "exactly one of --allow-live"),
        ("run --adapter toy --allow-live --stand-in faithful", "exactly one of --allow-live"),
        ("record --base-url http://127.0.0.1:1 -- touch started", "exactly one of --allow-live"),
        ("gauntlet run --base-url http://127.0.0.1:1 --model m", "exactly one of --allow-live"),
        ("record --adapter codex-cli --stand-in faithful", "npm install --global @openai/codex@"),
        ("record --adapter codex --stand-in faithful", "Did you mean codex-cli?"),
        ("record --adapter toy --stand-in faithfull", "Did you mean faithful?"),
        ("record --adapter toy --stand-in faithful --boundary resum", "Did you mean resume?"),
        ("record --adapter toy --stand-in faithful --profile wait-for-user", "Did you mean wait-for-user-state?"),
        ("record --adapter toy --stand-in faithful --client-config oops", "takes KEY=VALUE"),
        ("record --adapter toy --stand-in faithful --client-bin nowhere", "not an executable"),
        ("record --adapter toy --stand-in faithful --key nowhere", "Cannot read nowhere"),
        ("record --adapter toy --allow-live", "Set TOY_KEY"),
        ("record --adapter toy --allow-live --api-key-env UNSET", "is not set"),
        ("record --allow-live --base-url models.test -- true", "is not a URL"),
        ("record --allow-live -- no-such-program", "was not found"),
        ("record --allow-live --dry-run -- true", "--dry-run is for a client's run"),
        ("record --allow-live", "set TOY_KEY"),
        ("gauntlet run --allow-live", "needs --base-url"),
        ("gauntlet run --stand-in faithful --arms czip", "needs --czip-source"),
        ("gauntlet run --stand-in faithful --arms tail serch", "Did you mean search?"),
        ("gauntlet run --stand-in faithful --seed 1 --seed 1", "given twice"),
        ("verfy .", "Did you mean 'verify'?"),
    ],
)  # fmt: skip
def test_a_refusal_exits_2_and_starts_nothing(flags, cause):
    assert cause in litmus(flags, code=2).said
    assert os.listdir() == []


def test_names_are_split_at_commas_and_a_files_name_is_not():
    shutil.copy(ROOT / "docs" / "opencode-acp.toml", "mine, too.toml")
    flags = "--profile opaque-task-contract,tool-output-state --repetitions 1 --dry-run"
    assert "Would record 4 tests" in litmus("record --adapter", Path("mine, too.toml"), flags).said


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_ctrl_c_leaves_no_process(stop):
    command = f"{TOY} --stand-in faithful --client-config quirk=hang --jobs 2".split()
    process = subprocess.Popen(
        [*LITMUS, *command], stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)
    )

    def pids():
        return [pid for pair in re.findall(rb"pids[^[]*\[(\d+), (\d+)", every_byte(".")) for pid in pair]

    def is_running(pid):
        status = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        return bool(status.strip()) and not status.strip().startswith("Z")

    wait_until(lambda: len(pids()) == 4)
    assert all(map(is_running, pids()))
    process.send_signal(stop)
    assert "What was finished is kept in cassettes/run-" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert not any(map(is_running, pids()))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_resumed_run_retries_only_what_was_unsealed_and_owns_up_to_it(stop, monkeypatch):
    answer, running = speaking(), []

    def behave(call):
        if len(upstream.calls) == 6:  # in the second path
            running[0].send_signal(stop)
            running[0].wait(60)
        answer(call)

    with Upstream(behave) as upstream:
        live = f"--allow-live --base-url {upstream.url}/v1"
        monkeypatch.setenv("TOY_KEY", "key")
        running.append(subprocess.Popen([*LITMUS, *f"{TOY} {live}".split()], stderr=subprocess.DEVNULL))
        running[0].wait(120)
        first = only_run()
        report = verified(first, code=3)
        assert [c["verdict"] for c in report["cassettes"]] == ["PASS", None]
        assert len(report["runs"][0]["missing"]) == 3
        assert "--model" in litmus("record --model other --resume", first, live, code=2).said
        elsewhere = live.replace("127.0.0.1", "localhost")
        assert "had --base-url" in litmus("record --resume", first, elsewhere, code=2).said
        assert "Would record 3 tests" in litmus("record --dry-run --resume", first).said
        assert "[3/3]" in litmus("record --resume", first, live).said
    report = verified("cassettes", "--require-pass")
    passed, abandoned = ("PASS", False), (None, True)
    assert [(c["verdict"], c["abandoned"]) for c in report["cassettes"]] == [passed, abandoned, passed, passed, passed]
    litmus("redact cassettes --output copy.zip --secret toy-1")
    assert "abandoned attempt" in litmus("verify copy.zip").said
    (resumed,) = set(Path("cassettes").iterdir()) - {first}
    (resumed / "02.cassette.jsonl").unlink()
    assert "was deleted" in litmus("verify", resumed, code=3).said


def test_a_spent_budget_stops_the_run_which_can_be_resumed():
    said = litmus(TOY, "--stand-in faithful --max-requests 6", code=3).said
    assert "--resume" in said
    assert "No further call was allowed: the budget of 6 requests" in said
    found = verified("cassettes", code=3)["cassettes"]
    assert [path["verdict"] for path in found] == ["PASS", "INCONCLUSIVE"]
    assert "--max-requests" in found[1]["reason"]
    litmus("record --stand-in faithful --resume", only_run())
    assert len(verified("cassettes")["cassettes"]) == 4


def test_a_client_reaches_another_host_only_when_it_is_allowed():
    flags = "--repetitions 1 --boundary none --stand-in faithful --client-config quirk=phone-home"
    assert "--allow-host licences.test" in litmus(TOY, flags).said
    assert "1 PASS" in litmus(TOY, flags, "--allow-host licences.test").said
