"""What `litmus redact` tells the sender: what went, and where to read."""

from collections.abc import Iterator

from litmus.sharing.copying import Redacted
from litmus_redaction.scanner import RedactionOptions
from litmus_redaction.suspects import Suspect
from litmus_reports.document import Block, Heading, Paragraph, Section, Table
from litmus_reports.text import count, grouped

_MOST_LISTED = 10
_MOST_CASSETTES = 3


def blocks(done: Redacted, options: RedactionOptions) -> Iterator[Block]:
    changed = f"{count(done.parts, 'part')} of {count(done.cassettes, 'cassette')}"
    yield Heading(f"Replaced {changed}. Every digest and result is unchanged.")
    if done.replaced:
        kinds = [f"{kind} ({number:,})" for kind, number in done.replaced.most_common()]
        yield Paragraph(f"Took out: {', '.join(kinds)}.")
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
    groups = list(grouped(suspects, lambda suspect: suspect.group).values())
    heading = f"Still in the copy: {count(len(suspects), 'value')} that may be secret"
    yield Heading(f"{heading}, the likeliest first" if len(groups) > 1 else heading)
    listed = groups[:_MOST_LISTED]
    cassettes = list(dict.fromkeys(group[0].cassette for group in listed))[:_MOST_CASSETTES]
    listed = [group for group in listed if group[0].cassette in cassettes]
    for cassette, own in grouped(listed, lambda group: group[0].cassette).items():
        table = Table(["line", "after", "begins", "length", "shape", "values"], [*map(_row, own)])
        yield Section(cassette, [table], "card")
    advice = "To take one out, redact the original again with --secret."
    if rest := len(suspects) - sum(map(len, listed)):
        advice = f"And {rest:,} more, which --json lists. {advice}"
    yield Paragraph(advice)


def _row(group: list[Suspect]) -> list[str]:
    """Its first value stands for a group."""
    first = group[0]
    line, length = str(first.line), str(first.length)
    return [line, first.after, first.masked, length, first.shape, f"{len(group):,}"]
