"""What an audit found. These records, as JSON, are the output of `litmus verify --json`."""

from typing import Literal

import msgspec

from litmus_format.errors import Integrity
from litmus_format.events import Source
from litmus_format.notes import ClientFiles
from litmus_verifier.gauntlet.findings import ArmFinding, ProbeFinding
from litmus_verifier.losses import Circumstances, Loss, Reason, SummaryText

Verdict = Literal["PASS", "FAIL", "INCONCLUSIVE"]
#: How a seal stands beside today's result (docs/auditing.md, "Older results").
Claim = Literal["confirmed", "superseded", "unconfirmed", "false"]
#: After a name in a report, where only a redactor vouches for it.
MARK = "\N{DAGGER}"
Carrier = Literal["summary", "verbatim", "hook", "opaque"]
LostAt = Literal[
    "never-established",
    "before-model",
    "pruned",
    "before-summary",
    "in-summary",
    "after-summary",
    "at-resume",
    "in-answer",
    "unknown",
]


class Sightings(msgspec.Struct, frozen=True):
    """Where a value was seen on the wire. None: there was no such step, or it was encrypted."""

    #: In any request at all.
    given: bool
    #: In the summariser's input, and in its answer.
    shown: bool | None
    summarised: bool | None
    #: In the request that put the question.
    delivered: bool | None


class FieldFinding(msgspec.Struct, frozen=True):
    """What became of one fact (docs/continuity.md, "Who lost what")."""

    name: str
    expected: str
    observed: str | None
    exact: bool
    carried_by: tuple[Carrier, ...]
    lost_at: LostAt | None
    #: `client`, `model`, `model and summary prompt` or `unknown`; None for an exact field.
    whose: str | None
    way: Sightings


class CassetteFinding(msgspec.Struct, frozen=True):
    path: str
    integrity: Integrity
    #: Why this cassette is not sound evidence.
    problem: str | None = None
    digest: str | None = None
    signer: str | None = None
    redactors: tuple[str, ...] = ()
    replaced_parts: int = 0
    #: Such as `credential`: the kinds that the placeholders in those parts name.
    redacted_kinds: tuple[str, ...] = ()
    replaced_deciding_parts: tuple[int, ...] = ()
    #: What a redactor could have changed (SECURITY.md, "What a redactor can change").
    rests_on_replaced: tuple[str, ...] = ()
    #: None without a seal, or where no result could be derived.
    claim: Claim | None = None
    #: Whether the claim is confirmed.
    reproduced: bool = False
    #: Whether it has no seal, and its run's manifest says so.
    abandoned: bool = False
    plan: str | None = None
    slot: int | None = None
    source: Source | None = None
    stand_in: str | None = None
    suite: str | None = None
    adapter: str | None = None
    #: For a scenario, both have its name.
    profile: str | None = None
    scenario: str | None = None
    boundary: str | None = None
    fault: str | None = None
    #: Each fault with which litmus answered a summary call. A scenario's are only here.
    injected: tuple[str, ...] = ()
    repetition: int | None = None
    arm: str | None = None
    seed: int | None = None
    #: What the recorder says of its set-up. Sealed, but not checked against the wire.
    model: str | None = None
    client_version: str | None = None
    client_config: tuple[str, ...] = ()
    client_files: ClientFiles | None = None
    adapter_settings: tuple[str, ...] = ()
    conditions: dict[str, str] = {}
    exchanges: int = 0
    tokens: int | None = None
    verdict: Verdict | None = None
    reason: str | None = None
    #: A code for each reason.
    reasons: tuple[str, ...] = ()
    #: The version of the rules that sealed it. The result is always derived under today's.
    scoring: int | None = None
    #: For a superseded claim: its verdict, and where it first differs. Neither is a result.
    sealed_verdict: str | None = None
    superseded_because: str | None = None
    fields: tuple[FieldFinding, ...] = ()
    probes: tuple[ProbeFinding, ...] = ()
    totals: ArmFinding | None = None
    #: With details: the first summary that lost a fact, or else the last one.
    summary: str | None = None
    #: With details: every summary.
    summaries: tuple[SummaryText, ...] = ()
    #: For a FAIL: its wrong facts by cause, with the text that shows each.
    losses: tuple[Loss, ...] = ()
    reason_parts: tuple[Reason, ...] = ()
    circumstances: Circumstances | None = None


class Pair(msgspec.Struct, frozen=True):
    """A path beside its baseline. The lists are empty unless both were conclusive."""

    adapter: str | None
    profile: str | None
    boundary: str | None
    fault: str | None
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
    stand_in: str | None
    client_files: ClientFiles | None = None


class Rate(msgspec.Struct, frozen=True):
    """One subject at one boundary, over every profile, repetition and run."""

    subject: Subject
    boundary: str | None
    fault: str | None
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
    #: The run that resumed this one. It holds this one's cassettes, which are counted there.
    resumed_by: str | None = None
    pairs: tuple[Pair, ...] = ()
    arms: dict[str, ArmFinding] = {}
    #: `unsealed` for another harness's results. `claimed` names what cannot be checked in them.
    integrity: Integrity | None = None
    claimed: tuple[str, ...] = ()
    #: For a run that was recorded in shards, their folders.
    shards: tuple[str, ...] = ()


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
        problems = [cassette.problem for cassette in self.cassettes if cassette.problem]
        for run in self.runs:
            problems += run.problems
        return problems

    @property
    def gate_failure(self) -> str | None:
        """Why `--require-pass` fails on sound evidence, if it does."""
        verdicts = [cassette.verdict for cassette in self.cassettes if cassette.verdict]
        if others := sum(verdict != "PASS" for verdict in verdicts):
            return f"{others} of {len(verdicts)} tests did not pass"
        return self.gate_gap

    @property
    def gate_gap(self) -> str | None:
        """Why a CI check cannot rely on this evidence, whatever its verdicts are."""
        if not any(cassette.verdict for cassette in self.cassettes):
            return "nothing here has a verdict"
        if not all(run.checked for run in self.runs):
            return "a cassette's run was not checked. Verify its folder"
        if self.unopened:
            return f"the bundle {self.unopened[0]} was not opened. Name it too"
        return None
