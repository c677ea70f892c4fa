"""Conversations built in memory, call by call."""

import json

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import Answer, Message, Prompt, Tool, ToolCall, Usage
from litmus_conversation.wire import read_conversation

SYSTEM = Message("system", "You are a careful coding agent.\nWork in small steps.")
TOOLS = (Tool("shell"), Tool("delegate"))


def user(text):
    return Message("user", text)


def assistant(text):
    return Message("assistant", text)


def result(text, of="1"):
    return Message("tool", text, result_of=of)


def calling(name, identity="1", **arguments):
    return Answer(calls=(ToolCall(name, json.dumps(arguments), identity),))


class Wire:
    def __init__(self):
        self.calls = []

    def call(self, messages, answer, tools=(), headers=(), **prompt):
        answer = Answer(answer, usage=Usage(100, 10)) if isinstance(answer, str) else answer
        made = ModelCall(len(self.calls) + 1, Prompt("m", tuple(messages), tools, **prompt), answer, headers)
        self.calls.append(made)
        return made

    def read(self):
        return read_conversation(self.calls)

    def roles(self):
        """For each call, its thread; or `summary`."""
        names = {}
        for thread in self.read().threads:
            names |= dict.fromkeys(thread.turns, thread.name) | dict.fromkeys(thread.summary_calls, "summary")
        return [names[call] for call in self.calls]


class Agent:
    """A program that sends its whole history with each call."""

    def __init__(self, wire=None, system=(SYSTEM,), tools=TOOLS, headers=()):
        self.wire, self.system, self.tools, self.headers = wire or Wire(), list(system), tools, headers
        self.history = []

    def send(self, message, answer):
        self.history.append(user(message) if isinstance(message, str) else message)
        made = self.wire.call([*self.system, *self.history], answer, self.tools, self.headers)
        self.history += made.answer.messages()
        return made

    def fork(self, instruction, answer):
        """A call that has the history and one more message, and leaves the history as it is."""
        return self.wire.call([*self.system, *self.history, user(instruction)], answer, self.tools, self.headers)

    def flattened(self, cut=None):
        return "\n".join(f"[{message.role}]: {message.content[:cut]}" for message in self.history)
