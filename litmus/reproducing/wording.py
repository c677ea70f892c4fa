"""A reproduction in a few lines, for a terminal. It quotes the user, so it is never stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from litmus.reproducing.results import Doubt, Loss, Reproduction, Share, Trace
from litmus_conversation.clients import title_of
from litmus_reports.document import Block, Command, Facts, Heading, Paragraph, Table, Text, Title
from litmus_reports.lost_at import LOST_AT
from litmus_reports.text import count, one_line

_AUTHORS = {"user": "you", "assistant": "the agent", "tool": "tools"}
_WHOSE = {"user": "yours", "assistant": "the agent's", "tool": "a tool's", "system": "the client's"}
_DOUBTS: dict[Doubt, str] = {
    "other-client": "this is only what another client would do",
    "no-resume": "a resume would lose that, but your session does not show that one did",
    "may-differ": "your session may have been compacted in another way",
    "words-remain": "your session had some of those words afterwards, or may have",
}
_MOST_QUOTED = 3
_QUOTE_WIDTH = 140


def blocks(reproductions: Sequence[Reproduction]) -> Iterator[Block]:
    first = reproductions[0]
    point = f"line {first.compaction_line}" if first.compaction_line else "its end"
    yield Title(
        " ".join(map(_headline, reproductions)),
        f"That is with a skeleton of your session up to {point}, {count(first.records, 'record')}, "
        "and the stand-in model, which forgets nothing that it is shown.",
    )
    yield _shares(reproductions)
    for each in reproductions:
        if len(reproductions) > 1 and (each.losses or each.traces):
            yield Heading(_client(each))
        for traced in each.traces:
            yield Paragraph(_traced(each, traced))
        yield from _losses(each)
    yield from _sharing(reproductions)


def _client(found: Reproduction) -> str:
    return f"{title_of(found.client)} {found.version or ''}".strip()


def _headline(found: Reproduction) -> str:
    if found.losses:
        return f"{_client(found)} lost all or part of {count(len(found.losses), 'text')}."
    if found.verdict == "INCONCLUSIVE":
        return f"{_client(found)} kept the whole history, and so compacted nothing."
    if found.verdict == "FAIL":
        return f"{_client(found)} lost no text, but failed the test: its run's report says why."
    return f"{_client(found)} lost nothing."


def _shares(reproductions: Sequence[Reproduction]) -> Table:
    rows: list[list[Text]] = []
    for found in reproductions:
        for author, name in _AUTHORS.items():
            rows.append([_client(found), name, *_percentages(found.shares[author])])
    return Table(["client", "text from", "summariser got", "kept word for word"], rows)


def _percentages(share: Share) -> Iterator[str]:
    for part in (share.shown, share.kept):
        if part is None:
            yield "no text"
        elif 0 < part < 0.01:
            yield "<1%"
        else:
            yield ">99%" if 0.99 < part < 1 else f"{part:.0%}"


def _traced(found: Reproduction, traced: Trace) -> str:
    text = f"“{one_line(traced.text)}”"
    if traced.lost_at is None:
        return f"{text} was passed on, to the summariser or word for word."
    return f"{text} was {LOST_AT[traced.lost_at].brief}. {_standing(found, traced)}"


def _losses(found: Reproduction) -> Iterator[Block]:
    alike = defaultdict(list)
    for loss in sorted(found.losses, key=lambda loss: (not loss.confirmed, loss.origin != "user")):
        alike[loss.lost_at, loss.doubt].append(loss)
    for (lost_at, _), losses in alike.items():
        standing = _standing(found, losses[0])
        yield Paragraph(f"{count(len(losses), 'text')}: {LOST_AT[lost_at].brief}. {standing}")
        yield Facts([_quoted(loss) for loss in losses[:_MOST_QUOTED]])


def _quoted(loss: Loss) -> tuple[str, Text]:
    words = one_line(" ".join(loss.text.split()), _QUOTE_WIDTH)
    return f"Line {loss.text_line}, {_WHOSE[loss.origin]}", f"“{words}”"


def _standing(found: Reproduction, loss: Loss | Trace) -> str:
    if loss.doubt:
        return f"Not confirmed: {_DOUBTS[loss.doubt]}."
    if found.compaction_line or loss.lost_at == "pruned":
        return "Confirmed: your session lost that too."
    return "Your session has had no compaction yet. This is what its own client does in one."


def _sharing(reproductions: Sequence[Reproduction]) -> Iterator[Block]:
    failed = [found for found in reproductions if found.verdict == "FAIL"]
    if not failed:
        yield Paragraph(
            "There is no loss to report. This does not test the summary that your own model wrote: "
            "`litmus explain` shows what that left out."
        )
        yield Facts([("Run", found.run) for found in reproductions], "verbatim")
        return
    for found in failed:
        run, name = found.run, "bug" if len(failed) == 1 else f"bug-{found.client}"
        sentences = [f"To report it to the makers of {title_of(found.client)}, run these."]
        if shrunk := found.shrunk:
            run = shrunk.run
            size = count(shrunk.records, "record")
            lines = (loss.text_line for loss in found.losses if loss.line == shrunk.line)
            sentences.insert(0, f"A history of {size} still loses line {next(lines, shrunk.line)}.")
            if not shrunk.is_minimal:
                sentences.insert(1, "A shorter one may too.")
        sentences.append("The run has your session's lengths and pauses, and none of its words.")
        if not found.shrunk:
            sentences.append("--shrink makes a shorter report.")
        yield Paragraph(" ".join(sentences))
        yield Command([("litmus", "redact", run), ("--output", f"{name}.zip")])
        report = "litmus", "report", f"{name}.zip"
        yield Command([report, ("--format", "md"), ("--output", f"{name}.md")])
