"""Answering litmus's orders, one JSON line each, with an agent that a factory makes."""

from __future__ import annotations

import ast
import asyncio
import inspect
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

Json = dict[str, Any]


class FrameworkAgent(Protocol):
    async def start(self, orders: Json, tools: list[Callable[..., str]]) -> None: ...

    async def say(self, text: str) -> str: ...

    async def compact(self) -> None: ...


class _Pipes:
    """The pipes to litmus. What the user's code prints goes to stderr."""

    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        self._lock = threading.Lock()

    def send(self, event: str, **members: object) -> None:
        print(json.dumps({"event": event, **members}), file=self._output, flush=True)

    def receive(self) -> Json | None:
        line = sys.stdin.readline()
        return json.loads(line) if line else None

    def refusal(self, **use: str) -> str | None:
        """Why litmus does not allow this use of a tool, if it does not."""
        with self._lock:  # frameworks run tools side by side
            self.send("tool", **use)
            return (self.receive() or {"refusal": "The session is over."}).get("refusal")


def _tools(pipes: _Pipes) -> list[Callable[..., str]]:
    def run_command(command: str) -> str:
        """Run a shell command in the workspace, and return its output."""
        return pipes.refusal(command=command) or subprocess.getoutput(command)

    def write_file(path: str, content: str) -> str:
        """Write a text file in the workspace."""
        if refusal := pipes.refusal(path=path):
            return refusal
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(content.encode())
        except OSError as error:
            return f"Cannot write {path}: {error.strerror}."
        return f"Wrote {path}."

    return [run_command, write_file]


async def make(orders: Json, default: Callable[..., Any], **offered: object) -> Any:
    """Call the user's factory, or else `default`, with those of `offered` that it names."""
    factory = _load(orders["factory"], orders["project"]) if orders["factory"] else default
    named = inspect.signature(factory).parameters
    arguments = {name: value for name, value in offered.items() if name in named}
    arguments |= {name: _value(text) for name, text in orders["options"].items()}
    made = factory(**arguments)
    return await made if inspect.isawaitable(made) else made


def _load(reference: str, project: str) -> Any:
    module, colon, name = reference.rpartition(":")
    if not colon:
        raise ValueError(f"agent={reference} is not MODULE:FUNCTION or FILE.py:FUNCTION")
    if not module.endswith(".py"):
        return getattr(import_module(module), name)
    file = Path(project, module)
    sys.path.insert(0, str(file.parent))
    return getattr(import_module(file.stem), name)


def _value(text: str) -> object:
    """Python's spelling of a value, or JSON's; else the text itself."""
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    with suppress(ValueError):
        return json.loads(text)
    return text


def serve(kind: Callable[[], FrameworkAgent], orders: Json) -> None:
    asyncio.run(_serve(kind(), orders, _Pipes()))


async def _serve(conversation: FrameworkAgent, orders: Json, pipes: _Pipes) -> None:
    await conversation.start(orders, _tools(pipes))
    pipes.send("ready")
    while order := await asyncio.to_thread(pipes.receive):
        try:
            if "say" in order:
                pipes.send("done", text=await conversation.say(order["say"]), session=orders["id"])
            else:
                await conversation.compact()
                pipes.send("done", session=orders["id"])
        except Exception as error:  # the user's agent can raise anything
            pipes.send("failed", text=f"{type(error).__name__}: {error}")
