"""Giving each quotation of a score the line on which its text stands."""

from msgspec.structs import replace

from litmus_conversation.text_lines import CassetteLines
from litmus_verifier.losses import Excerpt, Loss, SummaryText


def with_parts(loss: Loss, lines: CassetteLines) -> Loss:
    given = [_with_part(excerpt, lines) for excerpt in loss.given]
    return replace(loss, given=given, got=loss.got and _with_part(loss.got, lines))


def summary_with_part(summary: SummaryText, lines: CassetteLines) -> SummaryText:
    return replace(summary, part=lines.of_text(summary.line, summary.text or "", is_answer=True))


def _with_part(excerpt: Excerpt, lines: CassetteLines) -> Excerpt:
    if excerpt.line is None:
        return excerpt
    is_answer = excerpt.place in ("in-summary", "summary", "answer")
    text = f"{excerpt.text}\n{excerpt.after_cut or ''}"
    return replace(excerpt, part=lines.of_text(excerpt.line, text, is_answer))
