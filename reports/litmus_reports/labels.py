"""What a report calls a client, a model and a test."""

from collections import defaultdict

from litmus_conversation.clients import title_of
from litmus_reports.text import counted
from litmus_verifier.findings import CassetteFinding, Rate, Subject

WORST_FIRST = ("FAIL", "INCONCLUSIVE", "PASS")
_SOURCES = {
    "file": "a file's text",
    "tool": "a tool's output",
    "user": "a user's message",
    "assistant": "the model's own message",
    "system": "the system prompt",
}


def client_label(of: CassetteFinding | Subject) -> str:
    name = title_of(of.adapter or "")
    return " ".join(filter(None, [name, of.client_version]))


def client_labels(paths: list[CassetteFinding]) -> dict[str, str]:
    """By file. A path that has no version is put with its client's only known one."""
    versioned = defaultdict(set)
    for path in paths:
        if path.client_version:
            versioned[path.adapter].add(client_label(path))
    by_file = {}
    for path in paths:
        known = versioned[path.adapter]
        by_file[path.path] = next(iter(known)) if len(known) == 1 else client_label(path)
    return by_file


def model_label(of: CassetteFinding | Subject) -> str:
    return f"{of.stand_in} stand-in" if of.stand_in else of.model or "unknown model"


def setting_labels(of: CassetteFinding | Subject) -> list[str]:
    """What the user changed in the client."""
    files = [f"with files {of.client_files.sha256:.8}"] if of.client_files else []
    return [*of.client_config, *files]


def subject_label(subject: Subject) -> str:
    return ", ".join([client_label(subject), model_label(subject), *setting_labels(subject)])


def task_label(path: CassetteFinding) -> str:
    if path.boundary == "steps":
        return ", ".join([path.profile or "", *(f"fault {each}" for each in faults_of(path))])
    return f"{path.profile}: {boundary_label(path)}"


def faults_of(path: CassetteFinding) -> tuple[str, ...]:
    return (path.fault,) if path.fault else path.injected


def source_label(source: str) -> str:
    """What a text stood in: a file, or a message of some role."""
    return _SOURCES.get(source, "a message")


def boundary_label(path: CassetteFinding | Rate) -> str:
    if path.boundary == "none":
        return "baseline"
    return f"{path.boundary}, fault {path.fault}" if path.fault else path.boundary or ""


def worst(paths: list[CassetteFinding]) -> str:
    verdicts = {path.verdict for path in paths}
    return next((verdict for verdict in WORST_FIRST if verdict in verdicts), "")


def tally(paths: list[CassetteFinding]) -> str:
    """A sentence that counts the verdicts, and says which are the stand-in's."""
    label = ""
    if offline := sum(bool(path.stand_in) for path in paths):
        share = "" if offline == len(paths) else f", {offline:,} of the {len(paths):,}"
        label = f"{share} with the stand-in model"
    if worst(paths) == "PASS" and len(paths) > 1:
        return f"All {len(paths):,} tests PASS{label}."
    return f"{verdict_counts(paths)}{label}."


def verdict_counts(paths: list[CassetteFinding]) -> str:
    return counted(path.verdict for path in paths if path.verdict)
