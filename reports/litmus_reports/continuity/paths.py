"""What happened in each path: its causes, the excerpts that show them, and what it answered."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from litmus_reports import labels
from litmus_reports.caveats import doubt
from litmus_reports.continuity import causes, facts, reproducing
from litmus_reports.document import (
    Block,
    Columns,
    Detail,
    Heading,
    Inline,
    Paragraph,
    Quoted,
    Section,
    Span,
    styled,
    with_code,
)
from litmus_reports.evidence import Verification
from litmus_reports.text import grouped, some_of
from litmus_verifier.findings import Audit, CassetteFinding
from litmus_verifier.losses import Excerpt, Loss
from litmus_verifier.pairs import subject_of

_ALL_IN_HTML = "`litmus report --format html` has every test, its quotes and its command."
_MOST_IN_FULL = {Detail.LONG: 10, Detail.FULL: 200}
_MOST_UNFOLDED = 3
_MOST_QUOTED = 3
_CAPTIONS = {
    "file": "As given, in the file {source}",
    "step": "As given, in a {source} step",
    "message": "As given, in {message}",
    "request": "What the model got",
    "summary-request": "What the model got, in the request for a summary",
    "summariser-input": "What the summariser got",
    "in-summary": "In the summary",
    "summary": "The summary it returned",
    "next-request": "What the next request had in its place",
    "question": "In the request that put the question",
    "answer": "The model's answer",
}


def worst_first(paths: list[CassetteFinding]) -> list[CassetteFinding]:
    """By verdict, then in the order of the failures, with baselines last."""
    first_failure: dict[str, int] = {}
    for number, failure in enumerate(causes.failures_of(paths)):
        for path in failure.paths:
            first_failure.setdefault(path.path, number)

    def rank(path: CassetteFinding) -> tuple[int, int, bool]:
        verdict = labels.WORST_FIRST.index(path.verdict or "PASS")
        return verdict, first_failure.get(path.path, 0), path.boundary == "none"

    return sorted(paths, key=rank)


def what_happened(
    audit: Audit, ranked: list[CassetteFinding], verification: Verification, detail: Detail
) -> Iterator[Block]:
    """A page has every path. Elsewhere one stands for all that ended as it did."""
    yield Heading("What happened")
    groups = list(grouped(ranked, _ending).values())
    if detail is Detail.FULL:
        failed = [first.path for first, *_ in groups if first.verdict == "FAIL"]
        for number, path in enumerate(ranked, start=1):
            blocks = _on_a_page(audit, path, number, verification)
            title = [*_title(path), Span(f", repetition {path.repetition}", "soft")]
            is_open = number == 1 or path.path in failed[:_MOST_UNFOLDED]
            yield Section(title, blocks, "open" if is_open else "folded", f"path-{number}")
        return
    told = [alike for alike in groups if alike[0].verdict != "PASS"] or groups[:1]
    for alike in told[: _MOST_IN_FULL[detail]]:
        files = Paragraph(f"See {some_of([path.path for path in alike])}.")
        blocks = [*_path(audit, alike[0], verification, detail), files]
        yield Section(_title(alike[0]), blocks, "open")
    if len(groups) > len(told[: _MOST_IN_FULL[detail]]):
        yield Paragraph(with_code(_ALL_IN_HTML))


def _ending(path: CassetteFinding) -> object:
    return subject_of(path), path.verdict, path.reason, tuple(causes.by_sentence(path))


def _on_a_page(
    audit: Audit, path: CassetteFinding, number: int, verification: Verification
) -> list[Block]:
    blocks: list[Block] = [Paragraph("For its facts and its command, report on it alone.")]
    if number <= _MOST_IN_FULL[Detail.FULL]:
        blocks = list(_path(audit, path, verification, Detail.FULL))
        blocks += [*_summaries(path), *facts.answers(path)]
    file = f"{path.path}, {path.integrity}, digest "
    back = Span("Back to the table", link=f"cell-{number}")
    footer: list[Inline] = [file, Span(path.digest or "", "name"), f". {doubt(path)} ", back]
    return [*blocks, Paragraph(footer, "soft")]


def _title(path: CassetteFinding) -> list[Inline]:
    verdict = Span(path.verdict or "", f"verdict {path.verdict}")
    extent = f", {facts.extent(path)}" if path.verdict == "FAIL" else ""
    subject = labels.subject_label(subject_of(path))
    return [verdict, " ", Span(labels.task_label(path), "strong"), f" ({subject}){extent}"]


def _path(
    audit: Audit, path: CassetteFinding, verification: Verification, detail: Detail
) -> Iterator[Block]:
    most = None if detail is Detail.FULL else _MOST_QUOTED
    yield Paragraph(reproducing.purpose(path), "soft")
    for sentence, losses in causes.by_sentence(path).items():
        names = [name for loss in losses for name in loss.facts]
        yield Paragraph([Span(f"{sentence}:", "strong"), f" {', '.join(names)}."])
        for loss in losses:
            if loss in path.losses[:most]:
                yield from _proof(path, loss, most)
    yield Paragraph(causes.other_reasons(path))
    if quotes := [part.quote for part in path.reason_parts if part.quote]:
        yield Quoted("In the words of the redacted copy", "\n".join(quotes))
    if path.fields and detail is Detail.FULL:
        yield from facts.diagram(audit, path)
    elif path.fields:
        yield facts.table(audit, path)
    yield Heading("To reproduce it", is_minor=True)
    yield from reproducing.command(path, verification)


def _proof(path: CassetteFinding, loss: Loss, most: int | None) -> Iterator[Block]:
    if loss.summary and loss.summary[1] > 1:
        yield Paragraph("This happened at summary {} of {}.".format(*loss.summary))
    got = [loss.got] if loss.got else []
    yield Columns(list(_quotes(path, loss.given[:most])), list(_quotes(path, got)))


def _quotes(path: CassetteFinding, excerpts: Sequence[Excerpt]) -> Iterator[Quoted]:
    for title, alike in groupby(excerpts, caption):
        for number, excerpt in enumerate(alike):
            text = _highlighted(excerpt.text, path)
            if excerpt.after_cut is not None:
                text += [Span("CUT HERE", "cut"), excerpt.after_cut]
            yield Quoted("" if number else title, text)


def caption(excerpt: Excerpt) -> str:
    message = labels.source_label(excerpt.source)
    title = _CAPTIONS[excerpt.place].format(source=excerpt.source, message=message)
    details = [f"line {excerpt.part or excerpt.line}"] if excerpt.line else []
    if excerpt.kept:
        details.append("cut after {:,} of {:,} characters".format(*excerpt.kept))
    if excerpt.searched:
        details.append("that whole request was searched")
    return f"{title} ({'; '.join(details)})" if details else title


def _highlighted(text: str, path: CassetteFinding) -> list[Inline]:
    """With the values of the path's facts marked."""
    values = sorted((re.escape(fact.expected) for fact in path.fields), key=len, reverse=True)
    if not (text and values):
        return [text or "(no text)"]
    return styled(text, f"({'|'.join(values)})", "mark")


def _summaries(path: CassetteFinding) -> Iterator[Section]:
    lossy = {loss.summary[0] for loss in path.losses if loss.summary}
    for number, summary in enumerate(path.summaries, start=1):
        line = summary.part or summary.line
        title: list[Inline] = [f"Summary {number} of {len(path.summaries)}, in full (line {line})"]
        if number in lossy:
            title += [": ", Span("the loss was at this compaction", "strong FAIL")]
        text = "(encrypted, or not recorded)" if summary.text is None else summary.text
        yield Section(title, [Quoted("", _highlighted(text, path))], "folded")
