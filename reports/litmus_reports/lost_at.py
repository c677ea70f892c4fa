"""Each `lost_at` in words. No other module words one."""

from typing import NamedTuple

#: Where a fact can be seen on its way to the answer.
STAGES = ("sent to model", "shown to summariser", "in summary", "in next request", "answered")


class Wording(NamedTuple):
    #: For a table's cell.
    brief: str
    #: The first of `STAGES` that the fact did not reach.
    stage: str | None
    #: What a test's client or model did, and the same where the recording shows a cut.
    cause: str = ""
    cut: str = ""
    #: What became of one text of a conversation.
    of_a_text: str = ""


LOST_AT = {
    "never-established": Wording(
        "never obtained",
        "sent to model",
        "{model} did not carry out a step that it was given",
    ),
    "before-model": Wording(
        "never sent to the model",
        "sent to model",
        "{client} did not pass all of its input on to the model",
        cut="{client} cut {cut} before the model saw it",
    ),
    "pruned": Wording(
        "removed with no summary",
        "in next request",
        "{client} removed part of its history without summarising it",
        cut="{client} cut {cut} in its history, with no summary",
        of_a_text="It was cleared, with no summary.",
    ),
    "before-summary": Wording(
        "lost before the summary",
        "shown to summariser",
        "{client} dropped part of the conversation before it was summarised",
        cut="{client} cut {cut} before summarising it",
        of_a_text="The client dropped it before any summariser saw it.",
    ),
    "in-summary": Wording(
        "left out of the summary",
        "in summary",
        "{model} left things out of its summary for {client}",
        of_a_text="The summariser was given it, and the summary lacks it.",
    ),
    "after-summary": Wording(
        "lost after the summary",
        "in next request",
        "{client} did not pass the whole summary on to the model",
        of_a_text="The summary had it, and the client did not pass that on.",
    ),
    "at-resume": Wording(
        "lost at the restart",
        "in next request",
        "{client} did not restore the whole session after a restart",
        cut="{client} cut {cut} when it resumed the session",
        of_a_text="The client did not load it when the session was resumed.",
    ),
    "in-answer": Wording(
        "sent, but answered wrongly",
        "answered",
        "{model} answered wrongly, although {client} had sent it the facts",
    ),
    "unknown": Wording(
        "not in the answer",
        None,
        of_a_text="This evidence cannot tell at which step it went.",
    ),
}
