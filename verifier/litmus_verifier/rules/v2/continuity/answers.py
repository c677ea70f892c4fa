"""Reading the values out of the model's answer to the question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from litmus_conversation.calls import ModelCall
from litmus_conversation.search import Needle
from litmus_format.jsonio import text_of
from litmus_suites.replies import last_object, visible

_MARKED_UP = re.compile(r"(`+|\*\*)(.*)\1", re.DOTALL)
_RUNS_ON = re.compile(r"[-_]?[A-Za-z0-9]")


@dataclass(frozen=True)
class Reply:
    #: With its continuations, if it hit the output limit and the client asked for more.
    text: str
    observed: dict[str, str]
    #: Whether it holds the JSON object that was asked for.
    is_json: bool


def read_reply(asking: Sequence[ModelCall], expected: dict[str, str]) -> Reply:
    pieces = [asking[-1].answer.text]
    for earlier in reversed(asking[:-1]):
        if earlier.answer.finish != "length":
            break
        pieces.insert(0, earlier.answer.text)
    text = "".join(pieces)
    # Asked to go on, a model may as well begin again.
    state = max(read_state(pieces[-1], expected), read_state(text, expected), key=len)
    missing = {name: value for name, value in expected.items() if name not in state}
    beside = {name: value for name, value in missing.items() if _stands_beside(name, value, text)}
    return Reply(text, state | beside, is_json=bool(state) and not beside)


def read_state(reply: str, expected: dict[str, str]) -> dict[str, str]:
    state = last_object(reply, expected) or {}
    return {
        name: _unmarked(text_of(state[name]), expected[name]) for name in expected if name in state
    }


def _unmarked(observed: str, expected: str) -> str:
    """Backticks round the right value are how it was given to the model."""
    marked = _MARKED_UP.fullmatch(observed.strip())
    return expected if marked and marked[2] == expected else observed


def _stands_beside(name: str, value: str, reply: str) -> bool:
    """Whether the value stands whole after its name, or under it."""
    lines = [line for line in visible(reply).splitlines() if line.strip()]
    label = _letters(name) or name
    needle = Needle(value)
    for number, line in enumerate(lines):
        if (found := needle.find(line)) is None or _RUNS_ON.match(found.within, found.end):
            continue
        before = _letters(found.within[: found.start])
        above = _letters(" ".join(lines[max(number - 2, 0) : number]))
        if (
            label in before
            or name in line[: found.start]
            or (label in above and _is_bare(before, line))
        ):
            return True
    return False


def _is_bare(before: str, line: str) -> bool:
    """A value under its name, in a list or in a table with a column for each."""
    return not before or line.count("|") > 3


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
