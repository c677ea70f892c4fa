"""One of BEAM's chats and its probing questions, as published, as a dataset."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from litmus_suites.errors import SuiteError
from litmus_suites.gauntlet.dataset import (
    SCHEMA,
    Dataset,
    HistoryMessage,
    Origin,
    Probe,
    as_answer,
    label,
)
from litmus_suites.sentences.facts import UNKNOWN

#: What each kind of question calls its key.
_KEYS = ("answer", "ideal_answer", "ideal_summary", "expected_compliance")


class _Message(msgspec.Struct):
    role: str
    id: int
    content: str
    #: Only a batch's first message has it.
    time_anchor: str | None = None


class _Batch(msgspec.Struct):
    turns: list[list[_Message]]


def convert(chat: object, questions: object, name: str) -> Dataset:
    messages, dated = [], None
    for batch in _batches(chat):
        for turn in batch.turns:
            for message in turn:
                dated = label(message.time_anchor or "") or dated
                role = label(message.role)
                messages.append(HistoryMessage(role, message.content, message.id, dated, dated))
    index_of = {str(message.id): index for index, message in enumerate(messages)}
    repairs: Counter[str] = Counter()
    probes = []
    by_category = msgspec.convert(questions, dict[str, list[dict[str, Any]]])
    for category in sorted(by_category):
        for number, entry in enumerate(by_category[category], start=1):
            answer, evidence = UNKNOWN, []
            if category != "abstention":  # whose `ideal_response` only says that there is none
                answer = next(filter(None, (as_answer(entry.get(key)) for key in _KEYS)), "")
                evidence = _evidence(entry.get("source_chat_ids"), index_of, repairs)
            if not (answer and (question := as_answer(entry.get("question")))):
                raise SuiteError(f"question {number} of {category} lacks its text or its answer")
            identity = f"{name}/{category}_{number}"
            probes.append(Probe(identity, category, question, answer, tuple(evidence)))
    return Dataset(
        schema=SCHEMA,
        messages=tuple(messages),
        probes=tuple(probes),
        origin=Origin("beam", name, dict(sorted(repairs.items()))),
    )


def _batches(chat: object) -> Iterator[_Batch]:
    """The longest chats are made of several plans, each with its batches."""
    for part in msgspec.convert(chat, list[dict[str, Any]]):
        plans = [batches for key, batches in part.items() if key.startswith("plan-")]
        for batches in filter(None, plans or [[part]]):
            yield from msgspec.convert(batches, list[_Batch], strict=False)


def _evidence(sources: object, index_of: dict[str, int], repairs: Counter[str]) -> list[int]:
    if isinstance(sources, dict) and "updated_info" in sources:  # the rest was superseded
        sources = sources["updated_info"]
    ids = set(_flattened(sources))
    if unknown := ids - index_of.keys():
        repairs["evidence ids of no turn dropped"] += len(unknown)
    if ids == unknown:
        repairs["questions without evidence left out of recall"] += 1
    return sorted(index_of[each] for each in ids - unknown)


def _flattened(sources: object) -> Iterator[str]:
    """Ids come in a list, in lists of lists, or under names such as `first_statement`."""
    if isinstance(sources, dict | list):
        for each in sources.values() if isinstance(sources, dict) else sources:
            yield from _flattened(each)
    elif isinstance(sources, str | int | float):
        yield as_answer(sources)
