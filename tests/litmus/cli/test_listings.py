"""`doctor`, `scenarios` and `diff` fit a screen, and `--verbose` has the rest."""

import pytest

from litmus_adapters.clients.installed import client_names
from litmus_suites.scenarios.library import BUILT_IN
from support import EXAMPLES, litmus

RUN = EXAMPLES / "codex-pass"


def test_doctor_has_a_line_for_each_client_and_says_how_to_get_it():
    lines = litmus("doctor", env={"LITMUS_CLIENTS": "none"}).stdout.splitlines()
    assert len(lines) <= 30
    for name in client_names():
        state, install = (line for line in lines if line.split()[:1] == [name])
        assert "missing" in state
        assert " install " in install


def test_scenarios_names_each_and_gives_its_reports_when_asked():
    brief, whole = (litmus("scenarios", flags).stdout for flags in ("", "--verbose"))
    assert len(brief.splitlines()) <= 30
    assert all(f"\n{name} " in brief for name in BUILT_IN)
    assert ("https://" in brief, "https://" in whole) == (False, True)


@pytest.mark.parametrize("other", [RUN / "02.cassette.jsonl", EXAMPLES / "opencode-loss" / "02.cassette.jsonl"])
def test_diff_leaves_the_later_requests_to_verbose(other):
    brief, whole = (litmus("diff", RUN / "01.cassette.jsonl", other, flags).stdout for flags in ("", "-v"))
    assert len(brief.splitlines()) <= 30 < len(whole.splitlines())
    assert ("--verbose" in brief, "--verbose" in whole) == (True, False)
    assert ("verdict: PASS -> FAIL" in brief) == ("loss" in str(other))
