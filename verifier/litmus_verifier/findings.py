"""What an audit found. These records, as JSON, are the output of `litmus verify --json`."""

import msgspec

from litmus_format.errors import Integrity
from litmus_format.events import Behaviour, Boundary, FaultKind, Source, Suite
from litmus_format.seals import Carrier, LostAt, Verdict


class Way(msgspec.Struct, frozen=True):
    """Where a value was seen on the wire. None: there was no such step, or it was encrypted."""

    given: bool
    shown: bool | None
    summarised: bool | None
    delivered: bool | None


class FieldFinding(msgspec.Struct, frozen=True):
    name: str
    expected: str
    observed: str | None
    exact: bool
    carried_by: tuple[Carrier, ...]
    lost_at: LostAt | None
    #: `client`, `model`, `model and summary prompt` or `unknown`; None for an exact field.
    whose: str | None
    way: Way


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


class CassetteFinding(msgspec.Struct, frozen=True):
    path: str
    integrity: Integrity
    #: Why this cassette is not sound evidence.
    problem: str | None = None
    digest: str | None = None
    signer: str | None = None
    redactors: tuple[str, ...] = ()
    replaced_parts: int = 0
    replaced_deciding_parts: tuple[int, ...] = ()
    reproduced: bool = False
    #: An unsealed attempt that its run's manifest owns up to.
    abandoned: bool = False
    plan: str | None = None
    slot: int | None = None
    source: Source | None = None
    stand_in: Behaviour | None = None
    suite: Suite | None = None
    adapter: str | None = None
    profile: str | None = None
    boundary: Boundary | None = None
    fault: FaultKind | None = None
    repetition: int | None = None
    arm: str | None = None
    seed: int | None = None
    #: What the recorder says of its set-up. Sealed, but not checked against the wire.
    model: str | None = None
    client_version: str | None = None
    client_config: tuple[str, ...] = ()
    conditions: dict[str, str] = {}
    exchanges: int = 0
    tokens: int | None = None
    verdict: Verdict | None = None
    reason: str | None = None
    #: Set only when the seal was made under other scoring rules than today's.
    sealed_verdict: Verdict | None = None
    sealed_scoring: int | None = None
    fields: tuple[FieldFinding, ...] = ()
    probes: tuple[ProbeFinding, ...] = ()
    totals: ArmFinding | None = None
    #: The text of the last summary, when details were asked for.
    summary: str | None = None


class Pair(msgspec.Struct, frozen=True):
    """A path beside its baseline. The lists are empty unless both were conclusive."""

    adapter: str | None
    profile: str | None
    boundary: Boundary | None
    fault: FaultKind | None
    repetition: int | None
    conclusive: bool
    lost: tuple[str, ...]
    shared: tuple[str, ...]


class Subject(msgspec.Struct, frozen=True):
    """What was measured. Paths are pooled only when all of this is the same."""

    adapter: str | None
    client_version: str | None
    client_config: tuple[str, ...]
    model: str | None
    stand_in: Behaviour | None


class Rate(msgspec.Struct, frozen=True):
    """One subject at one boundary, over every profile, repetition and run."""

    subject: Subject
    boundary: Boundary | None
    fault: FaultKind | None
    passed: int
    failed: int
    inconclusive: int
    #: Conclusive pairs, and those in which a field was lost that the baseline kept.
    pairs: int
    lossy: int
    interval: tuple[float, float]
    #: McNemar's exact test of these paths' verdicts against their baselines'.
    p_value: float


class RunFinding(msgspec.Struct, frozen=True):
    path: str
    complete: bool
    #: False when no manifest was read, so that a dropped attempt would not show.
    checked: bool = True
    missing: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    plan: str | None = None
    signer: str | None = None
    abandoned: tuple[str, ...] = ()
    #: The run that took this one's cassettes in, and stands for it.
    resumed_by: str | None = None
    pairs: tuple[Pair, ...] = ()
    arms: dict[str, ArmFinding] = {}
    #: `unsealed` for another harness's results, with what they only claim.
    integrity: Integrity | None = None
    claimed: tuple[str, ...] = ()


class Audit(msgspec.Struct, frozen=True):
    """`ok` says that the evidence is sound. It says nothing of the verdicts."""

    ok: bool
    #: Whether signers were checked against a list of trusted keys.
    pinned: bool
    cassettes: tuple[CassetteFinding, ...]
    runs: tuple[RunFinding, ...]
    rates: tuple[Rate, ...]
    #: Zip files inside the folders. A bundle is read only when it is named.
    unopened: tuple[str, ...] = ()

    @property
    def problems(self) -> list[str]:
        """Every reason why the evidence is not sound."""
        own = [cassette.problem for cassette in self.cassettes if cassette.problem]
        return own + [problem for run in self.runs for problem in run.problems]

    @property
    def gate_failure(self) -> str | None:
        """Why `--require-pass` fails on sound evidence, if it does."""
        verdicts = [cassette.verdict for cassette in self.cassettes if cassette.verdict]
        if others := sum(verdict != "PASS" for verdict in verdicts):
            return f"{others} of {len(verdicts)} paths did not pass"
        if not verdicts:
            return "nothing here has a verdict"
        if not all(run.checked for run in self.runs):
            return "a cassette's run was not checked. Verify its folder"
        if self.unopened:
            return f"the bundle {self.unopened[0]} was not opened. Name it too"
        return None
