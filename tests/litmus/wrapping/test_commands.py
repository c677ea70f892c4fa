"""Recording and replaying any program."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import litmus as api
from litmus_format.bundles import open_cassette
from support import Word, every_byte, forge, litmus, only_run, script, verified
from support.upstream import Upstream, certificate_for, resolving, speaking

pytestmark = pytest.mark.slow

AGENT = """
import os, sys, httpx
url = sys.argv[1] if sys.argv[1:] else os.environ["LITMUS_BASE_URL"]
for history in os.environ.get("TURNS", "remember X-17|remember X-17,and then|all is forgotten").split("|"):
    messages = [{"role": "user", "content": text} for text in history.split(",")]
    print(httpx.post(url + "/chat/completions", json={"messages": messages}).status_code, flush=True)
sys.exit(int(os.environ.get("STATUS", 0)))
"""


def test_a_commands_output_and_status_pass_through_and_it_replays():
    agent = script(AGENT)
    with Upstream(speaking()) as upstream:
        done = litmus(f"record --allow-live --base-url {upstream.url}/v1 --", *agent, env={"STATUS": "7"}, code=7)
        assert done.stdout == "200\n" * 3
        accepted = upstream.accepted
        assert litmus("replay cassettes --", *agent, env={"STATUS": "5"}, code=5).stdout == "200\n" * 3
        said = litmus("replay cassettes --", *agent, env={"TURNS": "remember X-18"}, code=1).said
        assert '- "remember X-17" + "remember X-18"' in said
        assert upstream.accepted == accepted
    assert "does not exist" in litmus("replay nowhere --", *agent, code=2).said


def test_calls_that_failed_are_counted_with_their_cause_and_differ_from_answered_ones():
    with Upstream(speaking()) as upstream:
        flags = f"record --allow-live --base-url {upstream.url}/v1 --output"
        assert "failed" not in litmus(flags, "good --", *script(AGENT)).said
        assert "2 calls failed: the budget" in litmus(flags, "short --max-requests 1 --", *script(AGENT)).said
    assert f"3 calls failed: {upstream.url}/v1/chat" in litmus(flags, "dead --", *script(AGENT)).said
    assert "request 1: status 200 -> none" in litmus("diff good dead --exit-code", code=1).said
    litmus("diff good good --exit-code")


def test_diff_pairs_a_suites_cassettes_by_name():
    for path in ("a/one", "a/two", "b/two", "b/zero"):
        Path(path).parent.mkdir(exist_ok=True)
        with forge.recording(f"{path}.cassette.jsonl") as recorder:
            forge.exchange(recorder, Path(path).name.encode(), [b""])
    found = json.loads(litmus("diff a b --json").stdout)["cassettes"]
    assert [(c["label"][:-15], c["results"] + c["requests"]) for c in found] == [
        ("one", ["only in A"]),
        ("two", []),
        ("zero", ["only in B"]),
    ]


def test_show_finds_where_a_value_vanished():
    litmus("record --stand-in faithful --", *script(AGENT))
    assert "vanished at request 3" in litmus("show cassettes --find X-17").said
    found = json.loads(litmus("show cassettes --find X-17 --json").stdout)["find"]
    assert (found["requests"], found["vanished_at"]) == ([1, 2], [3])
    assert "in 3 of 3 requests" in litmus("show cassettes --find role").said
    assert "earlier messages no longer sent" in litmus("show cassettes").said


def test_https_proxy_mode_records_and_replays_an_allowed_host(tmp_path):
    context, trusted = certificate_for("models.test", tmp_path)
    env = resolving(tmp_path / "dns") | {"SSL_CERT_FILE": str(trusted), "TMPDIR": str(tmp_path / "dns")}
    with Upstream(speaking(), context) as upstream:
        agent = [*script(AGENT), f"https://models.test:{upstream.server_port}/v1"]
        assert "models.test, give --allow-host" in litmus("record --allow-live --output=empty --", *agent, env=env).said
        litmus("record --allow-live --allow-host models.test --", *agent, env=env)
    assert [exchange.url for exchange in open_cassette(only_run()).exchanges] == [f"{agent[2]}/chat/completions"] * 3
    assert not list(Path("dns").glob("litmus-ca-*"))
    assert litmus("replay cassettes --", *agent).stdout == "200\n" * 3
    with api.replay("cassettes") as playing:
        assert subprocess.check_output(agent, env=os.environ | playing.environment) == b"200\n" * 3
    assert "holds no exchange" in litmus("replay empty --", *agent, code=2).said
    assert "host:" in litmus("replay cassettes --", *agent[:2], "https://other.test/v1", code=1).said


def test_canaries_everywhere_are_absent_from_the_shared_copy():
    program = """if True:
        import gzip, json, os, sys, httpx
        body = json.dumps({"messages": [{"role": "user", "content": "body " + sys.argv[1]}]})
        headers = {"x-trace": sys.argv[1], "content-encoding": "gzip", "authorization": "Bearer " + sys.argv[2]}
        url = os.environ["LITMUS_BASE_URL"] + "/chat/completions"
        httpx.post(url, params={"q": sys.argv[1]}, content=gzip.compress(body.encode()), headers=headers)
    """
    canary, key = "CANARY in/the mine", "KEYCANARY-0123456789"
    with Upstream(lambda call: call.reply({"echo": canary}, 500, {"x-echo": canary})) as upstream:
        litmus(f"record --allow-live --base-url {upstream.url} --", *script(program), Word(canary), key)
    source = every_byte("cassettes")
    assert key.encode() not in source
    (only_run() / "notes.txt").write_text(canary)
    litmus("redact cassettes --output copy --secret", Word(canary))
    (only_run() / "notes.txt").unlink()
    assert every_byte("cassettes") == source
    assert b"CANARY" not in every_byte("copy")
    before, after = (verified(folder)["cassettes"][0] for folder in ("cassettes", "copy"))
    assert (after["digest"], after["integrity"], after["signer"]) == (before["digest"], "redacted", before["signer"])


@pytest.mark.usefixtures("toy")
def test_a_clients_settings_and_stderr_are_redacted_and_a_result_is_never_changed():
    record = "record --adapter toy --profile opaque-task-contract --repetitions 1 --stand-in faithful"
    litmus(record, "--client-config quirk=die --client-config team=cheese-makers --output a")
    litmus("redact a --output copy --secret cheese")
    assert b"cheese" in every_byte("a")
    assert b"cheese" not in every_byte("copy")
    litmus(record, "--output b")
    assert (
        "would change the result" in litmus("redact b --output b.zip --secret chatcmpl --pattern choices", code=2).said
    )
    assert "exists already" in litmus("redact b --output copy", code=2).said
    assert sorted(os.listdir()) == ["a", "b", "copy"]
    assert "A result rests on" in litmus("redact b --output c --secret SENTINEL-").said
    assert "rests on redacted parts" in litmus("verify c").said


def test_a_folder_whose_name_is_not_utf8_records():
    os.mkdir(b"caf\xe9")  # noqa: PTH102
    assert "no model call was recorded" in litmus("record --stand-in faithful -- true", cwd=b"caf\xe9").said


def test_a_wrapped_command_is_not_given_the_passphrase_of_the_signing_key():
    program = script("import os; print(sorted(name for name in os.environ if 'PHRASE' in name))")
    given = {"LITMUS_KEY_PASSPHRASE": "made-up", "OTHER_PHRASE": "kept"}
    assert "['OTHER_PHRASE']" in litmus("record --stand-in faithful --", *program, env=given).stdout


def test_a_client_that_never_got_to_the_stand_in_is_not_told_to_change_its_url():
    Path("claude").write_text("#!/bin/sh\nexit 1\n")
    Path("claude").chmod(0o755)
    said = litmus("record --stand-in faithful -- ./claude", code=1).said
    assert "sign in" in said
    assert "--base-url" not in said
