"""An instance of LongMemEval's files, as published, as a dataset of one question."""

from collections import Counter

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


class _Turn(msgspec.Struct):
    role: str
    content: str | None = None
    has_answer: bool | None = None


class _Instance(msgspec.Struct):
    question_id: str | int
    question_type: str
    question: str
    answer: str | int | float
    haystack_dates: list[str]
    haystack_sessions: list[list[_Turn]]
    question_date: str | None = None


def convert(item: object) -> Dataset:
    instance = msgspec.convert(item, _Instance)
    name, repairs = str(instance.question_id), Counter[str]()
    dates, sessions = instance.haystack_dates, instance.haystack_sessions
    if len(dates) != len(sessions):
        raise SuiteError(
            f"it has {len(sessions)} haystack_sessions and {len(dates)} haystack_dates"
        )
    if not (instance.question.strip() and as_answer(instance.answer)):
        raise SuiteError("its question or answer is empty")
    messages: list[HistoryMessage] = []
    evidence = []
    for written, session in zip(dates, sessions, strict=True):
        dated = label(written) or None
        for turn in session:
            if turn.has_answer:
                evidence.append(len(messages))
            messages.append(
                HistoryMessage(label(turn.role), turn.content or "", None, dated, dated)
            )
    category, answer = instance.question_type, as_answer(instance.answer)
    if name.endswith("_abs"):  # its `answer` only explains why there is none
        category, answer, evidence = "abstention", UNKNOWN, []
    elif not evidence:
        repairs["questions without evidence left out of recall"] += 1
    probe = Probe(
        name, category, instance.question, answer, tuple(evidence), (), instance.question_date
    )
    return Dataset(
        schema=SCHEMA,
        messages=tuple(messages),
        probes=(probe,),
        origin=Origin("longmemeval", name, dict(repairs)),
    )
