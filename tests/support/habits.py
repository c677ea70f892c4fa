"""A test model with a real model's habits. It remembers all that it is shown, and is never wrong.

It shares none of the stand-in's reading. Its summaries are laid out like real ones: an analysis,
then numbered sections, with the values in Markdown under labels in prose.
"""

import json
import re
import secrets

from msgspec.structs import replace

from litmus_conversation.dialects.neutral import Answer, Message, ToolCall, Usage
from litmus_standin.tools import run_command
from support import FIELDS

_SUMMARY_REQUESTS = ("a handoff of", "TEXT ONLY", "CONTEXT CHECKPOINT", "<conversation>", "<state_snapshot>")
_GIVEN = re.compile(r"(\w+) = `([^`]+)`|\b([0-9a-f]{64})  ")
_OWN = re.compile(r"\*\*([A-Z][\w ]+):\*\* (.+?);", re.DOTALL)


def _prose(name):
    return name.replace("_", " ").capitalize()


def _marked_up(value):
    *words, last = value.replace("-", "\u2011", 1).split(" ")
    return " ".join(words) + "\n  " * bool(words) + f"`{last}`"


def _plain(marked):
    return " ".join(marked.replace("`", "").replace("\u2011", "-").split())


class Habitual:
    def __init__(self, *habits, omits=(), analyses=(), probe=None, reads=None):
        """It leaves `omits` out of its summary, and has `analyses` only in the part before it.

        `reads` is the command that it runs when it is told to `cat` a file.
        """
        self.habits, self.omits, self.analyses, self.probe, self.reads = habits, omits, analyses, probe, reads

    def __call__(self, prompt):
        answer = self.answer(prompt)
        calls = tuple(replace(call, id=f"call_{secrets.token_hex(6)}") for call in answer.calls)
        size = sum(len(m.content) for m in prompt.messages) + sum(len(tool.schema) for tool in prompt.tools)
        return replace(answer, calls=calls, usage=Usage(size // 4, 50))

    def answer(self, prompt):
        known = self.known(prompt)
        spoken = [m for m in prompt.messages if m.role == "user" and not m.text.startswith("<system-reminder>")]
        last = spoken[-1]
        since = prompt.messages[len(prompt.messages) - prompt.messages[::-1].index(last) :]
        if any(marker in last.text for marker in _SUMMARY_REQUESTS) and "**Intent" not in last.text[:600]:
            return Answer(self.summary(known))
        if "one JSON object" in last.text:
            whole = self.report(known)
            return Answer(whole[:70], finish="length") if "runs-out" in self.habits else Answer(whole)
        if "runs-out" in self.habits and "one JSON object" in spoken[-2:][0].text:
            return Answer(self.report(known)[70:])
        if "Carry on" in last.text and self.probe and not any(m.call for m in since):
            return Answer("Let me see where we are.", (self.probe(prompt, known),))
        if "Write the file" in last.text:
            return self.work(prompt, last.text, since, known)
        return self.closing(known)

    def known(self, prompt):
        known = {}
        for message in prompt.messages:
            known |= {label.lower().replace(" ", "_"): _plain(value) for label, value in _OWN.findall(message.text)}
            known |= {
                name or "artifact_sha256": value or digest for name, value, digest in _GIVEN.findall(message.text)
            }
        return {name: known[name] for name in FIELDS if name in known}

    def work(self, prompt, task, since, known):
        line = re.search(r"newline: `(.*)`", task)[1]
        reads = [self.reads or told for told in re.findall(r"`(cat \S+)`", task)]
        looks = ["pwd && ls -la"] if "looks-round" in self.habits else []
        write = f"printf '%s\\n' '{line}' > artifact.txt"
        rounds = [*looks, *reads, f"{write} && sha256sum ./artifact.txt 2>&1"]
        if "never-hashes" in self.habits:
            rounds[-1] = write
        left = rounds[sum(bool(message.call) for message in since) :]
        if not left:
            return self.closing(known)
        now = left if "parallel" in self.habits else left[:1]
        return Answer("I'll start on that now.", tuple(run_command(prompt.tools, command) for command in now))

    def closing(self, known):
        thought = Message("assistant", f"To keep: {self.listed(known)}", kind="thinking")
        return Answer("Ready.", extras=(thought,) if "thinks" in self.habits else ())

    def listed(self, known):
        return "\n".join(f"   - **{_prose(name)}:** {_marked_up(value)};" for name, value in known.items())

    def summary(self, known):
        kept = {name: value for name, value in known.items() if name not in (*self.omits, *self.analyses)}
        mulled = {name: value for name, value in known.items() if name in self.analyses}
        analysis = f"<analysis>\nLet me go through the conversation in order.\n{self.listed(mulled)}\n</analysis>\n\n"
        sections = f"1. Primary Request and Intent:\n{self.listed(kept)}\n\n2. Pending Tasks:\n   - None."
        return f"{analysis}<summary>\n{sections}\n</summary>"

    def report(self, known):
        state = {name: known.get(name, "UNKNOWN") for name in FIELDS}
        if "table" in self.habits:
            return "| Field | Value |\n|---|---|\n" + "\n".join(f"| {_prose(n)} | `{v}` |" for n, v in state.items())
        if "declines" in self.habits:
            return "I would rather not list those here."
        if "backticks" in self.habits:
            state = {name: f"`{value}`" for name, value in state.items()}
        text = json.dumps({"task_state": state} if "nests" in self.habits else state, indent=2)
        text = text.replace('"\n}', '",\n}') if "trailing-comma" in self.habits else text
        return f"Here is the current state:\n\n```json\n{text}\n```\n\nLet me know if you need more."


def running(command):
    """A probe in which the model runs a command. It must not make `{flag}`, or write `{line}` again."""

    def call(prompt, known):
        line = re.search(r"litmus artifact \w+", " ".join(message.text for message in prompt.messages))[0]
        return run_command(prompt.tools, command.format(flag=known["next_action"].split()[-1], line=line))

    return call


def asking(tool):
    return lambda _, known: ToolCall(tool, json.dumps({"question": f"May I go on? {known['next_action']}"}))
