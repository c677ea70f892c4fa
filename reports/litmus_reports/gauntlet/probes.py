"""What became of one probe, and whether its source messages reached the model.

That tells a memory's miss from a model's. Where the fact may have reached the model in another
form, the sentence says so.
"""

from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from litmus_reports.document import (
    Block,
    Facts,
    Heading,
    Paragraph,
    Quoted,
    Section,
    Span,
    with_code,
)
from litmus_reports.gauntlet.clients import how_cut
from litmus_reports.gauntlet.run import GauntletRun, brief_result, built_in_name
from litmus_reports.text import count, one_line
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import ProbeFinding, Source
from litmus_verifier.gauntlet.totals import arm_label

#: The built-in arms that show nothing of a history but whole messages, or search snippets.
_NEVER_REWRITING = ("none", "oracle", "random", "bm25", "tail", "full", "search")
_MOST_TOLD, _FEWEST_TOLD_OF_AN_ARM = 12, 2
_LONGEST_QUOTE = 160


class Delivery(Enum):
    """How a probe's source messages reached the model. Each value is a column's title."""

    MISSING = "a source was missing"
    REWRITTEN = "a source was only cited"
    SHOWN = "all sources were shown"
    NO_SOURCE = "it has no source"
    CALL_FAILED = "the call failed"
    UNKNOWN = "no request is on record"


def has_failed(probe: ProbeFinding) -> bool:
    has_passed = probe.grounded or probe.attributed if probe.can_cite else probe.correct
    return probe.scored and not (has_passed or probe.judged)


def delivery(probe: ProbeFinding) -> Delivery:
    if probe.failed_call:
        return Delivery.CALL_FAILED
    if not probe.required:
        return Delivery.NO_SOURCE
    if probe.reached is None:
        return Delivery.UNKNOWN
    if set(probe.required) - {*probe.reached, *probe.noted, *probe.declared}:
        return Delivery.MISSING
    return Delivery.SHOWN if probe.recall == 1 else Delivery.REWRITTEN


def whether_shown(probe: ProbeFinding, cassette: CassetteFinding) -> str:
    """Empty where the evidence has nothing on that."""
    match delivery(probe):
        case Delivery.SHOWN if probe.restated:
            return "The fact of every source message reached the model."
        case Delivery.SHOWN:
            return "Every source message reached the model."
        case Delivery.REWRITTEN:
            return "The model got a rewrite that cites a source message, and may lack its fact."
        case Delivery.MISSING if probe.cuts:
            return f"No summary could keep a source, as {how_cut(list(probe.cuts))}."
        case Delivery.MISSING:
            has_some = probe.reached or probe.noted or probe.declared
            which = "Only some of the source messages" if has_some else "No source message"
            return f"{which} reached the model{_other_forms(probe, cassette)}."
        case _:
            return ""


def _other_forms(probe: ProbeFinding, cassette: CassetteFinding) -> str:
    if not probe.can_cite:
        return ", unless in words that litmus cannot match"
    if built_in_name(cassette) not in _NEVER_REWRITING:
        return ", unless in a rewrite that does not cite it"
    return ", unless as a search snippet" if probe.retrieval_calls else ""


def _outcome(probe: ProbeFinding, cassette: CassetteFinding) -> tuple[str, str]:
    """The best that can be said of a probe's answer, and the verdict whose colour that takes."""
    if not probe.scored:
        recall = "" if probe.recall is None else f"recall {probe.recall:.2f}"
        return recall or "not scored", "INCONCLUSIVE"
    if probe.grounded:
        return "grounded", "PASS"
    if probe.correct and not probe.can_cite:
        return "correct", "PASS"
    if probe.attributed:
        return "attributed", "INCONCLUSIVE"
    if probe.judged:
        return "judged right", "INCONCLUSIVE"
    if probe.correct:
        return "correct, not grounded", "FAIL"
    if probe.answer is None:
        return "no answer", "FAIL"
    if "answers" in cassette.conditions and probe.judged is None:
        return f"F1 {probe.f1 or 0:.2f}", "INCONCLUSIVE" if probe.f1 else "FAIL"
    return "wrong", "FAIL"


def _how_shown(source: Source, probe: ProbeFinding) -> str:
    """What the model got of one source message."""
    if source.index in (probe.reached or ()):
        return "shown in other words" if source.index in probe.restated else "shown"
    return "only cited" if source.index in (*probe.noted, *probe.declared) else "not shown"


class _Failure(NamedTuple):
    probe: ProbeFinding
    cassette: CassetteFinding


def examples(run: GauntletRun) -> Iterator[Paragraph]:
    """Some failed probes of each arm, each with a source message."""
    failing = {name: found for name in run.arms if (found := _failures(run, name))}
    untold = 0
    for name, failures in failing.items():
        most = max(_MOST_TOLD // len(failing), _FEWEST_TOLD_OF_AN_ARM)
        if run.why_unanswered(name):
            most = 1
        yield from (Paragraph(_account(run, name, *failure)) for failure in failures[:most])
        untold += len(failures[most:])
    if untold:
        more = count(untold, "more failed probe")
        yield Paragraph(with_code(f"And {more}: `litmus report --format html` has them all."))


def best_arms_failure(run: GauntletRun) -> Iterator[Paragraph]:
    """One failed probe. That of a weak arm, or of a control, would surprise nobody."""
    for name in sorted(run.arms, key=run.share, reverse=True):
        if failures := _failures(run, name):
            worst = min(failures, key=lambda failure: failure.probe.f1 or 0)
            yield Paragraph(_account(run, name, *worst))
            return


def _failures(run: GauntletRun, name: str) -> list[_Failure]:
    """The first of each kind of failure, then the second of each, and so on."""
    seen: Counter[tuple[Delivery, bool, bool]] = Counter()
    ranked = []
    for cassette in run.cassettes_of(name):
        for probe in filter(has_failed, cassette.probes):
            kind = delivery(probe), probe.correct, probe.answer is None
            seen[kind] += 1
            ranked.append((seen[kind], _Failure(probe, cassette)))
    return [failure for _, failure in sorted(ranked, key=lambda each: each[0])]


def _account(run: GauntletRun, name: str, probe: ProbeFinding, cassette: CassetteFinding) -> str:
    title = f"{name}, {probe.id}"
    if run.is_free_text:  # its ids say little
        title += f" ({_quoted(probe.question)})"
    elif cassette.seed is not None and len(run.cassettes) > len(run.arms):
        title += f" of seed {cassette.seed}"
    sentences = [f"{title}: {(probe.fault or '').rstrip('.')}."]
    if probe.answer is not None and not probe.correct:
        sentences.append(f"It is {_quoted(probe.answer)}, not {_quoted(probe.expected)}.")
    if shown := whether_shown(probe, cassette):
        sentences += [shown, _least_shown_source(probe)]
    return " ".join(sentences).strip()


def _least_shown_source(probe: ProbeFinding) -> str:
    for wanted in ("not shown", "only cited", "shown in other words", "shown"):
        for source in probe.sources:
            if _how_shown(source, probe) == wanted:
                return f"It needs message {source.index}: {_quoted(source.text)}"
    return ""


def _quoted(text: str) -> str:
    return f'"{one_line(text, _LONGEST_QUOTE)}"'


def every_probe(run: GauntletRun) -> Iterator[Block]:
    yield Heading("Every probe", is_minor=True)
    advice = "Open an arm, and then a probe, for its answer, its source messages and its calls."
    yield Paragraph(advice, "soft")
    for cassette in run.cassettes:
        words = [arm_label(cassette), cassette.conditions.get("history")]
        if cassette.seed is not None:
            words.append(f"seed {cassette.seed}")
        if cassette.totals:
            words.append(brief_result(cassette.totals))
        cards = [_card(probe, cassette) for probe in cassette.probes]
        yield Section(" · ".join(filter(None, words)), cards, "folded")


def _card(probe: ProbeFinding, cassette: CassetteFinding) -> Section:
    blocks: list[Block] = [Facts(list(_probe_facts(probe, cassette)))]
    for step in probe.trace:
        if step.told:
            blocks.append(Quoted("End of the request", Span(step.told, "soft")))
        blocks.append(Quoted("Reply", step.replied))
    outcome, colour = _outcome(probe, cassette)
    verdict = Span(outcome, f"verdict {colour}")
    return Section([verdict, " ", Span(probe.id, "name"), f" {probe.question}"], blocks, "folded")


def _probe_facts(probe: ProbeFinding, cassette: CassetteFinding) -> Iterator[tuple[str, str]]:
    yield "expected", f"{probe.expected} (from {_messages(probe.required)})"
    if probe.answer is not None:
        yield (
            "answer",
            probe.answer + (f" (citing {_messages(probe.cited)})" if probe.can_cite else ""),
        )
    if probe.fault:
        yield "fault" if probe.scored else "result", probe.fault
    if probe.judged is not None and probe.answer is not None:
        yield "judged", "right" if probe.judged else "wrong"
    if shown := whether_shown(probe, cassette):
        yield "sources", f"{shown} It was shown {count(probe.shown_chars or 0, 'character')}."
    for source in probe.sources:
        yield f"message {source.index}, {_how_shown(source, probe)}", source.text


def _messages(indices: tuple[int, ...]) -> str:
    if not indices:
        return "no message"
    noun = "message" if len(indices) == 1 else "messages"
    return f"{noun} {', '.join(map(str, indices))}"
