"""A real client as an arm of the gauntlet. It scores nothing.

The history is loaded part by part, and the client compacts after each. Each question then goes to
a new process, which resumes a copy of the session as the last compaction left it.
"""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from litmus_adapters.clients.base import Client
from litmus_adapters.clients.plain_text import check_turn
from litmus_adapters.errors import ClientError, TurnFailed
from litmus_adapters.memory.harness import RE_ASKS, Mark
from litmus_format import jsonio
from litmus_format.events import Channel
from litmus_suites.actions import NO_PARENT, HistoryItem, ItemKind
from litmus_suites.gauntlet.dataset import Dataset, HistoryMessage, Probe
from litmus_suites.gauntlet.grading import AnswerAction, read_action
from litmus_suites.sentences import gauntlet as sentences

#: A part fills half of the window, at four characters to a token. The rest is for the client's
#: prompt, and for the summary and the tail that the last compaction left.
_CHARACTERS_FOR_A_TOKEN = 2
#: Where clients unpack themselves. It is large, and holds nothing of a session.
_CACHES = (".cache", "Library")


class Heard(list[bytes]):
    """A launch's log. A resuming client may repeat its whole history, so nothing is stored."""

    def __call__(self, channel: Channel, line: bytes) -> None:
        if channel == "receive":
            self.append(line)


def parts_of(history: Sequence[HistoryMessage], window: int) -> list[range]:
    """As few as fit the window, and of about one size."""
    sizes = [len(sentences.dated(message.content, message.dated)) for message in history]
    total = sum(sizes)
    count = -(-total // (window * _CHARACTERS_FOR_A_TOKEN))
    starts, before = [0], 0
    for index, size in enumerate(sizes):
        if before * count >= total * len(starts) > 0 and size:
            starts.append(index)
        before += size
    return list(map(range, starts, [*starts[1:], len(history)]))


def question_of(probe: Probe) -> str:
    today = [sentences.TODAY.format(date=probe.asked_on)] if probe.asked_on else []
    asked = sentences.QUESTION.format(question=probe.question)
    return "\n".join([sentences.CLIENT_INSTRUCTIONS, *today, asked, sentences.REMINDER])


def play(
    client: Client,
    heard: Heard,
    dataset: Dataset,
    window: int,
    mark: Mark,
    rejection: Callable[[], str | None],
) -> dict[int, AnswerAction]:
    """The answers, by the probe's number.

    `rejection` says why the last call was turned down for what it held, if it was, and raises if
    it failed otherwise. A client's own word is not enough: some end a failed compaction well.
    """
    for probe in dataset.probes:
        check_turn(question_of(probe))
    # A hook may keep its state in any of them.
    folders = client.launch.home, client.launch.workspace, client.launch.scratch
    replies, resuming = {}, 0.0
    try:
        mark("prepare", None)
        for part in parts_of(dataset.messages, window):
            mark("part", part.stop)
            client.load(list(_items(dataset.messages, part)))
            with suppress(TurnFailed):  # whether it happened is read from the recorded requests
                client.compact_history()
            client.stop()
            if why := rejection():
                raise ClientError(f"its compaction was turned down: {why}")
        for folder in folders:
            _copy(folder, folder.with_suffix(".saved"))
        for number, probe in enumerate(dataset.probes):
            mark("probe", number)
            began = time.monotonic()
            for folder in folders:
                _copy(folder.with_suffix(".saved"), folder)
            client.start()
            resuming += time.monotonic() - began
            try:
                if reply := _ask(client, heard, probe):
                    replies[number] = reply
                else:
                    rejection()
            except TurnFailed:
                if not rejection():
                    raise
            client.stop()
        mark("recall-milliseconds", round(resuming * 1000))
        mark("close", None)
    finally:
        client.stop(kill=True)
    return replies


def _items(history: Sequence[HistoryMessage], part: range) -> Iterator[HistoryItem]:
    """Each tool's output gets a call before it. Other speakers are users, with their names."""
    parent = NO_PARENT
    for index in part:
        message = history[index]
        text = message.content if message.content.strip() else "-"  # providers reject a blank one
        said: list[tuple[ItemKind, str]]
        match message.role:
            # Gemini CLI does not load a message that looks like a command.
            case "user" if not text.lstrip().startswith(("/", "?")):
                said = [("user", text)]
            case "assistant":
                said = [("assistant", text)]
            case "tool":
                said = [("call", "Run the tool."), ("result", text)]
            case _:
                said = [("user", f"{message.role}: {text}")]
        for kind, words in said:
            yield HistoryItem(kind, sentences.dated(words, message.dated), index, index, parent, 0)
            parent = max(parent + 1, 0)


def _ask(client: Client, heard: Heard, probe: Probe) -> AnswerAction | None:
    for text in (question_of(probe), *[sentences.NOT_JSON] * RE_ASKS):
        heard.clear()
        client.say(text, tools=False)
        messages = [jsonio.value_of(line) for line in list(heard)]
        pieces = client.traits.answer.values(messages) if client.traits.answer else []
        if isinstance(action := read_action("".join(map(str, pieces))), AnswerAction):
            return action
    return None


def _copy(source: Path, to: Path) -> None:
    """Make `to` the same as `source`, but for their caches."""
    for path in to.glob("*"):
        if path.is_symlink() or path.is_file():
            path.unlink()
        elif path.name not in _CACHES:
            shutil.rmtree(path)

    def left_out(folder: str, names: list[str]) -> Sequence[str]:
        sockets = [name for name in names if Path(folder, name).is_socket()]
        return [*sockets, *_CACHES] if Path(folder) == source else sockets

    shutil.copytree(source, to, symlinks=True, ignore=left_out, dirs_exist_ok=True)
