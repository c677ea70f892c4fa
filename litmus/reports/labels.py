"""What a report calls a client, a model and a test."""

from litmus_verifier.findings import CassetteFinding, Rate, Subject

_CLIENTS = {
    "claude-code": "Claude Code",
    "codex-cli": "Codex",
    "copilot-cli": "Copilot CLI",
    "gemini-cli": "Gemini CLI",
    "opencode-cli": "opencode",
}


def client_label(of: CassetteFinding | Subject) -> str:
    name = _CLIENTS.get(of.adapter or "", of.adapter)
    return " ".join(filter(None, [name, of.client_version]))


def model_label(of: CassetteFinding | Subject) -> str:
    return f"{of.stand_in} stand-in" if of.stand_in else of.model or "unknown model"


def subject_label(subject: Subject) -> str:
    return ", ".join([client_label(subject), model_label(subject), *subject.client_config])


def task_label(path: CassetteFinding) -> str:
    if path.boundary == "steps":
        return path.profile or ""
    return f"{path.profile}: {boundary_label(path)}"


def boundary_label(path: CassetteFinding | Rate) -> str:
    if path.boundary == "none":
        return "baseline"
    return f"{path.boundary}, fault {path.fault}" if path.fault else path.boundary or ""
