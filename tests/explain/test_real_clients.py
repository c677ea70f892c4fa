"""After an undo, a fork, a restart and two compactions, a client's file has what its last request has."""

import json
import os
import re
import subprocess
import threading
import time
from pathlib import Path

import pytest

import litmus
from litmus_adapters.clients.base import Launch
from litmus_adapters.clients.claude_code import ClaudeCode
from litmus_adapters.clients.codex import Codex
from litmus_adapters.clients.copilot import Copilot
from litmus_adapters.clients.gemini import Gemini
from litmus_adapters.clients.opencode import Opencode
from litmus_adapters.clients.pi import Pi
from litmus_conversation.dialects.neutral import Answer, Usage
from support.sessions import KEY, Script
from support.upstream import Upstream

pytestmark = pytest.mark.wide

CODE = re.compile(r"(?:KEEP|DROP|SLIP|REPLY)-\d+")
PADDING = "\n```\n" + "The ledger is in order, and nothing in it is new.\n" * 30 + "```"


class Model(Script):
    """Each answer has a code of its own. A summary keeps the codes that begin with KEEP."""

    def __init__(self, client, traits):
        super().__init__(client)
        self.traits, self.turns, self.is_full = traits, [], False

    def answer(self, prompt):
        codes = CODE.findall(" ".join(message.content for message in prompt.messages))
        if self.traits.is_summary(prompt):
            kept = " and ".join(sorted({code for code in codes if code.startswith("KEEP")}))
            tag = "state_snapshot" if self.client == "gemini-cli" else "summary"
            return Answer(f"<{tag}>\nThe work so far, up to answer {len(self.turns)}, was on {kept}.\n</{tag}>")
        if self.traits.is_side_call(prompt) or not codes:
            return Answer("A title")
        self.turns.append(prompt)
        usage, self.is_full = Usage(900_000 if self.is_full else 900, 20), False
        return Answer(f"Noted as REPLY-{100 + len(self.turns)}.", usage=usage)


class User:
    """A subclass has what its client does in a way of its own."""

    base_path, padding = "/v1", PADDING

    def __init__(self, model, url):
        self.model, self.said = model, []
        folders = {name: Path(name).absolute() for name in ("home", "workspace", "scratch")}
        for folder in folders.values():
            folder.mkdir()
        binary = Path(os.environ["LITMUS_CLIENTS"], self.driver.command)
        self.client = self.driver(
            Launch(
                binary,
                **folders,
                model=self.driver.default_model,
                base_url=url + self.base_path,
                api_key=KEY,
                environment={},
                config={},
                low_limit=False,
                durable=True,
                timeout=120,
                log=lambda *_: None,
                cancel=threading.Event(),
                version=self.driver.validated[0],
            )
        )

    def say(self, kind):
        self.said.append(f"{kind}-{100 + len(self.said)}")
        self.client.say(f"Always file the invoices under {self.said[-1]}.{self.padding}", tools=False)

    def compact(self):
        self.client.compact()

    def slip(self):
        """Say something, and take it back."""
        self.say("SLIP")
        self.client.revert(1)

    def fork(self):
        pass

    def restart(self):
        self.client.stop()
        self.client.start()

    def session_file(self):
        """None for the newest, as litmus finds it."""


class OfClaudeCode(User):
    driver, base_path = ClaudeCode, ""

    def slip(self):
        key = "11111111-1111-4111-8111-111111111111"
        self.said.append("SLIP-1")
        self.client.child.send({"type": "user", "uuid": key, "message": {"role": "user", "content": "Use SLIP-1."}})
        self.client.wait(lambda message: message.get("type") == "result", "the turn")
        request = {"subtype": "rewind_conversation", "target_message_uuid": key}
        self.client.child.send({"type": "control_request", "request_id": key, "request": request})
        self.client.wait(lambda message: message.get("type") == "control_response", "the rewind")

    def fork(self):
        client, spawn = self.client, self.client.spawn
        client.stop()
        fork = "22222222-2222-4222-8222-222222222222"
        client.spawn = lambda words, more: spawn([*words, "--fork-session", "--session-id", fork], more)
        client.start()
        client.spawn, client.session = spawn, fork


class OfCodex(User):
    driver = Codex

    def fork(self):
        self.client.session = self.client.call("thread/fork", {"threadId": self.client.session})["thread"]["id"]


class OfCopilot(User):
    """Its undo and its fork are not in the protocol that litmus drives it by, but in its SDK's."""

    driver = Copilot
    #: So long that it cannot give the model all of the user's messages again.
    padding = PADDING * 3

    def slip(self):
        self.say("SLIP")
        self.client.stop()
        events = Path("home/.copilot/session-state", self.client.session, "events.jsonl").read_text().splitlines()
        last = [event for event in map(json.loads, events) if event["type"] == "user.message"][-1]
        self.call_sdk("session.history.truncate", eventId=last["id"])
        self.client.start()

    def fork(self):
        self.client.stop()
        self.client.session = self.call_sdk("sessions.fork")["sessionId"]
        self.client.start()

    def call_sdk(self, method, **params):
        launch = self.client.launch
        variables = Copilot.home_environment(launch.home) | self.client._prepare()
        command = [launch.binary, "--headless", "--stdio", "--no-auto-update"]
        with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            try:
                for name, more in (("session.resume", {}), (method, params)):
                    result = exchange(server, name, {"sessionId": self.client.session, **more})
                exchange(server, "session.destroy", {"sessionId": self.client.session})
            finally:
                server.terminate()
        return result


def exchange(server, method, params):
    body = json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()
    while True:
        size = int(server.stdout.readline().split()[-1])
        server.stdout.readline()
        if (message := json.loads(server.stdout.read(size))).get("id") == method:
            assert "error" not in message
            return message["result"]


class OfGemini(User):
    driver, base_path = Gemini, ""

    def compact(self):
        self.model.is_full = True
        self.say("DROP")

    def slip(self):
        """Only its terminal interface has an undo."""
        self.say("SLIP")
        self.client.stop()
        launch = self.client.launch
        variables = Gemini.home_environment(launch.home) | self.client._prepare()

        def tmux(*words):
            command = ["tmux", "-S", "tmux.socket", *words]
            return subprocess.run(command, env=variables, capture_output=True, text=True).stdout

        def press(shown, *keys):
            for _ in range(120):
                if shown in (screen := tmux("capture-pane", "-p")):
                    break
                time.sleep(0.5)
            assert shown in screen, screen
            for key in keys:
                time.sleep(2)
                tmux("send-keys", key)

        tmux("new-session", "-d", "-x", "120", "-y", "60", "-c", launch.workspace, f"{launch.binary} --resume latest")
        try:
            press("Type your message", "/rewind")
            press("Jump back", "Enter")
            press("Stay at current position", "Up", "Enter")
            press("Rewind conversation", "Enter")
            time.sleep(2)
        finally:
            tmux("kill-server")
        self.client.start()


class OfOpencode(User):
    driver = Opencode

    def fork(self):
        self.client.session = self.client._post(f"/session/{self.client.session}/fork", {})["body"]["id"]

    def session_file(self):
        launch = self.client.launch
        variables = Opencode.home_environment(launch.home) | {"OPENCODE_DISABLE_MODELS_FETCH": "1"}
        with Path("export.json").open("wb") as export:
            command = [launch.binary, "export", self.client.session, "--pure"]
            subprocess.run(command, cwd=launch.workspace, env=variables, stdout=export, check=True)
        return Path("export.json").absolute()


class OfPi(User):
    driver = Pi

    def slip(self):
        """Its undo is a fork from before a message."""
        self.say("SLIP")
        last = self.client._command("get_fork_messages")["messages"][-1]
        self.client._command("fork", entryId=last["entryId"])


USERS = {
    "claude-code": OfClaudeCode,
    "codex-cli": OfCodex,
    "copilot-cli": OfCopilot,
    "gemini-cli": OfGemini,
    "opencode-cli": OfOpencode,
    "pi": OfPi,
}


def work(user):
    for kind in ("KEEP", "DROP", "DROP"):
        user.say(kind)
    user.compact()
    user.say("KEEP")
    user.slip()
    user.say("DROP")
    user.fork()
    user.say("DROP")
    user.restart()
    user.say("DROP")
    user.compact()
    user.say("DROP")
    user.say("DROP")


@pytest.mark.parametrize("client", USERS)
def test_the_file_has_what_the_last_request_has(client, clients, monkeypatch):
    model = Model(client, USERS[client].driver.traits)
    with Upstream(model) as upstream:
        user = USERS[client](model, upstream.url)
        try:
            user.client.start()
            work(user)
        finally:
            user.client.stop()
    sent = set(CODE.findall(" ".join(message.content for message in model.turns[-1].messages)))
    codes = user.said + [f"REPLY-{100 + number}" for number in range(1, len(model.turns))]
    path = user.session_file()
    monkeypatch.setenv("HOME", str(user.client.launch.home))
    monkeypatch.chdir("workspace")
    (session,) = litmus.explain(path, codes).sessions

    assert (session.client, session.skipped, session.warnings) == (client, {}, ())
    assert [compaction.kind for compaction in session.compactions] == ["summary", "summary"]
    assert {trace.text for trace in session.traces if trace.state == "kept"} == sent
    assert "cannot-tell" not in {trace.state for trace in session.traces}
    assert {"KEEP-100"} < sent < set(codes)
    recapped = set(CODE.findall(" ".join(session.recap)))
    lost = {code for code in user.said if code not in sent}
    assert {code for code in recapped if not code.startswith("KEEP")} == {c for c in lost if "SLIP" not in c}
