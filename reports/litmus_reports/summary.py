"""An audit in one screen: each run, the first failure, and how far the evidence can be trusted.

It leaves out detail, and never a thing that changes what a result means.
"""

from collections.abc import Iterator

from litmus_reports import evidence, labels, shown
from litmus_reports.audit import opening
from litmus_reports.caveats import caveats
from litmus_reports.document import Block, Detail, Facts, Table
from litmus_reports.evidence import Verification
from litmus_reports.runs import distinct_paths, is_of
from litmus_reports.text import count
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding


def blocks(audit: Audit, verification: Verification) -> Iterator[Block]:
    audit = shown.marked(audit)
    runs = [run for run in audit.runs if not run.resumed_by]
    tests = distinct_paths(audit)
    if len(runs) == 1 and runs[0].arms:
        from litmus_reports import gauntlet

        yield from opening(audit, [gauntlet.headline(audit, runs)], Detail.BRIEF)
        yield from gauntlet.section(audit, runs[0], Detail.BRIEF)
    else:
        findings = [labels.tally(tests)] if tests else []
        if gauntlets := sum(bool(run.arms) for run in runs):
            findings.append(f"{count(gauntlets, 'gauntlet run')}.")
        yield from opening(audit, findings, Detail.BRIEF)
        yield Table(["", "", ""], [_line(audit, run, verification) for run in runs])
    if tests:
        from litmus_reports.continuity import brief

        if len(runs) == 1:
            yield from brief.each_test(tests)
        yield from brief.first_failure(tests, verification)
    yield Facts(list(_standing(audit, verification)))


def _line(audit: Audit, run: RunFinding, verification: Verification) -> list[str]:
    own = [cassette for cassette in audit.cassettes if is_of(cassette, run)]
    name = verification.paths[0].resolve().name if run.path == "." else run.path
    verdict = labels.worst(own)
    if run.problems or any(cassette.problem for cassette in own):
        verdict = "UNSOUND"
    parts = _what(own)
    if run.arms:
        from litmus_reports import gauntlet

        models = sorted({each.model for each in own if each.model and not each.stand_in})
        parts = [gauntlet.headline(audit, [run]).removesuffix("."), *(f"by {m}" for m in models)]
    if any(cassette.claim == "superseded" for cassette in own):
        parts.append("superseded claim")
    if not run.checked:
        parts.append("unchecked")
    return [name, verdict, ", ".join(filter(None, parts))]


def _what(cassettes: list[CassetteFinding]) -> list[str]:
    if not (tests := [cassette for cassette in cassettes if cassette.verdict]):
        exchanges = sum(each.exchanges for each in cassettes)
        return [evidence.sources(cassettes), count(exchanges, "exchange") if exchanges else ""]
    clients = sorted(set(labels.client_labels(tests).values()))
    faults = sorted({f"fault {each}" for test in tests for each in labels.faults_of(test)})
    return [
        *(clients if len(clients) < 3 else [f"{len(clients)} clients"]),
        *sorted(set(map(labels.model_label, tests))),
        *sorted({each for test in tests for each in labels.setting_labels(test)}),
        *(faults if len(faults) < 3 else [f"{len(faults)} faults"]),
    ]


def _standing(audit: Audit, verification: Verification) -> Iterator[tuple[str, str]]:
    soundness = "Sound" if audit.ok else "Not sound"
    yield "Evidence", f"{soundness}. Cassettes: {evidence.states(audit.cassettes)}"
    if not verification.is_own:
        yield "Trust", evidence.trust(audit)
    yield from (("Note", note) for note in caveats(audit, Detail.BRIEF))
