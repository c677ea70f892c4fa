"""Short messages in a client's terminal interface, to a model that always answers alike."""

import shlex
import shutil
import time
from pathlib import Path

import pytest

import litmus
from support import LITMUS, need
from support.terminal import TERMINAL, Terminal, settle

pytestmark = [pytest.mark.wide, pytest.mark.usefixtures("clients")]

SAID = ["use tabs not spaces", "don't touch the invoices folder", "deploy only on fridays", "write docs in French"]


@pytest.mark.parametrize("name", TERMINAL)
def test_the_compaction_is_found_and_only_the_users_words_are_quoted(name):
    need(shutil.which("tmux"), "tmux is not installed")
    command, ready, compact, leave = TERMINAL[name]
    command = command.replace(" --model=gemini-2.5-pro", "")  # so that it asks which model to use
    terminal = Terminal(settle(name, None))

    def calls():
        return sum(path.read_text().count('"type":"segment"') for path in Path("work/cassettes").glob("*/*.jsonl"))

    try:
        terminal.type(f"{shlex.join(LITMUS)} record --stand-in faithful -- {command}")
        terminal.until(ready)
        for text in (*SAID, compact, "what now"):
            before = calls()
            terminal.type(text)
            terminal.until(lambda before=before: calls() > before)
            time.sleep(1)
        terminal.keys("C-c") if name == "opencode" else terminal.type(leave)
        terminal.until("litmus: recorded")
    finally:
        terminal.close()

    (session,) = litmus.explain("work/cassettes").sessions
    (compaction,) = session.compactions
    lost = {finding.text for finding in compaction.findings if finding.origin == "user"}
    assert (compaction.kind, compaction.thread, session.said.messages) == ("summary", "main", len(SAID))
    assert lost <= set(SAID)
    assert (SAID[0] in lost) == (name != "codex")  # which keeps the user's messages
