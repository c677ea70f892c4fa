"""A client that runs in this process: the real runner, tap and rules, with no process or socket."""

import json
import subprocess
import tempfile
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import litmus
from litmus.recording.continuity.client import ClientUnderTest, drive
from litmus_conversation.dialects import framing, openai_chat, render
from litmus_format.bundles import StoredFile
from litmus_format.events import Slot
from litmus_format.limits import DEFAULT_LIMITS
from litmus_format.recorder import Recorder
from litmus_proxy.director import Director
from litmus_proxy.replies import HttpReply
from litmus_proxy.tap import Tap
from litmus_standin.model import StandIn
from litmus_suites.actions import Abilities
from litmus_suites.continuity import fixture as profiles
from litmus_suites.continuity.profile import built_in
from litmus_suites.scenarios import fixture as scenarios
from litmus_suites.scenarios.parsing import parse_scenario
from litmus_verifier.rules import score_cassette

URL = "https://models.test/v1/chat/completions"
ASKS = "Write a handoff of all that is above."
FULL = 150_000
TOOLS = {"sh": "command", "skill": "name", "todowrite": "todos", "task": "prompt", "ask_user": "question"}


class Simulated(litmus.Client):
    """Each quirk is one way in which a real client has been seen to lose state."""

    command = package = "simulated"
    traits = litmus.Traits(
        summary_markers=(ASKS,),
        compacted=litmus.Selector({"event": "compacted"}),
        failed=(litmus.Selector({"event": "failed"}),),
        answer=litmus.Selector({"event": "done"}, "text"),
        session=litmus.Selector({"event": "done"}, "session"),
    )
    abilities = Abilities("RULES.md", False, "skills", True, True, True, True, FULL, image=True)
    tap = model = None
    quirks = {}

    def __init__(self, launch):
        super().__init__(launch)
        self.history, self.whole, self.turns, self.running, self.size = [], [], [], False, 0

    def start(self):
        if self.session and "cannot-resume" in self.quirks:
            raise litmus.ClientError(self.quirks["cannot-resume"])
        if self.session and "stale" in self.quirks:
            self.history = self.whole or self.history[: self.turns[-1]]
        if self.session and "amnesia" in self.quirks:
            self.history = []
        self.session, self.running = "one", True

    def stop(self, *, kill=False):
        was_running, self.running = self.running, False
        return 0 if was_running else None

    def revert(self, turns):
        if "no-undo" not in self.quirks:
            del self.history[self.turns[-turns] :]

    def say(self, text, *, tools):
        self.turns.append(len(self.history))
        self.history.append({"role": "user", "content": text})
        self.emit("done", self.work(self.history, tools))

    def show(self, text, picture):
        image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{picture}"}}
        attached = [] if "re-encodes" in self.quirks else [image]
        self.say([*attached, {"type": "text", "text": text}], tools=False)

    def work(self, history, tools):
        while True:
            if history is self.history:
                self.make_room()
            answer = self.call(self.system() + history)
            too_long = "maximum context" in (answer.error or "")
            if too_long and history is self.history and "gives-up" not in self.quirks:
                newest = history.pop()
                self.compact()
                history.append(newest)
                answer = self.call(self.system() + history)
            if answer.finish in ("error", "cut"):
                raise litmus.TurnFailed(f"the turn failed: {answer.error}")
            self.size = answer.usage.input if answer.usage else 0
            history.append(openai_chat.write_answer(answer, "m")["choices"][0]["message"])
            if "strips-thinking" in self.quirks:
                history[-1]["content"] = answer.text.rpartition("</think>")[2].strip()
            for call in answer.calls:
                output = self.run(call) if tools else "No tool is allowed."
                if "no-results" not in self.quirks:
                    history.append({"role": "tool", "tool_call_id": call.id, "content": output})
            if answer.finish == "length":
                history.append({"role": "user", "content": "Go on where you stopped."})
            elif not answer.calls:
                return answer.text

    def make_room(self):
        after_a_tool = self.history[-1]["role"] == "tool"
        if self.size >= FULL or ("thrash" in self.quirks and after_a_tool):
            newest = [] if after_a_tool else [self.history.pop()]
            self.compact()
            self.history += newest
        outputs = [message for message in self.history if message["role"] == "tool"]
        for old in outputs[: -self.quirks["prune"]] if "prune" in self.quirks else ():
            old["content"] = "[cleared]"

    def compact(self):
        if "placeholder" in self.quirks:
            self.history[:] = [{"role": "user", "content": "That was too long to summarise."}, self.history[-1]]
            return None
        most = self.quirks.get("cut-for-summary")
        shown = [m | {"content": m["content"][:most]} if m["role"] == "tool" else m for m in self.history]
        while (answer := self.call([*self.system(), *shown, {"role": "user", "content": ASKS}])).error and shown:
            if "maximum context" not in answer.error:
                break
            shown = shown[1:]
        self.size = 0
        if answer.error or not (answer.finish == "stop" or "accepts-anything" in self.quirks):
            return self.emit("failed")
        summary = answer.text.rpartition("</analysis>")[2][: self.quirks.get("cut-summary")]
        users = [m for m in self.history if m["role"] == "user" and "keeps-users" in self.quirks]
        tail = self.history[-1:] if "keeps-reply" in self.quirks and self.history[-1]["role"] == "assistant" else []
        if self.whole and "compacts-once" in self.quirks:
            return self.emit("compacted")
        if "drops-old-summary" in self.quirks:
            users = [m for m in users if not m["content"].startswith("So far: ")]
        self.whole = self.whole or list(self.history)
        self.history[:] = [*users, {"role": "user", "content": f"So far: {summary}"}, *tail]
        self.turns = [len(self.history)] * len(self.turns)
        return self.emit("compacted")

    def system(self):
        rules = self.launch.workspace / "RULES.md"
        standing = [self.launch.system or "", rules.read_text() if rules.exists() else ""]
        forgets = self.whole and "forgets-rules" in self.quirks
        return [{"role": "system", "content": "\n".join(["You are an agent at work.", *(() if forgets else standing)])}]

    def run(self, call):
        if call.name == "write":
            content = json.loads(call.arguments)["content"]
            (self.launch.workspace / "artifact.txt").write_text(
                content.strip() if "trims-files" in self.quirks else content
            )
            return "Written."
        (given,) = [value for name, value in json.loads(call.arguments).items() if name == TOOLS[call.name]]
        if call.name == "task":
            return self.work([{"role": "user", "content": given}], tools=True)
        if call.name == "skill":
            return (self.launch.workspace / "skills" / given / "SKILL.md").read_text()
        if call.name != "sh":
            return "Noted."
        if not self.permits(given) or given.startswith(self.quirks.get("denies", "\0")):
            return "That command is not allowed."
        given = given.replace(self.quirks.get("lacks", "\0"), "not-installed")
        done = subprocess.run(given, shell=True, cwd=self.launch.workspace, capture_output=True, text=True)
        return (done.stdout + done.stderr)[: self.quirks.get("cut-output")]

    def call(self, messages):
        tools = [
            {"function": {"name": name, "parameters": {"properties": {key: {"type": "string"}}}}}
            for name, key in TOOLS.items()
        ]
        body = json.dumps({"model": "m", "messages": messages, "tools": tools, "stream": True}).encode()
        begun = self.tap.begin("POST", URL, [], body)
        reply = begun.body if isinstance(begun, HttpReply) else self.forward(begun, body)
        return openai_chat.read_answer(framing.payloads(reply, DEFAULT_LIMITS), DEFAULT_LIMITS)

    def forward(self, forwarded, body):
        prompt = openai_chat.read_prompt(body, "", DEFAULT_LIMITS)
        answer = self.model(prompt)
        if answer.error:
            reply = forwarded.respond_whole(400, [], json.dumps({"error": {"message": answer.error}}).encode())
            forwarded.end("complete")
            return reply
        reply = b"".join(render(openai_chat, prompt, answer)[1])
        if self.quirks.get("dies-at", "\0") in prompt.messages[-1].text:
            forwarded.respond(200, [])
            forwarded.chunk(reply[: len(reply) // 2])
            forwarded.end("aborted")
            raise litmus.ClientError("the client exited with status -9 before the turn")
        if self.quirks.get("turned-away-at", "\0") in prompt.messages[-1].text:
            forwarded.respond(429, [])
            forwarded.end("aborted")
            raise litmus.TurnFailed("Too Many Requests")
        reply = forwarded.respond_whole(200, [], reply)
        forwarded.end("complete")
        return reply

    def emit(self, event, text=""):
        self.launch.log("receive", json.dumps({"event": event, "text": text, "session": self.session}).encode())


def stand_in(behaviour="faithful"):
    return StandIn(behaviour, [Simulated.traits])


def play_profile(name="opaque-task-contract", boundary="manual", model=None, quirks=(), **slot):
    slot = Slot(1, "continuity", "simulated", name, boundary, **slot)
    return score_cassette(record(profiles.make_fixture(built_in(name), 1), slot, model, quirks))


def play_scenario(*arguments, **options):
    return score_cassette(record_scenario(*arguments, **options))


def record_scenario(scenario, model=None, quirks=(), baseline=False, seed=1):
    """`scenario` is one, or the text of its file."""
    scenario = parse_scenario(scenario, "scenario.toml") if isinstance(scenario, str) else scenario
    slot = Slot(1, "continuity", "simulated", scenario.name, "none" if baseline else "steps", scenario=scenario.name)
    return record(scenarios.make_fixture(scenario, seed), slot, model, quirks)


def record(fixture, slot, model, quirks):
    with tempfile.TemporaryDirectory() as scratch:
        entry = StoredFile("path", Path(scratch, "path.cassette.jsonl"))
        with closing(Recorder(entry.file, slot, "live")) as recorder:
            play_into(recorder, fixture, model, quirks)
            recorder.flush()
        return entry.cassette()


def play_into(recorder, fixture, model=None, quirks=(), client=Simulated):
    quirks = quirks if isinstance(quirks, dict) else dict.fromkeys(quirks)
    tap = Tap(recorder, director=Director(client.traits))
    driver = type("Driver", (client,), {"tap": tap, "model": staticmethod(model or stand_in()), "quirks": quirks})
    subject = ClientUnderTest(driver, Path(), "1.0.0", "m", URL, "key", None, ())
    listener = SimpleNamespace(base_url=URL, proxy_variables=dict)
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: Path(scratch, name).resolve() for name in ("home", "workspace", "scratch")}
        folders["workspace"].mkdir()
        drive(subject, fixture, folders, listener, tap, 10, threading.Event())


def blame(score):
    return {field.name: (field.lost_at, field.whose) for field in score.fields if not field.exact}
