"""Datasets: a long history, and probes whose answers lie in it."""

import re
from hashlib import sha256
from typing import Annotated, Final, Literal

import msgspec
from msgspec import UNSET, UnsetType, field

from litmus_suites.errors import SuiteError
from litmus_suites.gauntlet.grading import normalise
from litmus_suites.sentences import facts, questions

SCHEMA: Final = "czip-continuity-gauntlet/1"

_Words = Annotated[str, msgspec.Meta(pattern=r"\S")]
_OR_FREE_TEXT = 'If the answers are free text, give the dataset "litmus_answers": "free-text"'
_BYTE_OFFSET = re.compile(r"\(byte (\d+)\)")


class HistoryMessage(msgspec.Struct, frozen=True, omit_defaults=True):
    role: str
    content: str
    id: int | str | None = None
    timestamp: int | float | str | None = None
    #: A date that the model is shown with the message.
    dated: str | None = None


class Probe(msgspec.Struct, frozen=True, omit_defaults=True):
    id: _Words
    category: str
    question: _Words
    answer: _Words
    evidence: tuple[int, ...]
    superseded_evidence: tuple[int, ...] = ()
    asked_on: str | None = None


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which benchmark a history is from, and what it is called there."""

    benchmark: Literal["locomo", "longmemeval", "beam"]
    name: str
    #: What was wrong in the file and what was done about it, with how often.
    repairs: dict[str, int] = {}


class Dataset(msgspec.Struct, frozen=True, kw_only=True):
    schema: Literal["czip-continuity-gauntlet/1"]
    seed: int | None = None
    filler_per_gap: int | None = None
    messages: Annotated[tuple[HistoryMessage, ...], msgspec.Meta(min_length=1)]
    probes: Annotated[tuple[Probe, ...], msgspec.Meta(min_length=1)]
    # These are not of the schema. Left out when unset, they change no other dataset's digest.
    difficulty: Literal["hard"] | UnsetType = field(default=UNSET, name="litmus_difficulty")
    origin: Origin | UnsetType = field(default=UNSET, name="litmus_origin")
    tool_output_chars: int | UnsetType = field(default=UNSET, name="litmus_tool_output_chars")
    answers: Literal["free-text"] | UnsetType = field(default=UNSET, name="litmus_answers")

    @property
    def is_free_text(self) -> bool:
        """Whether a right answer may be in other words than its key, which is then not checked."""
        return bool(self.origin or self.answers)

    @property
    def benchmark(self) -> str | None:
        return self.origin.benchmark if self.origin else None

    def stated(self) -> facts.Known:
        """What the history states in the generators' wording."""
        numbered = enumerate(self.messages)
        return facts.read_facts(facts.Text(n, m.content, m.dated) for n, m in numbered)

    def digest(self) -> str:
        """The same however the file was indented or encoded."""
        return sha256(msgspec.json.encode(self)).hexdigest()


def label(text: str) -> str:
    """`text` as a role or a date, which has to stay inside a message's envelope."""
    return " ".join(text.replace('"', "'").split())


def as_answer(value: str | int | float | None) -> str:
    """Some keys are numbers, and a tool that rewrites a file may turn 4 into 4.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def parse_dataset(text: str, source: str) -> Dataset:
    if not (data := text.encode()).strip():
        raise SuiteError(f"{source} is empty.")
    try:
        dataset = msgspec.json.decode(data, type=Dataset)
    except (ValueError, RecursionError) as error:
        cause = with_line_numbers(str(error), data)
        raise SuiteError(f"{source} is not a {SCHEMA} dataset: {cause}.") from None
    check_dataset(dataset, source)
    return dataset


def with_line_numbers(cause: str, data: bytes) -> str:
    """The parser counts bytes, and an editor lines."""

    def line(at: re.Match[str]) -> str:
        number = data.count(b"\n", 0, int(at[1])) + 1
        return f"(line {number})"

    return _BYTE_OFFSET.sub(line, cause)


def check_dataset(dataset: Dataset, source: str) -> None:
    """Refuse a dataset whose answer key is malformed, leaked, or at odds with its history."""
    if not (dataset.messages and dataset.probes):
        raise SuiteError(f"{source} has no {'questions' if dataset.messages else 'messages'}.")
    _check_ids([message.id for message in dataset.messages], f"{source}: messages")
    _check_ids([probe.id for probe in dataset.probes], f"{source}: probes")
    for number, message in enumerate(dataset.messages):
        for name, text in (("role", message.role), ("date", message.dated or "")):
            if '"' in text or "\n" in text:  # it would break out of the message's envelope
                raise SuiteError(
                    f"{source}: messages[{number}] has a quote or line break in its {name}."
                )
    known = {} if dataset.is_free_text else dataset.stated()
    for number, probe in enumerate(dataset.probes):
        flaw = _bad_index(probe, dataset)
        if not (flaw or dataset.is_free_text):
            flaw = _no_evidence(probe) or _leak(probe) or _contradiction(probe, dataset, known)
        if flaw:
            raise SuiteError(f"{source}: probes[{number}] ({probe.id}) {flaw}.")


def _check_ids(ids: list[int | str | None], where: str) -> None:
    first: dict[int | str, int] = {}
    for number, identity in enumerate(ids):
        if identity is None:
            continue
        if (twin := first.setdefault(identity, number)) != number:
            raise SuiteError(f"{where}[{number}] has a duplicate id: {identity!r} is at [{twin}].")


def _bad_index(probe: Probe, dataset: Dataset) -> str | None:
    last = len(dataset.messages) - 1
    for index in (*probe.evidence, *probe.superseded_evidence):
        if not 0 <= index <= last:
            return f"cites message {index}, and the history has 0 to {last}"
    return None


def _no_evidence(probe: Probe) -> str | None:
    if not probe.evidence and probe.answer.upper() != facts.UNKNOWN:
        return f"has no evidence, which only the answer UNKNOWN may lack. {_OR_FREE_TEXT}"
    return None


def _leak(probe: Probe) -> str | None:
    answer = rf"(?<![\w-])[\"'`]?{re.escape(probe.answer.strip())}[\"'`]?(?![\w-])"
    # A question may offer its answer as one of several.
    offered = rf"{answer}(/|(, [^,?.]+)*,? or )|( or (the )?|/){answer}"
    found = re.search(answer, probe.question, re.IGNORECASE)
    is_choice = re.search(offered, probe.question, re.IGNORECASE)
    if found and not is_choice and probe.answer.upper() != facts.UNKNOWN:
        return f"leaks its answer, {probe.answer!r}, in its question"
    return None


def _contradiction(probe: Probe, dataset: Dataset, known: facts.Known) -> str | None:
    if question := questions.read_question(probe.question):
        reading = questions.answer(question, known)
        if isinstance(reading, questions.DerivedAnswer):
            value, sources = reading.value, sorted(reading.sources)
            if normalise(value) != normalise(probe.answer) or sources != sorted(probe.evidence):
                return f"expects {probe.answer!r}, and the history gives {value!r} in {sources}"
            return None
    # In other people's wording, only an identifier can be looked for: YES may read "permitted".
    cited = normalise(" ".join(dataset.messages[index].content for index in probe.evidence))
    is_identifier = len(probe.answer.split()) == 1 and re.search(r"\d|\w-\w", probe.answer)
    if is_identifier and normalise(probe.answer) not in cited:
        return f"expects {probe.answer!r}, which none of its evidence holds. {_OR_FREE_TEXT}"
    return None
