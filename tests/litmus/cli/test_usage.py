"""The help, the version and completion."""

import re

import pytest

from litmus.cli import make_app
from support import litmus


def sections(*words, env=None):
    printed = litmus(*words, "--help", env=env).stdout
    found = re.findall(r"(?m)^(\w.*):\n((?:  .*\n)+)", printed)
    return {heading: re.findall(r"(?m)^  (\S+?),? ", rows.replace("\n", " \n")) for heading, rows in found}


def test_each_command_is_under_one_job():
    jobs = sections()
    assert all(name.startswith("-") for name in jobs.pop("Options"))
    commands = {command.name for command in make_app().registered_commands} - {"run"} | {"gauntlet", "hook"}
    assert sorted(name for names in jobs.values() for name in names) == sorted(commands)


def test_each_commands_summary_is_one_whole_line():
    listed = litmus("--help").stdout.partition(":\n  explain")[2].partition("Options:")[0]
    assert all(line.endswith((".", ":")) and "..." not in line for line in listed.splitlines() if line)
    assert "\n   " not in listed


@pytest.mark.parametrize("command", ["record", "run", "bisect", "replay", "gauntlet run"])
def test_a_command_with_many_flags_groups_them(command):
    jobs = sections(command)
    assert len(jobs["Options"]) <= 4
    assert max(map(len, jobs.values())) <= 14


def test_the_help_is_as_wide_as_the_terminal_and_has_no_range_or_type():
    printed = litmus("record --help", env={"COLUMNS": "110"}).stdout
    assert 80 < max(map(len, printed.splitlines())) <= 110
    assert not re.search(r"[<>]=|<list", printed)
    assert "[default: 2]" in printed


def test_version_and_shell_completion():
    assert re.fullmatch(r"litmus \d+\.\d+\.\d+\n", litmus("--version").stdout)
    completing = {"_LITMUS_COMPLETE": "complete_bash", "COMP_WORDS": "litmus ver", "COMP_CWORD": "1"}
    assert litmus(env=completing).stdout == "verify\n"
