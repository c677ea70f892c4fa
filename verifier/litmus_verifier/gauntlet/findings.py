"""What an audit found of a gauntlet: each probe, and each arm's totals."""

import msgspec


class Step(msgspec.Struct, frozen=True):
    """One call of a probe: what the model was last told, shortened, and what it replied."""

    told: str
    replied: str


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
