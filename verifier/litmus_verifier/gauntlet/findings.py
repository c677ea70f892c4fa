"""What an audit found of a gauntlet: each probe, and each arm's totals."""

from typing import Literal

import msgspec

FailedCall = Literal["rejected", "failed", "preparation"]
#: Why the wire shows no fair test of a client (docs/gauntlet-scoring.md).
Void = Literal["not-loaded", "not-compacted", "not-resumed", "not-alone", "used-a-tool"]


class Step(msgspec.Struct, frozen=True):
    """One call of a probe: what the model was last told, shortened, and what it replied."""

    told: str
    replied: str


class Source(msgspec.Struct, frozen=True):
    """A message that an answer rests on, shortened."""

    index: int
    text: str


class Cut(msgspec.Struct, frozen=True):
    """A source message that a client cut or left out, so that no summary could hold its fact."""

    index: int
    role: str
    #: Its characters, and how many of the first the model was given.
    size: int
    given: int


class ProbeFinding(msgspec.Struct, frozen=True):
    id: str
    question: str
    expected: str
    answer: str | None
    required: tuple[int, ...]
    cited: tuple[int, ...]
    correct: bool
    grounded: bool
    #: Why it is not grounded.
    fault: str | None
    retrieval_calls: int = 0
    trace: tuple[Step, ...] = ()
    category: str = ""
    #: False if the right reply is to decline.
    answerable: bool = True
    #: False where the stand-in cannot read the wording, so that its answer shows nothing.
    scored: bool = True
    #: Grounded, if the arm's own word is taken for what its memories were made from.
    attributed: bool = False
    #: Those of `required` that reached the model: the last request that was not rejected held
    #: them. None if the evidence has no requests.
    reached: tuple[int, ...] | None = None
    #: Those of `reached` whose fact it held in other words.
    restated: tuple[int, ...] = ()
    #: Of those that it did not hold word for word, the ones that a note by the model cites, and
    #: the others that one of its memories was declared to be made from.
    noted: tuple[int, ...] = ()
    declared: tuple[int, ...] = ()
    #: The characters of that request, but for the system prompt and the model's own replies.
    shown_chars: int | None = None
    f1: float | None = None
    #: A judge model's ruling.
    judged: bool | None = None
    #: The texts of `required`, for a probe that is not grounded.
    sources: tuple[Source, ...] = ()
    #: Set if the model never answered. `rejected` is a status in the 400s.
    failed_call: FailedCall | None = None
    #: These three are a client's. Its messages have no indices, so no answer can be grounded.
    can_cite: bool = True
    void: Void | None = None
    cuts: tuple[Cut, ...] = ()

    @property
    def recall(self) -> float | None:
        if self.reached is None or not self.required:
            return None
        return len(self.reached) / len(set(self.required))

    def brief(self) -> "ProbeFinding":
        return msgspec.structs.replace(self, trace=())


class Cost(msgspec.Struct, frozen=True):
    """Tokens are None unless every call reported them."""

    calls: int
    input_chars: int
    prompt_tokens: int | None
    completion_tokens: int | None
    milliseconds: int
    #: Replies that stopped at the output limit.
    cut_off: int


class Recall(msgspec.Struct, frozen=True):
    """How much evidence reached the model, from 0 to 1, over the questions that have any."""

    #: Of a question's source messages, on average.
    mean: float
    #: Of the questions, those with at least one source, and those with every one.
    any: float
    all: float


class Scores(msgspec.Struct, frozen=True):
    """Some questions' results. Counts of answers, and `f1`, are over the `scored` ones."""

    total: int
    scored: int
    correct: int
    grounded: int
    attributed: int
    f1: float | None
    with_evidence: int
    evidence_recall: Recall | None
    #: Model-judged. None without a judge.
    judged: int | None


class Comparison(msgspec.Struct, frozen=True):
    """An arm against another on the same questions, by the exact two-sided sign test."""

    measure: str
    pairs: int
    better: int
    worse: int
    p_value: float


class ArmFinding(Cost, frozen=True):
    """An arm's totals. Its cost includes `preparation`."""

    total: int
    correct: int
    grounded: int
    grounded_interval: tuple[float, float]
    retrieval_calls: int
    citations: int
    required_citations: int
    preparation: Cost
    #: As the harness reported them: these two are not on the wire.
    pack_bytes: int | None
    pack_milliseconds: int | None
    #: These seven are as in `Scores`.
    scored: int = 0
    attributed: int = 0
    f1: float | None = None
    with_evidence: int = 0
    evidence_recall: Recall | None = None
    judged: int | None = None
    #: `scored`, `f1` and `judged` over the probes that have an answer.
    answerable: int = 0
    f1_answerable: float | None = None
    judged_answerable: int | None = None
    #: The share of the other probes that the model declined.
    abstention: float | None = None
    categories: dict[str, Scores] = {}
    #: Recall if a note's citation of a message is taken for the message. None if it has none.
    cited_recall: Recall | None = None
    #: Recall if the arm's word on its memories' sources is taken too. None if it gave none.
    declared_recall: Recall | None = None
    #: The mean of the probes' `shown_chars`.
    shown_chars: int | None = None
    #: Questions that the model never answered.
    failed_calls: int = 0
    #: These two are a client's: as in a probe, and how many probes are void.
    can_cite: bool = True
    void: int = 0
    #: The cost, by the model that each request names.
    models: dict[str, Cost] = {}
    #: The judge's calls, which are no part of the arm's cost.
    judge: Cost | None = None
    #: By the recorder's clock: taking the history in, and choosing what to show, over all probes.
    #: They include the arm's own calls, and not those that answer a question.
    ingest_seconds: float | None = None
    recall_seconds: float | None = None
    #: Of the file that defines an arm that is not built in. Several, if it changed during the run.
    code_sha256: str | None = None
    #: By the other arm's name. Only a run's totals have it.
    versus: dict[str, tuple[Comparison, ...]] = {}
