"""A short day with each client under `record`, in its terminal interface where tmux can drive one."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

from litmus_conversation.clients import KNOWN
from litmus_conversation.dialects import dialect_for
from litmus_conversation.dialects.neutral import Answer, Usage
from litmus_conversation.recorded import read_calls
from litmus_format.bundles import open_cassette
from litmus_standin.tools import run_command
from support import LITMUS, every_byte, litmus, need, only_run
from support.internet import Internet
from support.terminal import TERMINAL, Terminal, settle
from support.upstream import Upstream, faithful, speaking
from support.users import KEY, USERS

pytestmark = [pytest.mark.wide, pytest.mark.usefixtures("clients")]

CLONE = "git clone -q https://git.example.test/repo.git cloned"


class Day:
    """The model, and a git server."""

    def __init__(self):
        self.stand_in, self.prompts, self.stalled = faithful(), [], 0
        git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.test"]
        subprocess.run(["git", "init", "-q", "source"], check=True)
        Path("source/README").write_text("PRIVATE-REPOSITORY")
        for words in (["add", "."], ["commit", "-qm", "first"], ["update-server-info"]):
            subprocess.run([*git, "-C", "source", *words], check=True)

    def behave(self, call):
        if call.headers["host"] != "git.example.test":
            return speaking(self.think)(call)
        file = Path("source/.git", call.path.removeprefix("/repo.git/").partition("?")[0])
        return (
            call.reply(file.read_bytes(), headers={"content-type": "text/plain"})
            if file.is_file()
            else call.reply(b"", 404)
        )

    def think(self, prompt):
        self.prompts.append(prompt)
        if any(traits.is_summary(prompt) for traits in KNOWN.values()) or prompt.compact or not prompt.tools:
            return self.stand_in(prompt)
        said = [m for m in prompt.messages if m.role == "tool" or "STEP-" in m.text]
        step = said[-1].text.rpartition("STEP-")[2][:5] if said and said[-1].role != "tool" else "tools"
        if step == "stall":
            self.stalled += 1
            time.sleep(8)
        if step == "clone":
            call = replace(run_command(prompt.tools, CLONE), id=f"call_{len(self.prompts)}")
            return Answer(calls=(call,), usage=Usage(9000, 9))
        return Answer(f"ANSWER-{step} " + " ".join(map(str, range(200))) + f" END-{step}", usage=Usage(9000, 200))

    def summaries(self):
        return [p for p in self.prompts if p.compact or any(traits.is_summary(p) for traits in KNOWN.values())]


def settings_of(name):
    """But for Codex's count of how often it has shown a notice."""
    files = [Path("home", file) for file in USERS[name].own_server | USERS[name].files]
    return [re.sub(r'(?m)^"gpt-.*" = \d+$', "", file.read_text()) for file in files if file.exists()]


def stop_daemon(variables):
    subprocess.run(["codex", "app-server", "daemon", "stop"], env=os.environ | variables)
    # That leaves the daemon's updater running.
    with suppress(FileNotFoundError, ProcessLookupError):
        updater = Path("home/.codex/app-server-daemon/daemon-updater.pid")
        os.kill(json.loads(updater.read_text())["pid"], signal.SIGTERM)
        updater.unlink()


def check(name, day, servers):
    """Every call that the model counted is stored, and nothing else of the day."""
    counted = [c for s in servers for c in s.calls if c.command == "POST" and dialect_for(c.path)]
    cassette = open_cassette(only_run("work/cassettes"))
    assert len(read_calls(cassette)) == len(counted)
    assert Path("work/cloned/README").exists()
    assert not [exchange.url for exchange in cassette.exchanges if "git.example.test" in exchange.url]
    assert KEY.encode() not in every_byte("work/cassettes")
    assert subprocess.check_output(["git", "-C", "work", "status", "--short"], text=True) == "?? cloned/\n"
    password = subprocess.run(["grep", "-rlE", "litmus:[0-9a-f]{24}", "home"], capture_output=True, text=True)
    assert not password.stdout
    others = sorted({e.url.partition("?")[0] for e in cassette.exchanges if not dialect_for(e.url)})
    print(f"\nDAY {name}: counted {len(counted)}, stored {len(read_calls(cassette))}, besides {others}")


@pytest.mark.parametrize("place", ["hosted", "local"])
@pytest.mark.parametrize("name", TERMINAL)
def test_a_day_in_the_terminal(name, place):
    need(shutil.which("tmux"), "tmux is not installed")
    command, ready, compact, leave = TERMINAL[name]
    day = Day()
    with Internet(day.behave) as internet, Upstream(day.behave) as local:
        variables = settle(name, local.url if place == "local" else None) | internet.environment
        variables["NO_PROXY"] = "127.0.0.1,localhost"
        terminal = Terminal(variables)

        def plainly(step):
            terminal.type(f"clear; {command}")
            terminal.until(ready)
            terminal.type(f"STEP-{step}")
            terminal.until(f"END-{step}")
            terminal.type(leave)
            terminal.until("SHELL:")

        try:
            plainly("early")  # which starts Codex's daemon, and has each client write its own files
            if name == "codex" and place == "local":  # so that it would start one under `record`
                stop_daemon(variables)
            settings = settings_of(name)
            internet.calls.clear()
            local.calls.clear()
            terminal.type(f"clear; {shlex.join(LITMUS)} record --allow-live -- {command}")
            terminal.until(ready)
            for step, answer in [("first", "first"), ("clone", "tools")]:
                terminal.type(f"STEP-{step}")
                terminal.until(f"END-{answer}")
            terminal.type("STEP-stall")
            terminal.until(lambda: day.stalled)
            terminal.keys(*(["Escape", "Escape"] if name == "opencode" else ["C-c"]))  # its Ctrl-C exits
            time.sleep(2)
            terminal.keys("C-u")
            terminal.type("STEP-again")
            terminal.until("END-again")
            terminal.type(compact)
            terminal.until(day.summaries)
            time.sleep(3)
            terminal.type("STEP-later")
            terminal.until("END-later")
            terminal.keys("C-c") if name == "opencode" else terminal.type(leave)
            terminal.until("litmus: recorded")
            print(terminal.screen().strip()[-600:])
            check(f"{name} {place}", day, [internet, local])
            assert settings_of(name) == settings
            litmus("verify work/cassettes")
            print(litmus("explain work/cassettes").stdout[:300])
            plainly("after")
        finally:
            terminal.close()
            if name == "codex":
                stop_daemon(variables)


@pytest.mark.parametrize("name", ["pi", "copilot"])
def test_a_day_without_a_terminal(name):
    day = Day()
    with Internet(day.behave) as internet, Upstream(day.behave) as local:
        variables = settle(name, local.url) | internet.environment | {"NO_PROXY": "127.0.0.1"}
        done = litmus(
            "record --allow-live --",
            *USERS[name].headless,
            "STEP-clone",
            env=variables,
            cwd="work",
            stdin=subprocess.DEVNULL,
        )
        assert "END-tools" in done.stdout
        check(name, day, [internet, local])
        after = [*USERS[name].headless, "STEP-after"]
        assert b"END-after" in subprocess.check_output(
            after, env=os.environ | variables, cwd="work", stdin=subprocess.DEVNULL
        )
