"""Datasets: a long history, and probes whose answers lie in it."""

import re
from hashlib import sha256
from typing import Annotated, Literal

import msgspec

from litmus_format.errors import Unreadable
from litmus_verifier.rules.v1.gauntlet import facts
from litmus_verifier.rules.v1.gauntlet.grading import normalise

_Words = Annotated[str, msgspec.Meta(pattern=r"\S")]


class Message(msgspec.Struct, frozen=True, omit_defaults=True):
    role: str
    content: str
    id: int | str | None = None
    timestamp: int | float | str | None = None


class Probe(msgspec.Struct, frozen=True, omit_defaults=True):
    id: _Words
    category: str
    question: _Words
    answer: _Words
    evidence: tuple[int, ...]
    superseded_evidence: tuple[int, ...] = ()


class Dataset(msgspec.Struct, frozen=True, kw_only=True):
    schema: Literal["czip-continuity-gauntlet/1"]
    seed: int | None = None
    filler_per_gap: int | None = None
    messages: Annotated[tuple[Message, ...], msgspec.Meta(min_length=1)]
    probes: Annotated[tuple[Probe, ...], msgspec.Meta(min_length=1)]

    def digest(self) -> str:
        """The same however the file was indented or encoded."""
        return sha256(msgspec.json.encode(self)).hexdigest()


def check_dataset(dataset: Dataset, source: str) -> None:
    """Refuse a dataset whose answer key is malformed, leaked, or at odds with its history."""
    _check_ids([message.id for message in dataset.messages], f"{source}: messages")
    _check_ids([probe.id for probe in dataset.probes], f"{source}: probes")
    for number, message in enumerate(dataset.messages):
        if re.search(r'["\n]', message.role):  # it would break out of the message's envelope
            raise Unreadable(f"{source}: messages[{number}] has a quote or line break in its role.")
    known = facts.latest_facts(enumerate(message.content for message in dataset.messages))
    for number, probe in enumerate(dataset.probes):
        flaw = _bad_index(probe, dataset) or _leak(probe) or _contradiction(probe, dataset, known)
        if flaw:
            raise Unreadable(f"{source}: probes[{number}] ({probe.id}) {flaw}.")


def _check_ids(ids: list[int | str | None], place: str) -> None:
    first: dict[int | str, int] = {}
    for number, identity in enumerate(ids):
        if identity is not None and (twin := first.setdefault(identity, number)) != number:
            raise Unreadable(f"{place}[{number}] has a duplicate id: {identity!r} is at [{twin}].")


def _bad_index(probe: Probe, dataset: Dataset) -> str | None:
    last = len(dataset.messages) - 1
    for index in (*probe.evidence, *probe.superseded_evidence):
        if not 0 <= index <= last:
            return f"cites message {index}, and the history has 0 to {last}"
    if not probe.evidence and probe.answer.upper() != facts.UNKNOWN:
        return "has no evidence, which only the answer UNKNOWN may lack"
    return None


def _leak(probe: Probe) -> str | None:
    answer = rf"(?<![\w-])[\"'`]?{re.escape(probe.answer.strip())}[\"'`]?(?![\w-])"
    # A question may offer its answer as one of several.
    offered = rf"{answer}(/|(, [^,?.]+)*,? or )|( or (the )?|/){answer}"
    found, is_choice = (
        re.search(each, probe.question, re.IGNORECASE) for each in (answer, offered)
    )
    if found and not is_choice and probe.answer.upper() != facts.UNKNOWN:
        return f"leaks its answer, {probe.answer!r}, in its question"
    return None


def _contradiction(
    probe: Probe, dataset: Dataset, known: dict[facts.About, facts.Fact]
) -> str | None:
    if about := facts.asked_about(probe.question):
        chain, missing = facts.follow(about, known)
        if missing is None:
            value, sources = chain[-1].value, sorted(fact.source for fact in chain)
            if normalise(value) != normalise(probe.answer) or sources != sorted(probe.evidence):
                return f"expects {probe.answer!r}, and the history gives {value!r} in {sources}"
            return None
    # In other people's wording, only an identifier can be looked for: YES may read "permitted".
    cited = normalise(" ".join(dataset.messages[index].content for index in probe.evidence))
    if re.search(r"\d|\w-\w", probe.answer) and normalise(probe.answer) not in cited:
        return f"expects {probe.answer!r}, which none of its evidence messages holds"
    return None
