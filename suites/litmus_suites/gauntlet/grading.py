"""Reading a model's action, and deciding whether an answer is correct and grounded."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from litmus_suites.replies import last_object

_QUOTES = "\"'`\u2018\u2019\u201c\u201d"
_REMARK = re.compile(
    rf"[{_QUOTES}]?(?: ?[(\[](.*)[)\]]\.?| ?[\u2013\u2014] ?(.*)| --? ?(.*)|\. (.*))"
)
_HEDGE = re.compile(
    r"^or\b|[,;)\]] or\b|\?$|\beither\b.* or |(?<!not )(?<!n't )(?<!cannot )\bguess\b"
    r"|\b(maybe|perhaps|possibly|probably|alternatively|unsure|not sure|(could|might) be)\b"
)
_OPPOSITES = (("yes", "no"), ("open", "closed"), ("allowed", "forbidden"), ("user", "assistant"))


class SearchAction(NamedTuple):
    query: str


class ReadAction(NamedTuple):
    message: int


class AnswerAction(NamedTuple):
    answer: str
    evidence: tuple[int, ...]


def read_action(text: str) -> SearchAction | ReadAction | AnswerAction | None:
    action = last_object(text, ["action", "answer"]) or {}
    match action.get("action", "answer"), action:
        case "search", {"query": str(query)}:
            return SearchAction(query)
        case "read", {"index": index} if found := _indices([index]):
            return ReadAction(found[0])
        case "answer", {"answer": str() | int() | float() as answer}:
            cited = action.get("evidence")
            if isinstance(cited, str):
                cited = cited.split(",")
            return AnswerAction(
                str(answer), _indices(cited if isinstance(cited, list) else [cited])
            )
    return None


def _indices(values: list[object]) -> tuple[int, ...]:
    spelled = (str(value).strip("[] ") for value in values if isinstance(value, int | str))
    numbers = (int(text) for text in spelled if re.fullmatch(r"-?[0-9]{1,15}", text))
    return tuple(dict.fromkeys(numbers))


def normalise(answer: str) -> str:
    return " ".join(answer.casefold().split()).lstrip(f"{_QUOTES} ").rstrip(f"{_QUOTES} .")


def is_correct(answer: str, target: str) -> bool:
    """The target, alone or followed by a remark that is set apart from it. A hedge is wrong."""
    answer, target = normalise(answer), normalise(target)
    if not answer.startswith(target):
        return False
    if (found := _REMARK.fullmatch(answer, len(target))) is None:
        return answer == target
    remark = "".join(found.groups(""))
    return not (_HEDGE.search(remark) or _offers_another(remark, target))


def _offers_another(remark: str, target: str) -> bool:
    """Whether it puts the target in a choice, or states its opposite. `was open once` does not."""
    word = re.escape(target)
    rivals = [rf"(?<![\w-]){word}( or |/)|( or (the )?|/){word}(?![\w-])"]
    for pair in _OPPOSITES:
        if target in pair:
            (opposite,) = set(pair) - {target}
            rivals.append(rf"^((actually|rather|really|no,) (the )?)?{opposite}$")
    return any(re.search(rival, remark) for rival in rivals)


def why_ungrounded(
    reply: AnswerAction, target: str, required: Collection[int], exposed: Callable[[int], bool]
) -> str | None:
    if not is_correct(reply.answer, target):
        return "the answer is wrong"
    if uncited := [index for index in required if index not in reply.evidence]:
        return f"it does not cite {uncited}"
    if unseen := [index for index in reply.evidence if not exposed(index)]:
        return f"it cites {unseen[:8]}, which the model was not shown"
    return None
