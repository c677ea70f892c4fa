"""The project's own words, explained for a reader who has only the report."""

from collections.abc import Iterator

from litmus_verifier.findings import CassetteFinding

METHOD = (
    "Each test is a recorded session, called a path. litmus gives the client exact facts, has it "
    "compact its context or restart, asks for the facts, and follows each through the requests."
)
GAUNTLET = (
    "Each arm is one way to keep a long conversation for a model, such as a summary or a search. "
    "All arms get the same questions, called probes. An answer is grounded if it is correct and "
    "cites the messages that it rests on."
)
STATISTICS = (
    "A pair is a path and its baseline, with the same facts. In brackets is the 95% Wilson "
    "interval, and p is from McNemar's exact test. Clients are not tested against each other."
)

_STAND_INS = {
    "faithful": "An offline program in the model's place that loses nothing it is shown, so that "
    "a loss is the client's.",
    "forgetful": "An offline program in the model's place that leaves every fact out of its "
    "summaries, to show what the client keeps by itself.",
    "careless": "An offline program in the model's place that gets one fact wrong on purpose.",
}
_BOUNDARIES = {
    "none": ("baseline", "The same session with no compaction and no restart."),
    "manual": ("manual", "The client is told to compact: to swap its history for a summary."),
    "auto": ("auto", "The context is filled until the client compacts by itself."),
    "resume": ("resume", "The client is killed, and the session resumed."),
    "manual+resume": ("manual+resume", "It is told to compact, then killed and resumed."),
    "repeated": ("repeated", "Three compactions, with a turn before each."),
}


def stand_in(name: str | None) -> str:
    return _STAND_INS.get(name or "", "")


def used_in(paths: list[CassetteFinding]) -> Iterator[tuple[str, str]]:
    """Only the terms that these paths bring up."""
    boundaries = {path.boundary for path in paths}
    yield from (term for boundary, term in _BOUNDARIES.items() if boundary in boundaries)
    if any(path.scenario for path in paths):
        yield "scenario", "A named list of steps, such as to read a file, compact and restart."
    if any(path.fault for path in paths):
        yield "fault", "litmus itself spoils the answer to the request for a summary, in that way."
    if any(path.verdict == "INCONCLUSIVE" for path in paths):
        yield "INCONCLUSIVE", "The recording proves neither a pass nor a failure. Nobody is blamed."
    if any(path.verdict == "FAIL" for path in paths):
        yield "summariser", "The call in which the client asks a model for the summary."
        yield "line", "A line of the cassette, the signed file that holds the path's recording."
