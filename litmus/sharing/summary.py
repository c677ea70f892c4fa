"""What `litmus redact` tells the sender: what went, and where to read."""

from collections import defaultdict
from collections.abc import Iterator

from litmus.sharing.copying import Redacted
from litmus_redaction.scanner import RedactionOptions
from litmus_redaction.suspects import Suspect
from litmus_reports.document import Block, Heading, Paragraph, Table
from litmus_reports.text import count

_MOST_LISTED = 15


def blocks(done: Redacted, options: RedactionOptions) -> Iterator[Block]:
    changed = f"{count(done.parts, 'part')} of {count(done.cassettes, 'cassette')}"
    yield Heading(f"Replaced {changed}. Every digest and result is unchanged.")
    if done.replaced:
        rows = [[kind, f"{number:,}"] for kind, number in sorted(done.replaced.items())]
        yield Table(["replaced", "values"], rows)
    if done.deciding_parts:
        yield Paragraph(
            f"A result rests on {count(done.deciding_parts, 'replaced part')}. Reports will say so."
        )
    if done.incomplete:
        yield Paragraph(f"{done.incomplete[0]} is incomplete, and so is its copy.")
    if "system" in options.withhold and "withheld" not in done.replaced:
        yield Paragraph("No system prompt was found, so none was withheld.")
    for given in unmatched(done, options):
        yield Paragraph(f"{given} was found nowhere. Check its spelling and case.")
    if done.unsearched:
        name, line = done.unsearched[0]
        yield Paragraph(
            f"The copy has binary content, which may hide anything, in "
            f"{count(len(done.unsearched), 'place')}. The first is {name} line {line}."
        )
    if done.suspects:
        yield from _suspects(done.suspects)
    yield Paragraph("Read it before you share it: no rule finds every secret.")


def unmatched(done: Redacted, options: RedactionOptions) -> list[str]:
    """By flag and number, so that no secret is printed."""
    return [
        f"{flag} number {number}"
        for flag, values in (("--secret", options.secrets), ("--pattern", options.patterns))
        for number, value in enumerate(values, start=1)
        if value in done.unmatched
    ]


def _suspects(suspects: list[Suspect]) -> Iterator[Block]:
    yield Heading(f"Still in the copy: {count(len(suspects), 'value')} that may be secret")
    by_cassette: defaultdict[str, list[list[str]]] = defaultdict(list)
    for suspect in suspects[:_MOST_LISTED]:
        by_cassette[suspect.cassette].append(_row(suspect))
    for cassette, rows in by_cassette.items():
        yield Paragraph(cassette)
        yield Table(["line", "after", "begins", "length", "shape", "entropy"], rows)
    advice = "To take one out, redact the original again with --secret."
    if rest := len(suspects[_MOST_LISTED:]):
        advice = f"And {rest:,} more, which --json lists. {advice}"
    yield Paragraph(advice)


def _row(suspect: Suspect) -> list[str]:
    length, entropy = str(suspect.length), f"{suspect.entropy:.1f}"
    return [str(suspect.line), suspect.after, suspect.masked, length, suspect.shape, entropy]
