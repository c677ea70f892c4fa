"""A gauntlet run as its reports see it: what kind of run it is, and which score leads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from litmus_reports.runs import is_of
from litmus_reports.text import count
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding
from litmus_verifier.gauntlet.findings import ArmFinding
from litmus_verifier.gauntlet.totals import arm_label

Measure = Literal["judged", "f1", "correct", "grounded", "evidence_recall"]

MEASURE_NAMES: dict[Measure, str] = {
    "judged": "Model-judged right answers",
    "f1": "Token F1",
    "correct": "Correct answers",
    "grounded": "Grounded answers",
    "evidence_recall": "Evidence recall",
}
#: What each built-in arm shows the model.
BUILT_IN_ARMS = {
    "none": "No message at all: a control for what the model can guess.",
    "oracle": "Just the source messages: a control for what the model can read.",
    "random": "Messages picked by chance: a control.",
    "bm25": "The messages that best match the question's words.",
    "tail": "The last few messages.",
    "full": "Every message.",
    "summary": "A note that the model rewrote as the conversation grew.",
    "search": "What the model finds and reads with a keyword search.",
    "mem0": "The records that the mem0 library made and finds.",
    "langchain-summary": "LangChain's running summary, and the last few messages.",
    "czip": "Czip's map, and what the model finds and reads with Czip's search.",
}


@dataclass(frozen=True)
class GauntletRun:
    arms: dict[str, ArmFinding]
    #: Those that were scored.
    cassettes: list[CassetteFinding]

    @classmethod
    def of(cls, audit: Audit, run: RunFinding) -> Self:
        return cls(run.arms, [each for each in audit.cassettes if each.totals and is_of(each, run)])

    @cached_property
    def stand_in(self) -> str | None:
        return next((cassette.stand_in for cassette in self.cassettes), None)

    @cached_property
    def is_free_text(self) -> bool:
        return any("answers" in cassette.conditions for cassette in self.cassettes)

    @cached_property
    def has_clients(self) -> bool:
        return not all(arm.can_cite for arm in self.arms.values())

    @cached_property
    def samples_questions(self) -> bool:
        """False for the default history, whose every seed asks one question of each kind."""
        for cassette in self.cassettes:
            if len({probe.category for probe in cassette.probes}) < len(cassette.probes):
                return True
        return self.is_free_text

    @cached_property
    def measure(self) -> Measure:
        """The one that a report leads with."""
        if not any(arm.scored or arm.void == arm.total for arm in self.arms.values()):
            return "evidence_recall"
        if any(arm.judged is not None for arm in self.arms.values()):
            return "judged"
        if self.is_free_text:
            return "f1"
        return "correct" if self.has_clients else "grounded"

    @cached_property
    def sets_abstention_apart(self) -> bool:
        """Declining wins those probes, and would lift a poor score. LongMemEval's judge has all."""
        if not all(arm.answerable or arm.void for arm in self.arms.values()):
            return False
        return self.measure == "f1" or (self.measure == "judged" and self._is_locomo)

    @cached_property
    def title(self) -> str:
        """Of the leading score."""
        if not self.sets_abstention_apart:
            return MEASURE_NAMES[self.measure]
        which = "categories 1 to 4" if self._is_locomo else "answerable probes"
        return f"{MEASURE_NAMES[self.measure]} on {which}"

    @property
    def _is_locomo(self) -> bool:
        return all(cassette.conditions.get("benchmark") == "locomo" for cassette in self.cassettes)

    @property
    def has_intervals(self) -> bool:
        """A stand-in answers the same every time, and exact matches of free text are a floor."""
        return not (self.stand_in or self.is_free_text)

    def cassettes_of(self, name: str) -> list[CassetteFinding]:
        return [cassette for cassette in self.cassettes if arm_label(cassette) == name]

    def why_unanswered(self, name: str) -> str:
        """What stands in place of an arm's figures if the model answered nothing. Else empty."""
        if self.arms[name].void == self.arms[name].total:
            return "not scored"
        if self.arms[name].failed_calls < self.arms[name].total:
            return ""
        calls = {probe.failed_call for own in self.cassettes_of(name) for probe in own.probes}
        if "preparation" in calls:
            return "a call failed for every probe"
        return "every call failed" if "failed" in calls else "every call was rejected"

    def share(self, name: str) -> float:
        """An arm's leading score, from 0 to 1."""
        arm = self.arms[name]
        match self.measure:
            case "evidence_recall":
                return arm.evidence_recall.mean if arm.evidence_recall else 0
            case "f1":
                return (arm.f1_answerable if self.sets_abstention_apart else arm.f1) or 0
            case "judged":
                right, total = self._judged(arm)
                return right / (total or 1)
            case "correct":
                return arm.correct / (arm.scored or 1)
            case "grounded":
                return arm.grounded / (arm.scored or 1)

    def score(self, name: str) -> str:
        """An arm's leading score, in words."""
        arm = self.arms[name]
        if why := self.why_unanswered(name):
            return why if arm.void else f"not answered ({why})"
        if arm.void:
            return f"{self._figure(name)} ({count(arm.void, 'probe')} not scored)"
        return self._figure(name)

    def _figure(self, name: str) -> str:
        arm = self.arms[name]
        if self.measure == "evidence_recall" and not arm.evidence_recall:
            return "unknown"
        if self.measure in ("evidence_recall", "f1"):
            return f"{self.share(name):.2f}"
        if self.measure == "judged":
            return "{:,}/{:,}".format(*self._judged(arm))
        if self.measure == "correct":
            return f"{arm.correct:,}/{arm.scored:,}"
        attributed = f" ({arm.attributed:,} attributed)" if arm.attributed > arm.grounded else ""
        return f"{arm.grounded:,}/{arm.scored:,}{attributed}"

    def abstention(self, name: str) -> str:
        """The share of the unanswerable probes that it declined, if the score leaves them out."""
        share = self.arms[name].abstention
        is_given = self.sets_abstention_apart and not self.why_unanswered(name)
        return f"{share:.2f}" if is_given and share is not None else ""

    def _judged(self, arm: ArmFinding) -> tuple[int, int]:
        if self.sets_abstention_apart:
            return arm.judged_answerable or 0, arm.answerable
        return arm.judged or 0, arm.scored


def arm_spec(cassette: CassetteFinding) -> str:
    """A cassette's arm as `--arms` named it, options and all."""
    return cassette.conditions.get("arm") or cassette.arm or ""


def built_in_name(cassette: CassetteFinding) -> str | None:
    name, _, rest = arm_spec(cassette).partition(":")
    is_class = rest and "=" not in rest.partition(":")[0]  # as in `summary:MyArm`
    is_outside = is_class or "code_sha256" in cassette.conditions
    return name if name in BUILT_IN_ARMS and not is_outside else None


def brief_result(arm: ArmFinding) -> str:
    """One cassette's score, for a line of progress or a title."""
    if arm.failed_calls == arm.total:
        return "not answered"
    if arm.judged is not None:
        return f"{arm.judged}/{arm.scored} judged right"
    if arm.scored and not arm.can_cite:
        return f"{arm.correct}/{arm.scored} correct"
    if arm.scored:
        return f"{arm.grounded}/{arm.scored} grounded"
    return f"recall {arm.evidence_recall.mean:.2f}" if arm.evidence_recall else "not scored"
