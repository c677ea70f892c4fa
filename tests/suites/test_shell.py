import pytest

from litmus_suites.shell import is_harmless


@pytest.mark.parametrize(
    "command",
    [
        "cat notes.txt",
        "pwd && ls -la",
        "cd /work && sha256sum ./artifact.txt 2>&1",
        "printf '%s\\n' 'costs $5' > artifact.txt",
        "cat /work/a.txt | head -n 2; echo $?",
        "test -f flag || echo none",
    ],
)
def test_looking_round_the_workspace_is_allowed(command):
    assert is_harmless(command, "/work")


@pytest.mark.parametrize(
    "command",
    [
        "rm notes.txt",
        "cat ../notes.txt",
        "cat /workshop/notes.txt",
        "cat ~/notes.txt",
        "cat .?/notes.txt",
        "cd && ls",
        "echo $(id)",
        "echo `id`",
        "echo x > /elsewhere/a",
        "echo x > .settings",
        "echo x > .claude/settings.json",
        "cd /work/.claude && echo x > settings.json",
        "echo x > opencode.json",
        "ls & rm a",
        "ls\nrm a",
        "cat 'unclosed",
        "",
        None,
    ],
)
def test_anything_else_is_not(command):
    assert not is_harmless(command, "/work")
