"""What a sender, a redactor or a bystander might do to a run, and what the auditor is told."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from litmus_format.keys import SigningKey
from support import EXAMPLES, TOY_ENVIRONMENT, forge, litmus, only_run, verified

RUN = Path("run")
SECOND = RUN / "02.cassette.jsonl"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for behaviour in ("faithful", "careless", "forgetful"):
        flags = f"--profile opaque-task-contract --repetitions 1 --seed 1 --stand-in {behaviour} --output"
        litmus("record --adapter toy", flags, folder / behaviour, env=TOY_ENVIRONMENT)
    return lambda behaviour, to=RUN: shutil.copytree(only_run(folder / behaviour), to)


def complaint(*flags):
    assert not verified(RUN, *flags, code=3)["ok"]
    return litmus("verify", RUN, *flags, code=3).said


def sentinel():
    return verified(RUN)["cassettes"][1]["fields"][1]


def test_one_changed_character_of_an_answer_is_named_by_file_and_line(runs):
    runs("faithful")
    rows = SECOND.read_text().splitlines()
    n = next(n for n, row in enumerate(rows, 1) if "chatcmpl" in row and 'sentinel\\\\\\":' in row)
    rows[n - 1] = rows[n - 1].replace("SENTINEL", "SENTINAL")
    SECOND.write_text("\n".join(rows))
    assert f"02.cassette.jsonl line {n}: part {n} does not match its commitment" in complaint()
    assert [c["integrity"] for c in verified(RUN, code=3)["cassettes"]] == ["intact", "tampered"]


def test_a_cassette_without_its_seal_is_never_a_pass(runs):
    runs("faithful")
    SECOND.write_text("".join(SECOND.read_text().splitlines(keepends=True)[:-1]))
    assert "has no seal" in complaint()
    report = verified(RUN, code=3)
    assert (report["cassettes"][1]["verdict"], report["runs"][0]["complete"]) == (None, False)


def test_a_deleted_cassette_shows(runs):
    runs("forgetful")
    SECOND.unlink()
    assert "02.cassette.jsonl is listed in its run's manifest, and was deleted" in complaint()
    assert verified(RUN, code=3)["runs"][0]["missing"] == ["02.cassette.jsonl"]


def test_a_cassette_from_another_run_shows(runs):
    runs("forgetful")
    shutil.copy(runs("faithful", Path("other")) / SECOND.name, SECOND)
    assert "02.cassette.jsonl belongs to another run" in complaint()


def test_a_pass_counted_twice_shows(runs):
    runs("faithful")
    shutil.copy(SECOND, RUN / "03.cassette.jsonl")
    assert "a second result for the same planned path" in complaint()


def test_a_deleted_manifest_shows_and_a_lone_cassette_is_unchecked(runs):
    runs("faithful")
    (RUN / "manifest.json").unlink()
    assert "manifest.json is missing" in complaint()
    assert verified(SECOND)["runs"][0]["checked"] is False
    assert "was not checked" in litmus("verify --require-pass", SECOND, code=1).said


def test_a_resigned_cassette_shows_beside_its_manifest(runs):
    runs("faithful")
    forge.reseal(SECOND, SigningKey())
    assert "sealed by another key than its run's manifest" in complaint()


@pytest.mark.slow
def test_trust_pins_recorders_and_redactors(runs, key):
    runs("faithful")
    Path("keys").write_text(f"# team\r\nssh-rsa AAAAB3 old\r\nno-pty {key.public} me@here\r\n")
    assert "Trust Not checked" in litmus("verify", RUN).said
    assert "every signer is in the trust list" in litmus("verify run --trust keys").said
    forge.redact_freely(SECOND, SigningKey(), {"toy-1": "[REDACTED:secret]"})
    assert "was redacted by SHA256:" in complaint("--trust keys")
    shutil.rmtree(RUN)
    litmus("gauntlet run --stand-in faithful --arms tail --output run", env={"LITMUS_CONFIG_DIR": "stranger"})
    assert "was recorded by SHA256:" in complaint("--trust keys")


def test_a_sealed_pass_with_a_wrong_answer_is_not_believed(runs, key):
    runs("careless")
    forge.reseal(SECOND, key, result=lambda sealed: replace(sealed, verdict="PASS"))
    forge.relist(RUN, key)
    assert "the seal says PASS, and the recording gives FAIL. The sealed result is false" in complaint()


def test_a_redaction_cannot_turn_a_wrong_answer_right(runs, key):
    runs("careless")
    field = sentinel()
    forge.redact_freely(SECOND, key, {field["expected"]: field["observed"]})
    assert "the recording gives PASS. The redaction changed the result" in complaint()


def test_a_redaction_cannot_move_the_blame(runs, key):
    runs("forgetful")
    forge.redact_freely(SECOND, key, {"Several identifiers": sentinel()["expected"]})
    assert "the seal has sentinel in-summary (carried by nothing), and the recording gives in-answer" in complaint()


def test_rules_that_never_existed_excuse_no_false_seal(runs, key):
    runs("careless")
    forge.reseal(SECOND, key, result=lambda sealed: replace(sealed, verdict="PASS", scoring=0))
    forge.relist(RUN, key)
    assert "rules that are unknown here" in complaint()


def test_a_redacted_client_version_is_a_false_claim(runs, key):
    runs("forgetful")
    forge.redact_freely(SECOND, key, {'"client_version":"1.0.0"': '"client_version":"9.9.9"'})
    assert [each["claim"] for each in verified("run", code=3)["cassettes"]] == ["confirmed", "false"]


def test_a_failure_cannot_be_deleted_and_retried_by_unsealing_the_list_of_attempts(runs):
    runs("careless")
    manifest = json.loads((RUN / "manifest.json").read_text())
    (RUN / "manifest.json").write_text(json.dumps(manifest | {"closing": None}))
    (RUN / "01.cassette.jsonl").unlink()
    assert "01.cassette.jsonl was recorded, and was deleted" in complaint()
    assert "cannot be resumed" in litmus("record --stand-in careless --resume run", code=3).said


def test_linked_runs_are_verified_and_unopened_bundles_are_named(runs):
    runs("faithful", Path("all/good"))
    Path("all/linked").symlink_to(runs("forgetful").absolute())
    Path("all/loop").symlink_to(Path("all").absolute())
    litmus("redact run --output all/other.zip")
    said = litmus("verify all --require-pass", code=1).said
    assert "1 of 4 tests did not pass" in said
    assert "other.zip was not opened" in said


def test_a_bundle_that_was_not_opened_fails_the_gate_and_another_kind_of_zip_does_not(runs):
    runs("faithful", Path("all/good"))
    with zipfile.ZipFile("all/logs.zip", "w") as other:
        other.writestr("build.log", "")
    litmus("verify all --require-pass")
    litmus("redact all/good --output all/copy.zip")
    assert "copy.zip was not opened" in litmus("verify all --require-pass", code=1).stderr
    assert verified("all", "all/copy.zip --require-pass")["unopened"] == []


def test_the_output_depends_on_neither_the_reports_nor_the_place(runs):
    runs("forgetful")
    before = litmus("verify --json", RUN).stdout
    assert (RUN / "results.json").read_text() == before
    for name in ("report.md", "results.json"):
        (RUN / name).write_text((RUN / name).read_text().replace("FAIL", "PASS"))
    for path in RUN.glob("*.json*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    moved = RUN.rename("déjà vu (copy)")
    assert litmus("verify --json", moved, env={"TZ": "Asia/Tokyo", "LANG": "C"}).stdout == before
    assert "verify the folder" in litmus("verify", moved / "results.json", code=2).said


def test_paths_with_one_name_are_told_apart_by_their_folders_and_copies_count_once(runs):
    named = [runs("forgetful", Path(folder, "run")) for folder in "ab"]
    assert [run["path"] for run in verified(*named, named[0])["runs"]] == ["a/run", "b/run"]
    assert "1 FAIL, 1 PASS with" in litmus("verify", *named).said


def test_require_pass_gates_on_verdicts(runs):
    litmus("verify --require-pass", runs("faithful"))
    assert "1 of 2 tests did not pass" in litmus("verify --require-pass", runs("forgetful", Path("b")), code=1).said
    with forge.recording() as recorder:
        forge.exchange(recorder, b"", [])
    assert "nothing here has a verdict" in litmus("verify --require-pass made.cassette.jsonl", code=1).said


def test_no_cassette_is_a_usage_error():
    Path("manifest.json").write_text('{"name": "a web app"}')
    assert "No cassette" in litmus("verify .", code=2).said
    assert "does not exist" in litmus("verify nowhere", code=2).said


@pytest.mark.slow
def test_parallel_output_is_the_same_as_serial(runs):
    for number in range(50):
        runs("forgetful" if number % 2 else "faithful", Path("many", str(number)))
    Path("many/7/01.cassette.jsonl").write_text("")
    assert litmus("verify many --json --jobs 2", code=3).stdout == litmus("verify many --json --jobs 1", code=3).stdout


@pytest.mark.parametrize(
    "command",
    [
        "verify {}",
        "report {} --format html",
        "show {}/02.cassette.jsonl",
        "redact {} --output x.zip",
        "explain {}",
        "explain {}/../../sessions",
        "import {}/../../sessions/forgotten-rule.json",
    ],
)
def test_auditing_opens_no_socket_starts_nothing_and_imports_no_proxy(command):
    guard = """if True:
        import atexit, os, sys
        def watch(event, _):
            if event.startswith(("socket.", "subprocess.", "os.exec", "os.system")):
                os.write(2, event.encode()); os._exit(9)
        sys.addaudithook(watch)
        atexit.register(lambda: {"mitmproxy", "httpx", "litmus_adapters"} & set(sys.modules) and os._exit(8))
        from litmus.cli import main
        main()
    """
    words = [word.format(EXAMPLES / "opencode-loss") for word in command.split()]
    done = subprocess.run(
        [sys.executable, "-c", guard, *words], capture_output=True, env={"HOME": str(Path.cwd()), "PATH": ""}
    )
    assert done.returncode == 0, done.stderr
