"""The clients in their terminal interfaces, through tmux."""

import json
import os
import subprocess
import time
from pathlib import Path

from support.users import KEY, USERS

#: Each one's command, what its screen shows when it is ready, and its words for compact and exit.
TERMINAL = {
    "claude": (
        "claude --permission-mode acceptEdits --allowedTools Bash",
        "for shortcuts|shift+tab",
        "/compact",
        "/exit",
    ),
    "codex": ("codex --sandbox danger-full-access --ask-for-approval never", "OpenAI Codex", "/compact", "/quit"),
    "gemini": ("gemini --model=gemini-2.5-pro --yolo", "Type your message", "/compress", "/quit"),
    "opencode": ("opencode", "Ask anything", "/compact", "/exit"),
}


class Terminal:
    def __init__(self, variables):
        self._tmux = ["tmux", "-S", str(Path("tmux").absolute())]
        shell = ["new-session", "-d", "-x", "150", "-y", "50", "-c", str(Path("work").absolute()), "PS1=SHELL: sh"]
        subprocess.run([*self._tmux, *shell], env=os.environ | variables, check=True)

    def keys(self, *keys):
        subprocess.run([*self._tmux, "send-keys", *keys], check=True)
        time.sleep(0.7)

    def type(self, text):
        self.keys("-l", text)
        self.keys("Enter")

    def screen(self, *flags):
        return subprocess.check_output([*self._tmux, "capture-pane", "-p", "-J", *flags], text=True)

    def until(self, wanted):
        holds = wanted if callable(wanted) else lambda: any(text in self.screen() for text in wanted.split("|"))
        deadline, nudge = time.monotonic() + 60, time.monotonic() + 5
        while not holds():
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.2)
            if time.monotonic() > nudge:  # a client that is still starting takes the text, and not the key
                self.keys("Enter")
                nudge += 5
        time.sleep(1.5)

    def close(self):
        subprocess.run([*self._tmux, "kill-server"])


def settle(name, url):
    """As a user who has run the client here before."""
    variables, work = USERS[name].settle(url), Path("work").absolute()
    work.mkdir()
    subprocess.run(["git", "init", "-q", "work"], check=True)
    if name == "claude":
        approved = {"approved": [KEY[-20:]], "rejected": []}
        trusted = {str(work): {"hasTrustDialogAccepted": True}}
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": approved, "projects": trusted}
        Path("home/.claude.json").write_text(json.dumps(state))
    if name == "codex":
        Path("home/.codex").mkdir(exist_ok=True)
        Path("home/.codex/auth.json").write_text(json.dumps({"OPENAI_API_KEY": KEY}))
        with Path("home/.codex/config.toml").open("a") as config:
            config.write(f'[projects."{work}"]\ntrust_level = "trusted"\n')
    return variables
