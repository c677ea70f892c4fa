"""Results for a reader, whose line numbers lead to the texts that they quote.

Programs get the line where each message's record or request begins, which `show --json` has too.
"""

from collections.abc import Callable
from dataclasses import replace

from litmus_conversation.trace import TraceStep
from litmus_explain.results import Compaction, TextTrace

#: From a thread's name, a message's line, some of its text, and whether that is a model's answer.
Locate = Callable[[str, int, str, bool], int | None]


def locate_findings(compaction: Compaction, locate: Locate, said: dict[int, str]) -> None:
    """`said` is what the user wrote in the compaction's thread, by each message's line."""

    def line_of(line: int, text: str, is_answer: bool = False) -> int:
        return locate(compaction.thread, line, text, is_answer) or line

    def of_the_users(line: int) -> int:
        return line_of(line, said.get(line, ""))

    for kept in compaction.reworded:
        kept.line = line_of(kept.line, kept.text)
    for finding in compaction.findings:
        if finding.kind != "attachment":  # it has no text
            finding.line = line_of(finding.line, finding.text, finding.origin == "assistant")
        finding.said_again = tuple(map(of_the_users, finding.said_again))
        finding.said_before = tuple(map(of_the_users, finding.said_before))
        finding.overruled_at = finding.overruled_at and of_the_users(finding.overruled_at)


def locate_trace(found: TextTrace, locate: Locate) -> None:
    def located(thread: str, step: TraceStep) -> TraceStep:
        line = locate(thread, step.line, step.excerpt or "", step.stage == "summary")
        return replace(step, line=line or step.line)

    if found.line:
        found.line = locate("main", found.line, found.text, False) or found.line
    found.steps = tuple(located("main", step) for step in found.steps)
    for loss in found.losses:
        loss.steps = tuple(located(loss.thread, step) for step in loss.steps)
