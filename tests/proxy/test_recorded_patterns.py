"""A cassette's own patterns must not be able to make a replay hang or swell."""

import pytest

from litmus_conversation.traits import Traits
from litmus_format.errors import Refused
from litmus_proxy.replay.masks import Masks


def masked(text, *patterns, **options):
    return Masks(traits=Traits(volatile_text=patterns), **options)._text(text)


def test_a_recorded_pattern_that_would_backtrack_for_ever_gets_its_answer():
    assert masked("a" * 5000 + "!", r"(a+)+$") == "a" * 5000 + "!"
    assert masked("é at 12:30, pid 7", r"\d+:\d+", r"(?i)PID \d+", "x*") == "é at <volatile>, <volatile>"


def test_recorded_patterns_and_named_values_do_not_multiply_what_the_others_put_in():
    assert masked("ab", *(f"[^{n}]" for n in range(30))) == "<volatile>" * 2
    values = {"/one /two /two": "/three", "\\9 /one /one": "/two"}
    assert masked("/three /two", named_values=[values]) == "</one /two /two> <\\9 /one /one>"


def test_a_pattern_that_needs_backtracking_runs_only_for_the_user_or_an_installed_client():
    behind = r"(?<=pid )\d+"
    with pytest.raises(Refused, match=r"cannot run in linear time.*--ignore"):
        masked("pid 7", behind)
    assert masked("pid 7", behind, ignore=[f"re:{behind}"]) == "pid <volatile>"
    assert masked("pid 7", behind, installed=True) == "pid <volatile>"
    with pytest.raises(Refused, match="too large"):
        masked("text", ".{999}b")
