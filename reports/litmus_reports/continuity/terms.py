"""The project's own words, explained for a reader who has only the report."""

from collections.abc import Iterator

from litmus_reports.labels import faults_of
from litmus_verifier.findings import CassetteFinding

METHOD = (
    "litmus tests whether a client, the program that runs an AI agent, keeps what it was told. "
    "Each test is a recorded session: litmus gives the client named values, called facts, has it "
    "compact its context or restart, and then asks for them. A test passes if the "
    "answer has each one exactly, and nothing else goes wrong."
)
STATISTICS = (
    "A pair is a test and its baseline, with the same facts. In brackets is the 95% Wilson "
    "interval, and p is from McNemar's exact test. Clients are not tested against each other."
)

_STAND_INS = {
    "faithful": "An offline program takes the model's place. It loses nothing that it is shown, "
    "so a loss is the client's.",
    "forgetful": "An offline program takes the model's place. It leaves every fact out of its "
    "summaries, to show what the client keeps by itself.",
    "careless": "An offline program takes the model's place. It gets one fact wrong on purpose.",
}
_BOUNDARIES = {
    "none": ("baseline", "The same session with no compaction and no restart."),
    "manual": ("manual", "The client is told to compact: to swap its history for a summary."),
    "auto": ("auto", "The context is filled until the client compacts by itself."),
    "resume": ("resume", "The client is killed, and the session resumed."),
    "manual+resume": ("manual+resume", "It is told to compact, then killed and resumed."),
    "repeated": ("repeated", "Three compactions, with a turn before each."),
}
_FAULTS = {
    "error": "HTTP 500",
    "rate-limit": "HTTP 429",
    "cut": "half a sentence, in a stream that breaks off",
    "length": "half a sentence that stops at the output limit",
    "empty": "no text",
    "refusal": "a refusal to summarise",
    "notice": "a notice of a usage limit, with HTTP 200",
    "tool-call": "a tool call and no text",
    "reasoning-only": "reasoning and no text",
}


def stand_in(name: str | None) -> str:
    return _STAND_INS.get(name or "", "")


def used_in(paths: list[CassetteFinding]) -> Iterator[tuple[str, str]]:
    """Only the terms that these paths bring up."""
    boundaries = {path.boundary for path in paths}
    verdicts = {path.verdict for path in paths}
    for boundary, term in _BOUNDARIES.items():
        if boundary in boundaries:
            yield term
    if any(path.scenario for path in paths):
        yield "scenario", "A named list of steps, such as to read a file, compact and restart."
    if faults := {fault for path in paths for fault in faults_of(path)}:
        yield "fault", _explain_faults(faults)
    if "INCONCLUSIVE" in verdicts:
        yield "INCONCLUSIVE", "The recording proves neither a pass nor a failure. Nobody is blamed."
    if "FAIL" in verdicts:
        yield "summariser", "The model, in the call in which the client asks for the summary."
        yield "line", "A line of the cassette, the signed file that holds the test's recording."


def _explain_faults(faults: set[str]) -> str:
    answers = [f"With {name}, it is {what}." for name, what in _FAULTS.items() if name in faults]
    opening = "litmus spoils the answer to the request for a summary, to see how the client copes."
    return " ".join([opening, *answers])
