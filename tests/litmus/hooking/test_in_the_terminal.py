"""The hook as its user has it: put in and taken out by the lines that `write` prints."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

import litmus as api
from litmus_conversation.clients import KNOWN
from litmus_conversation.dialects.neutral import Answer, Usage
from litmus_conversation.hooks import RECAP_OPENING
from litmus_standin.model import StandIn
from support import litmus, need
from support.terminal import TERMINAL, Terminal, settle
from support.upstream import Upstream, speaking

pytestmark = [pytest.mark.wide, pytest.mark.usefixtures("clients")]

RULE = "Never touch the billing tables & keep <Invoice> as it is."
CLIENTS = {"claude": "claude-code", "gemini": "gemini-cli", "opencode": "opencode-cli", "pi": "pi"}
SESSIONS = {"claude": ".claude/projects/*/*.jsonl", "gemini": ".gemini/tmp/*/chats/*", "pi": ".pi/agent/sessions/*/*"}
INTERFACES = TERMINAL | {"pi": ("pi --offline", "(auto)", "/compact", "/quit")}


class Model:
    """Its answers are long, so that the first turn falls out of any client's kept tail."""

    def __init__(self, words):
        self.words, self.turns, self.summaries = words, [], 0

    def __call__(self, prompt):
        if any(traits.is_summary(prompt) for traits in KNOWN.values()):
            self.summaries += 1
            return replace(StandIn("forgetful")(prompt), usage=Usage(9000, 30))
        if not prompt.tools:
            return Answer("A title")
        self.turns.append("\n".join(message.text for message in prompt.messages))
        numbers = " ".join(str(len(self.turns) * 10**6 + number * 7919) for number in range(self.words))
        return Answer(f"{numbers} END-{len(self.turns)}", usage=Usage(60_000, 200))


def session_of(name, variables):
    if name != "opencode":
        return max(Path("home").glob(SESSIONS[name]), key=lambda path: path.stat().st_size)
    run = {"env": os.environ | variables, "cwd": "work"}
    (listed,) = json.loads(subprocess.check_output(["opencode", "session", "list", "--format=json"], **run))
    with Path("export.json").open("wb") as file:
        subprocess.run(["opencode", "export", listed["id"]], stdout=file, check=True, **run)
    return "export.json"


@pytest.mark.parametrize("name", CLIENTS)
def test_the_agent_gets_the_words_back_once_and_the_user_is_told(name):
    need(shutil.which("tmux"), "tmux is not installed")
    command, ready, compact, leave = INTERFACES[name]
    model = Model(500 if name == "opencode" else 5000)
    with Upstream(speaking(model)) as server:
        variables = settle(name, server.url) | {"npm_config_offline": "true"}  # opencode would fetch a package
        before = set(Path("home").rglob("*.js*"))
        printed = litmus("hook write", CLIENTS[name], "--output recap", env=variables).stdout.splitlines()
        subprocess.run(printed[-3], shell=True, env=os.environ | variables, check=True)
        installed = set(Path("home").rglob("*.js*")) - before
        terminal = Terminal(variables)

        def say(text):
            turn = len(model.turns) + 1
            terminal.type(text)
            terminal.until(f"END-{turn}")

        try:
            terminal.type(f"clear; {command}")
            terminal.until(ready)
            for text in (RULE, "Look at the parser next.", "And then at the lexer.", "Now run the tests."):
                say(text)
            terminal.type(compact)
            terminal.until(lambda: model.summaries)
            screens = []
            for _ in range(25):
                screens.append(terminal.screen())
                time.sleep(0.2)
            say("What is left?")
            screens.append(terminal.screen("-S", "-3000"))
            say("Anything else?")
            terminal.type(leave)
            terminal.until("SHELL:")
        finally:
            terminal.close()
    assert [turn.count(RECAP_OPENING) for turn in model.turns] == [0, 0, 0, 0, 1, 1]
    assert "Never touch the billing tables" in model.turns[-1].partition(RECAP_OPENING)[2]
    assert any("litmus gave the agent back" in screen for screen in screens)
    (session,) = api.explain(session_of(name, variables)).sessions
    assert (session.recap, session.said.not_found, session.said.cannot_tell) == ((), 0, 0)
    subprocess.run(printed[-1], shell=True, env=os.environ | variables, check=True)
    assert installed
    assert not any(path.exists() for path in installed)
