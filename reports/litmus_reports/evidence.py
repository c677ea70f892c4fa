"""How far the evidence can be trusted, and how to check it. It closes every report of an audit."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from litmus_format.keys import fingerprint
from litmus_reports.caveats import adapter_settings, caveats, doubt
from litmus_reports.document import (
    Block,
    Command,
    Detail,
    Facts,
    Heading,
    Paragraph,
    Table,
    with_code,
)
from litmus_reports.runs import is_of
from litmus_reports.text import count, counted
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding
from litmus_verifier.losses import Circumstances

_METHOD = (
    "A cassette is one session in a signed file. To verify it, litmus checks its hashes and its "
    "signature, and works out its result again."
)
_INSTALLING = (
    "If you do not have litmus, ask the sender for its repository, and run `pipx install .` there. "
    "It needs Python 3.11 or later, and Node 20 to install a client."
)
_OF_A_STAND_IN = "A stand-in says nothing of any real model."
_MOST_ON_A_SCREEN = 5
_MOST_LISTED = 20
_MOST_RUNS_IN_FULL = 500
# Enough of a fingerprint to tell the keys of one report apart. The whole ones stand above it.
_SHORT = slice(len("SHA256:"), len("SHA256:") + 8)
#: The kinds of redaction whose names do not say what was taken out.
_KINDS = {
    "home": "home folders",
    "id": "account and device ids",
    "pattern": "matches of the redactor's own pattern",
    "identity": "passport, tax and other identity numbers",
    "ip": "public IP addresses",
    "private": "the client's private fields",
    "secret": "text that the redactor named",
    "withheld": "system prompts or a dataset",
}


class Verification(NamedTuple):
    """What was verified, and how: enough to tell a reader how to get the same result."""

    #: As the user gave them.
    paths: Sequence[Path] = ()
    trust: Path | None = None
    datasets: Sequence[Path] = ()
    limits: Sequence[str] = ()
    #: Whether the report is kept in the folder that it is about, wherever that is moved.
    in_place: bool = False
    #: Whether the reader has just recorded it, and so knows the signer.
    is_own: bool = False

    def place_of(self, cassette: CassetteFinding) -> str:
        """Where a reader finds it. A cassette in a bundle is named like one in a folder."""
        if self.in_place or len(self.paths) != 1:
            return cassette.path
        (path,) = self.paths
        return str(path if path.name == cassette.path else path / cassette.path)

    @property
    def command(self) -> Command:
        words: list[Sequence[str]] = [("litmus", "verify")]
        for path in [Path()] if self.in_place else self.paths:
            words.append([f"./{path}" if str(path).startswith("-") else str(path)])
        if self.trust:
            words.append(("--trust", str(self.trust)))
        words += [("--dataset", str(dataset)) for dataset in self.datasets]
        words += [("--limit", limit) for limit in self.limits]
        return Command(words)


def closing(audit: Audit, verification: Verification, detail: Detail) -> list[list[Block]]:
    """The state of the evidence, and how to check it."""
    state: list[Block] = [Heading("The evidence"), Paragraph(_METHOD, "soft")]
    state.append(Facts(list(_facts(audit))))
    state += _runs_table(audit, _MOST_RUNS_IN_FULL if detail is Detail.FULL else _MOST_LISTED)
    for noun, notes in (("note", caveats(audit, detail)), ("setting", adapter_settings(audit))):
        state += first_few([Paragraph(note, "soft") for note in notes], noun, detail)
    if not verification.paths:
        return [state]
    where = " in the run's folder" if verification.in_place else ""
    check = f"Then check this report{where}, offline and without quota:"
    if audit.ok and any(run.shards and run.missing for run in audit.runs):
        check = f"Then check it{where}, adding the other shards' folders to this command:"
    how = Paragraph(with_code(f"{_INSTALLING} {check}"))
    return [state, [Heading("How to check it"), how, verification.command]]


def first_few(paragraphs: list[Paragraph], noun: str, detail: Detail) -> list[Paragraph]:
    """The first paragraphs, and then one that counts the rest."""
    most = _MOST_ON_A_SCREEN if detail is Detail.BRIEF else _MOST_LISTED
    if detail is Detail.FULL or len(paragraphs) <= most:
        return paragraphs
    more = count(len(paragraphs) - most, f"more {noun}")
    rest = with_code(f"And {more}: `litmus verify --json` has them all.")
    return [*paragraphs[:most], Paragraph(rest)]


def reproducing_note(
    recorded: Circumstances, programs: Sequence[str], needs: Iterable[str]
) -> Paragraph:
    """When and where a cassette was recorded, with what besides litmus, and what that needs."""
    try:
        date = datetime.fromtimestamp(recorded.started, UTC).date().isoformat()
    except (OverflowError, OSError, ValueError):
        date = "an unknown date"
    names = " and ".join([*programs, f"litmus {recorded.litmus}".strip()])
    platform = f" on {recorded.platform}" if recorded.platform else ""
    sentences = [f"Recorded on {date} with {names}{platform}.", *dict.fromkeys(needs)]
    return Paragraph(" ".join(sentences), "soft")


def unsoundness(audit: Audit) -> str:
    return f"The evidence is not sound: {count(len(audit.problems), 'problem')}."


def _facts(audit: Audit) -> Iterator[tuple[str, str]]:
    cassettes = audit.cassettes
    sealed = [cassette for cassette in cassettes if cassette.signer]
    if cassettes:
        yield "Cassettes", states(cassettes)
    if source := sources(cassettes):
        is_offline = any(cassette.stand_in for cassette in cassettes)
        yield "Source", f"{source}. {_OF_A_STAND_IN}" if is_offline else source
    if digest := _digest(sealed):
        yield "Digest", digest
    for signer in sorted({cassette.signer for cassette in sealed if cassette.signer}):
        yield "Signer", fingerprint(signer)
    for redactor in sorted(_redactors_of(cassettes)):
        yield "Redactor", fingerprint(redactor)
    if parts := sum(cassette.replaced_parts for cassette in cassettes):
        weight = "See the notes." if any(map(doubt, cassettes)) else "No result rests on them."
        yield "Redacted", f"{count(parts, 'part')}. {weight}"
    if kinds := {kind for cassette in cassettes for kind in cassette.redacted_kinds}:
        yield "Taken out", "; ".join(_KINDS.get(kind, kind) for kind in sorted(kinds))
    if sealed:
        yield "Trust", trust(audit)


def states(cassettes: Sequence[CassetteFinding]) -> str:
    found = counted("abandoned" if each.abandoned else each.integrity for each in cassettes)
    claims = counted(cassette.claim for cassette in cassettes if cassette.claim)
    return f"{found or 'none'}. Sealed results: {claims or 'none'}."


def sources(cassettes: Sequence[CassetteFinding]) -> str:
    """Where their answers came from."""
    found = set()
    for each in cassettes:
        live = " ".join(filter(None, [each.source, each.model]))
        found.add(f"{each.stand_in} stand-in" if each.stand_in else live)
    return "; ".join(sorted(found - {""}))


def _digest(sealed: list[CassetteFinding]) -> str:
    digests = sorted({cassette.digest for cassette in sealed if cassette.digest})
    if len(digests) > 1:
        return sha256("".join(digests).encode()).hexdigest()
    return digests[0] if digests else ""


def trust(audit: Audit) -> str:
    if not audit.pinned:
        return "Not checked, and anyone can make a key. Give --trust those you know."
    if audit.ok:
        return "Trusted: every signer is in the trust list."
    return "Checked. A key that is not in the trust list is one of the problems above."


def _redactors_of(cassettes: Sequence[CassetteFinding]) -> set[str]:
    return {key for cassette in cassettes for key in cassette.redactors}


def _runs_table(audit: Audit, most: int) -> Iterator[Table]:
    """Not for a single run, of which the lines above the table say it all."""
    runs = [run for run in audit.runs if not run.resumed_by]
    rows = [_row(audit, run) for run in runs[:most]]
    if rest := len(runs[most:]):
        rows.append([f"and {rest:,} more", "", "", ""])
    if len(rows) > 1:
        yield Table(["run", "model", "signer", "redactor"], rows)


def _row(audit: Audit, run: RunFinding) -> list[str]:
    cassettes = [cassette for cassette in audit.cassettes if is_of(cassette, run)]
    signers = set(filter(None, [run.signer, *(cassette.signer for cassette in cassettes)]))
    redactors = _fingerprints(_redactors_of(cassettes)) or "nobody"
    return [run.path, sources(cassettes), _fingerprints(signers) or "unsigned", redactors]


def _fingerprints(keys: set[str]) -> str:
    return ", ".join(sorted(f"{fingerprint(key)[_SHORT]}…" for key in keys))
