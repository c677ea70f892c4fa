"""What a reader should know before trusting the results, although it is no problem."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from litmus_reports import labels
from litmus_reports.document import Detail
from litmus_reports.runs import distinct_paths
from litmus_reports.text import count, counted, grouped, some_of, with_and
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding
from litmus_verifier.pairs import subject_of

_UNSEALED = {
    "whose": "who is blamed",
    "reason": "the reason",
    "wording": "what the reason quotes",
    "names": "the names of the version and the model",
    "settings": "the settings",
    "cause": "how each fact was kept or lost",
}


def caveats(audit: Audit, detail: Detail) -> Iterator[str]:
    """However many runs there are, a brief report has each kind, in a sentence or two."""
    if audit.unopened:
        yield f"{some_of(audit.unopened)} was not opened. Name a bundle to verify it."
    yield from _of_runs(audit.runs)
    yield from _superseded_claims(audit.cassettes, detail)
    if detail is Detail.BRIEF:
        yield from _what_rests_on_redacted_parts(audit.cassettes)
        return
    for sentence, alike in grouped(filter(doubt, audit.cassettes), doubt).items():
        yield f"{some_of([cassette.path for cassette in alike])}: {sentence}"


def _of_runs(runs: Sequence[RunFinding]) -> Iterator[str]:
    for run in runs:
        if run.claimed:
            yield f"{run.path} is unsealed. Only claimed, not re-derived: {'; '.join(run.claimed)}."
    sound = [run for run in runs if not run.problems]
    if not all(run.checked or run.claimed for run in sound):
        yield (
            "A run is unchecked: without its manifest, nobody can see "
            "whether a failed attempt was left out. Verify the run's whole folder."
        )
    if any(run.shards and run.missing for run in sound):
        yield "This is only part of a plan. Verify it together with the other shards."
    if resumed := [f"{run.path} by {run.resumed_by}" for run in runs if run.resumed_by]:
        yield f"Stopped early, and resumed: {some_of(resumed)}."
    if abandoned := [path for run in runs for path in run.abandoned]:
        yield f"An abandoned attempt stays listed, and has no verdict: {some_of(abandoned)}."


def _superseded_claims(cassettes: Sequence[CassetteFinding], detail: Detail) -> Iterator[str]:
    superseded = [cassette for cassette in cassettes if cassette.claim == "superseded"]
    if detail is Detail.BRIEF and len(superseded) > 1:
        claimed = counted(each.sealed_verdict or "scores" for each in superseded)
        yield (
            f"{len(superseded):,} claims that were sealed under older rules are superseded "
            f"({claimed}). The results here are today's."
        )
        return
    for cassette in superseded:
        yield (
            f"{cassette.path} was sealed under scoring {cassette.scoring}, and that claim is "
            f"superseded: {cassette.superseded_because}. The result here is today's."
        )


def _what_rests_on_redacted_parts(cassettes: Sequence[CassetteFinding]) -> Iterator[str]:
    sentences = []
    if results := sum(bool(each.replaced_deciding_parts) for each in cassettes):
        sentences.append(f"In {count(results, 'cassette')} the result rests on redacted parts.")
    if doubtful := [each for each in cassettes if each.rests_on_replaced]:
        claims = _unsealed(claim for each in doubtful for claim in each.rests_on_replaced)
        sentences.append(f"In {count(len(doubtful), 'cassette')} {claims}.")
    if sentences:
        yield " ".join(sentences)


def _unsealed(claims: Iterable[str]) -> str:
    words = with_and(_UNSEALED[claim] for claim in dict.fromkeys(claims))
    return f"{words} may rest on redacted parts, for which you have only the redactor's word"


def doubt(path: CassetteFinding) -> str:
    """What a redactor could have changed in one path."""
    sentences = []
    if lines := ", ".join(map(str, path.replaced_deciding_parts)):
        sentences.append(f"The result rests on redacted parts (lines {lines}).")
    if path.rests_on_replaced:
        sentences.append(f"Note that {_unsealed(path.rests_on_replaced)}.")
    return " ".join(sentences)


def adapter_settings(audit: Audit) -> Iterator[str]:
    """A sentence for the files, and one for the settings, that litmus gave a client."""
    for subject, paths in grouped(distinct_paths(audit), subject_of).items():
        if files := subject.client_files:
            rest = files.count - len(files.names)
            names = with_and([*files.names, *([f"{rest:,} more"] if rest else [])])
            yield f"{labels.subject_label(subject)}: Its home had {names} (SHA-256 {files.sha256})."
        by_test = [path.adapter_settings for path in paths]
        if settings := ", ".join(dict.fromkeys(chain.from_iterable(by_test))):
            scope = "" if len(set(by_test)) == 1 else ", not all of them in every test"
            yield f"{labels.subject_label(subject)}: The adapter set {settings}{scope}."
