"""Reading the values out of the model's answer to the question.

One JSON object is asked for. A right value in another layout, such as a table, counts all the same.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from litmus_conversation.calls import ModelCall
from litmus_conversation.search import Needle
from litmus_format.jsonio import text_of
from litmus_suites.replies import last_object, visible

_MARKED_UP = re.compile(r"(`+|\*\*)(.*)\1", re.DOTALL)
#: What follows a value that is only the start of a longer one.
_RUNS_ON = re.compile(r"[-_]?[A-Za-z0-9]")


@dataclass(frozen=True)
class StateReport:
    """The model's answer to the question, and the values that were read from it."""

    #: With its continuations, if it hit the output limit and the client asked for more.
    text: str
    observed: dict[str, str]
    #: Whether it holds the JSON object that was asked for.
    is_json: bool


def read_report(asking: Sequence[ModelCall], expected: dict[str, str]) -> StateReport:
    text = last = asking[-1].answer.text
    for earlier in reversed(asking[:-1]):
        if earlier.answer.finish != "length":
            break
        text = earlier.answer.text + text
    # Asked to go on, a model may as well begin again.
    state = max(read_state(last, expected), read_state(text, expected), key=len)
    outside_json = {}
    for name, value in expected.items():
        if name not in state and _stands_beside(name, value, text):
            outside_json[name] = value
    return StateReport(text, state | outside_json, is_json=bool(state) and not outside_json)


def read_state(reply: str, expected: dict[str, str]) -> dict[str, str]:
    """What the reply's last JSON object gives for the names in `expected`."""
    state = last_object(reply, expected) or {}
    names = [name for name in expected if name in state]
    return {name: _unmarked(text_of(state[name]), expected[name]) for name in names}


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
        found = needle.find(line)
        if found is None or _RUNS_ON.match(found.within, found.end):
            continue
        before = _letters(found.within[: found.start])
        if label in before or name in line[: found.start]:
            return True
        # Under its name it stands alone, or in a table with a column for each name.
        above = _letters(" ".join(lines[max(number - 2, 0) : number]))
        if label in above and (not before or line.count("|") > 3):
            return True
    return False


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
