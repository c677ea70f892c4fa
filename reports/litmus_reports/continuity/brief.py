"""The continuity suite's part of a summary: a line for each test, and one failure's evidence."""

from collections.abc import Iterator

from litmus_reports import labels
from litmus_reports.continuity import causes, facts
from litmus_reports.continuity.paths import caption, worst_first
from litmus_reports.document import Block, Paragraph, Quoted, Section, Span, Table
from litmus_reports.evidence import Verification
from litmus_reports.text import count, grouped, one_line
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.losses import Excerpt

_MOST_LINES = 10
_LONGEST_QUOTE = 72
_BESIDE_A_CUT = 26


def each_test(paths: list[CassetteFinding]) -> Iterator[Block]:
    """The worst first. Repetitions share a line, and so do all of a client if there are several."""
    ranked, clients = worst_first(paths), labels.client_labels(paths)
    alike = grouped(ranked, lambda path: f"{clients[path.path]}, {labels.model_label(path)}")
    describe = labels.verdict_counts
    if len(alike) == 1:
        alike, describe = grouped(ranked, labels.task_label), _extent
    rows = [[labels.worst(own), name, describe(own)] for name, own in alike.items()]
    yield Table(["", "", ""], rows[:_MOST_LINES])
    if rest := [path for own in list(alike.values())[_MOST_LINES:] for path in own]:
        yield Paragraph(f"And {count(len(rest), 'more test')}: {labels.verdict_counts(rest)}.")


def _extent(paths: list[CassetteFinding]) -> str:
    extents = dict.fromkeys(facts.extent(path) for path in paths if path.verdict == "FAIL")
    counts = [labels.verdict_counts(paths)] if len(paths) > 1 else []
    return "; ".join([*counts, *extents])


def first_failure(paths: list[CassetteFinding], verification: Verification) -> Iterator[Block]:
    """Without one, the first test that proved nothing."""
    failures = causes.failures_of(paths)
    path = worst_first(paths)[0]
    if path.verdict == "PASS":
        return
    told = causes.other_reasons(path)
    blocks: list[Block] = []
    for sentence, (loss, *_) in causes.by_sentence(path).items():
        if failures and loss is failures[0].loss:
            values = [fact.expected for fact in path.fields if fact.name in loss.facts]
            told = f"{sentence}."
            blocks += [_quoted(each, values) for each in [*loss.given[:1], loss.got] if each]
    if path.adapter_settings:
        blocks.append(Paragraph(f"The adapter set {', '.join(path.adapter_settings)}.", "soft"))
    blocks.append(Paragraph(verification.place_of(path), "soft"))
    yield Section(f"{path.verdict}: {told}", blocks, "card")


def _quoted(excerpt: Excerpt, values: list[str]) -> Quoted:
    """One line of it: the cut, or else the first that has a lost fact, or else its opening."""
    if excerpt.after_cut is not None:
        kept, after = " ".join(excerpt.text.split()), " ".join(excerpt.after_cut.split())
        kept, after = f"…{kept[-_BESIDE_A_CUT:]}", one_line(after, _BESIDE_A_CUT)
        return Quoted(caption(excerpt), [kept, Span("CUT HERE", "cut"), after])
    text = " ".join(excerpt.text.split())
    for line in excerpt.text.split("\n"):
        if value := next((value for value in values if value in line), None):
            start = line.index(value) + len(value) + 4 - _LONGEST_QUOTE
            text = f"…{line[start:]}" if start > 0 else line
            break
    return Quoted(caption(excerpt), one_line(text, _LONGEST_QUOTE) or "(no text)")
