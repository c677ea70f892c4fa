"""What a reader should know before trusting the results, although it is no problem."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from litmus_reports import labels
from litmus_reports.runs import distinct_paths
from litmus_reports.text import count, grouped, with_and
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding
from litmus_verifier.pairs import subject_of

_MOST_NAMED = 3
_UNSEALED = {
    "whose": "who is blamed",
    "reason": "the reason",
    "wording": "what the reason quotes",
    "names": "the names of the version and the model",
    "settings": "the settings",
    "cause": "how each fact was kept or lost",
}


def caveats(audit: Audit) -> Iterator[str]:
    for bundle in audit.unopened:
        yield f"{bundle} was not opened. A bundle is verified only when it is named."
    for run in audit.runs:
        yield from _caveats_of_run(run)
    yield from _superseded_claims(audit.cassettes)
    yield from _results_on_redacted_parts(audit.cassettes)
    yield from _reasons_on_redacted_parts(audit.cassettes)


def _caveats_of_run(run: RunFinding) -> Iterator[str]:
    if run.claimed:
        yield f"{run.path} is unsealed. Only claimed, not re-derived: {'; '.join(run.claimed)}."
    elif not run.checked and not run.problems:
        yield (
            "The run is unchecked: without its manifest, the signed list of its cassettes, nobody "
            "can see whether a failed attempt was left out. Verify the run's whole folder."
        )
    if run.shards and run.missing and not run.problems:
        yield "This is only part of a plan. Verify it together with the other shards."
    if run.resumed_by:
        yield f"{run.path} stopped early, and {run.resumed_by} resumed it."
    for path in run.abandoned:
        yield f"{path} is an abandoned attempt. It stays listed, and has no verdict."


def _superseded_claims(cassettes: Sequence[CassetteFinding]) -> Iterator[str]:
    for cassette in cassettes:
        if cassette.claim == "superseded":
            yield (
                f"{cassette.path} was sealed under scoring {cassette.scoring}, and that claim is "
                f"superseded: {cassette.superseded_because}. The result here is today's."
            )


def _results_on_redacted_parts(cassettes: Sequence[CassetteFinding]) -> Iterator[str]:
    resting = [cassette for cassette in cassettes if cassette.replaced_deciding_parts]
    if len(resting) > _MOST_NAMED:
        yield (
            f"In {len(resting):,} cassettes the result rests on redacted parts. "
            "The JSON report gives their lines."
        )
        return
    for cassette in resting:
        lines = ", ".join(map(str, cassette.replaced_deciding_parts))
        yield f"{cassette.path}: the result rests on redacted parts (lines {lines})."


def _reasons_on_redacted_parts(cassettes: Sequence[CassetteFinding]) -> Iterator[str]:
    by_doubt = defaultdict(list)
    for cassette in cassettes:
        if cassette.rests_on_replaced:
            by_doubt[_unsealed(cassette)].append(cassette.path)
    for claim, paths in by_doubt.items():
        which = ", ".join(paths) if len(paths) <= _MOST_NAMED else count(len(paths), "cassette")
        yield f"{which}: {claim}."


def _unsealed(cassette: CassetteFinding) -> str:
    claims = with_and(_UNSEALED[claim] for claim in cassette.rests_on_replaced)
    return f"{claims} may rest on redacted parts, for which you have only the redactor's word"


def doubt(path: CassetteFinding) -> str:
    """What a redactor could have changed in one path."""
    if path.replaced_deciding_parts:
        return "Its result rests on redacted parts."
    return f"Note that {_unsealed(path)}." if path.rests_on_replaced else ""


def adapter_settings(audit: Audit) -> Iterator[str]:
    """A sentence for the files, and for each group of settings, that litmus gave a client."""
    for subject, paths in grouped(distinct_paths(audit), subject_of).items():
        if files := subject.client_files:
            rest = files.count - len(files.names)
            names = with_and([*files.names, *([f"{rest:,} more"] if rest else [])])
            yield f"{labels.subject_label(subject)}: Its home had {names} (SHA-256 {files.sha256})."
        by_scope = defaultdict(list)
        for setting in dict.fromkeys(each for path in paths for each in path.adapter_settings):
            having = [path for path in paths if setting in path.adapter_settings]
            tests = dict.fromkeys(path.scenario or labels.test_label(path) for path in having)
            by_scope["" if len(having) == len(paths) else f" for {'; '.join(tests)}"].append(
                setting
            )
        for scope, settings in by_scope.items():
            yield f"{labels.subject_label(subject)}: The adapter set {', '.join(settings)}{scope}."
