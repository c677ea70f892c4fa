import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import litmus
from litmus_format.keys import PASSPHRASE_VARIABLE, SigningKey, public_key, signed_by
from litmus_format.trust import read_trusted
from support import EXAMPLES, forge, need, wait_until

RECORDER, REDACTOR = SigningKey(), SigningKey()


def keygen(name, passphrase="", kind="ed25519"):
    need(shutil.which("ssh-keygen"), "OpenSSH is not installed")
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-a", "1", "-N", passphrase, "-C", "", "-f", name], check=True)
    return Path(name), Path(f"{name}.pub")


def test_a_key_with_a_passphrase_signs_and_shows_its_public_key_without_it(monkeypatch):
    private, public = keygen("locked", "open sesame")
    assert public_key(private) == public_key(public) == public.read_text().strip()
    with pytest.raises(litmus.Refused, match=f"has a passphrase.*{PASSPHRASE_VARIABLE}"):
        SigningKey.load(private)
    monkeypatch.setenv(PASSPHRASE_VARIABLE, "wrong")
    with pytest.raises(litmus.Refused, match="passphrase does not open"):
        SigningKey.load(private)
    monkeypatch.setenv(PASSPHRASE_VARIABLE, "open sesame")
    assert signed_by(public_key(public), SigningKey.load(private).sign(b"text"), b"text")


def test_a_terminal_is_asked_for_the_passphrase_once(monkeypatch):
    private, public = keygen("locked", "open sesame")
    answers = ["open sesame"]
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda _: answers.pop())
    assert SigningKey.load(private).public == SigningKey.load(private).public == public_key(public)


def test_other_kinds_of_key_are_refused_by_name():
    Path("text").write_text("héllo")
    for path in (*keygen("curve", kind="ecdsa"), Path("text")):
        with pytest.raises(litmus.Refused, match="not an OpenSSH Ed25519 key"):
            SigningKey.load(path)


@pytest.fixture
def agent(monkeypatch):
    need(shutil.which("ssh-agent"), "OpenSSH is not installed")
    with tempfile.TemporaryDirectory() as short:  # a socket's path has at most 107 bytes
        address = Path(short, "agent")
        with subprocess.Popen(["ssh-agent", "-D", "-a", address], stdout=subprocess.DEVNULL) as process:
            wait_until(address.exists)
            monkeypatch.setenv("SSH_AUTH_SOCK", str(address))
            yield
            process.terminate()


def test_a_public_key_signs_through_ssh_agent(agent, monkeypatch):
    private, public = keygen("held")
    with pytest.raises(litmus.Refused, match="does not hold"):
        SigningKey.load(public)
    subprocess.run(["ssh-add", "-q", private], check=True)
    private.unlink()
    key = SigningKey.load(public)
    with forge.recording(key=key):
        pass
    assert litmus.verify("made.cassette.jsonl", trust=public).ok
    subprocess.run(["ssh-add", "-q", "-D"], check=True)
    with pytest.raises(litmus.Refused, match="did not sign"):
        key.sign(b"text")
    monkeypatch.delenv("SSH_AUTH_SOCK")
    with pytest.raises(litmus.Refused, match="SSH_AUTH_SOCK"):
        SigningKey.load(public)


def trusting(*lines):
    Path("keys").write_text("\n".join(lines))
    return Path("keys")


@pytest.mark.parametrize(
    ("recorder", "redactor", "problem"),
    [
        ("", "", None),
        ('role="recorder"', 'role="redactor"', None),
        ('no-pty,role="recorder,redactor"', 'role="redactor",restrict', None),
        ('role="redactor"', "", "not trusted as a recorder"),
        ("", 'role="recorder"', "not trusted as a redactor"),
    ],
)
def test_a_key_signs_only_in_its_role(recorder, redactor, problem):
    with forge.recording(key=RECORDER) as recording:
        forge.exchange(recording, b"{}", [b"hello"])
    forge.redact_freely(Path("made.cassette.jsonl"), REDACTOR, {"hello": "hi"})
    keys = trusting(f"{recorder} {RECORDER.public}", f"{redactor} {REDACTOR.public} role=admin")
    found = litmus.verify("made.cassette.jsonl", trust=keys)
    assert found.ok if problem is None else problem in found.problems[0]


def test_a_redactor_cannot_sign_a_run_again_as_its_recorder():
    run = Path(shutil.copytree(EXAMPLES / "codex-pass", "run"))
    for cassette in run.glob("*.jsonl"):
        forge.reseal(cassette, REDACTOR)
    forge.relist(run, REDACTOR)
    assert litmus.verify(run, trust=trusting(REDACTOR.public)).ok
    problems = litmus.verify(run, trust=trusting(f'role="redactor" {REDACTOR.public}')).problems
    assert len(problems) == 3
    assert all("not trusted as a recorder" in problem for problem in problems)


@pytest.mark.parametrize(
    "line",
    ['role="redacter" {}', "role=redactor {}", "Role='redactor' {}", 'role="" {}', "redactor {}", '{} role="redactor"'],
)
def test_a_role_that_cannot_be_read_never_grants_both(line):
    with pytest.raises(litmus.Refused, match="keys line 2: this role"):
        read_trusted(trusting("# ours", line.format(REDACTOR.public)))
