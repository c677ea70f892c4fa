"""Telling a hook's text from the rest of a message."""

import pytest

from litmus_conversation.hooks import from_hooks


@pytest.mark.parametrize(
    ("opening", "end"),
    [("<hook_context>", "</hook_context>"), ("<system-reminder>\nStop hook success: ", "</system-reminder>")],
)
def test_an_opening_that_is_never_closed_is_not_a_hook_s(opening, end):
    assert from_hooks(f"{opening}mine\n" * 3 + f"{opening}its{end} mine") == [f"{opening}its{end}"]
