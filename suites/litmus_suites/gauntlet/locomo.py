"""A sample of LoCoMo's file, as published, as a dataset."""

import re
from collections import Counter
from typing import Any, Literal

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

#: The file has only the numbers.
_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_SESSION = re.compile(r"session_([0-9]{1,9})")
_TURN_ID = re.compile(r"D:?([0-9]{1,9}):([0-9]{1,9})")


class _Turn(msgspec.Struct):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


class _Question(msgspec.Struct):
    question: str
    category: Literal[1, 2, 3, 4, 5]
    #: `adversarial_answer` is the wrong answer, and is never read.
    answer: str | int | float | None = None
    evidence: list[str] | str | None = None


class _Sample(msgspec.Struct):
    conversation: dict[str, Any]
    qa: list[_Question]
    sample_id: str | int = ""


def convert(item: object) -> Dataset:
    sample = msgspec.convert(item, _Sample, strict=False)
    repairs: Counter[str] = Counter()
    messages = _messages(sample.conversation, repairs)
    index_of = {str(message.id): index for index, message in enumerate(messages)}
    probes, asked = [], set()
    for number, entry in enumerate(sample.qa, start=1):
        category = _CATEGORIES[entry.category]
        answer = as_answer(entry.answer)
        if not entry.question.strip() or not (answer or category == "adversarial"):
            repairs["questions left out for want of a text or an answer"] += 1
            continue
        if entry.question in asked:
            repairs["repeated questions kept"] += 1
        asked.add(entry.question)
        evidence: tuple[int, ...] = ()
        # What an adversarial question lists is the turn that misleads, and no source of an answer.
        if category != "adversarial":
            evidence = _evidence(entry.evidence or [], index_of, repairs)
        name = f"{sample.sample_id}/{number}"
        probes.append(Probe(name, category, entry.question, answer or UNKNOWN, evidence))
    return Dataset(
        schema=SCHEMA,
        messages=tuple(messages),
        probes=tuple(probes),
        origin=Origin("locomo", str(sample.sample_id), dict(sorted(repairs.items()))),
    )


def _messages(conversation: dict[str, Any], repairs: Counter[str]) -> list[HistoryMessage]:
    sessions = [found for name in conversation if (found := _SESSION.fullmatch(name))]
    messages = []
    for session in sorted(sessions, key=lambda found: int(found[1])):
        name = session[0]
        dated = label(str(conversation.get(f"{name}_date_time") or "")) or None
        if dated is None:
            repairs["sessions without a date"] += 1
        try:
            turns = msgspec.convert(conversation[name], list[_Turn])
        except msgspec.ValidationError as error:
            raise SuiteError(f"in {name}, {error}") from None
        for turn in turns:
            text = turn.text
            if turn.blip_caption:
                text += f" [shares an image: {turn.blip_caption}]"
            messages.append(HistoryMessage(label(turn.speaker), text, turn.dia_id, dated, dated))
    for name in conversation:
        if name.endswith("_date_time") and name.removesuffix("_date_time") not in conversation:
            repairs["dates without a session ignored"] += 1
    return messages


def _evidence(
    listed: list[str] | str, index_of: dict[str, int], repairs: Counter[str]
) -> tuple[int, ...]:
    if isinstance(listed, str):
        listed = [listed]
    indices = []
    for written in listed:
        if written in index_of:
            indices.append(index_of[written])
            continue
        ids = [f"D{int(session)}:{int(turn)}" for session, turn in _TURN_ID.findall(written)]
        found = [index_of[name] for name in ids if name in index_of]
        indices += found
        repairs["evidence ids repaired" if found else "evidence ids of no turn dropped"] += 1
    if not indices:
        repairs["questions without evidence left out of recall"] += 1
    return tuple(sorted(set(indices)))
