"""The pinned clients as their users set them up, in a home of their own."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

KEY = "made-up-key-for-a-loopback-model"
CODEX_OWN = 'model = "gpt-5.5"\nmodel_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "URL/v1"\n'
GEMINI_KEY = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
OPENCODE_OWN = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "URL/v1"}, "models": {"m": {}}}
PI_OWN = {"baseUrl": "URL/v1", "api": "openai-completions", "apiKey": KEY, "models": [{"id": "m"}]}


@dataclass(frozen=True)
class User:
    #: The command for one turn, which takes the prompt last.
    headless: list[str]
    #: What it needs for its default provider, and that provider's host.
    variables: dict[str, str]
    provider: str | None
    #: The files or variables that send it to a server at `URL`.
    own_server: dict[str, object]
    #: What a `--base-url` for it ends in.
    base_path: str = "/v1"
    files: dict[str, object] = field(default_factory=dict)

    def settle(self, url=None, home="home"):
        """Write its home, and return its variables."""
        home = Path(home).absolute()
        home.mkdir(exist_ok=True)
        variables = {"HOME": str(home), "PATH": os.environ["LITMUS_CLIENTS"] + os.pathsep + os.environ["PATH"]}
        for name, content in (self.files | (self.own_server if url else {})).items():
            text = (content if isinstance(content, str) else json.dumps(content)).replace("URL/", f"{url}/")
            if name.isupper():
                variables[name] = text
            else:
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                (home / name).write_text(text)
        return variables | self.variables


USERS = {
    "claude": User(
        ["claude", "-p"],
        {"ANTHROPIC_API_KEY": KEY},
        "api.anthropic.com",
        {".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": "URL/"}}},
        base_path="",
    ),
    "codex": User(
        ["codex", "exec", "--skip-git-repo-check"],
        {"CODEX_API_KEY": KEY},
        "api.openai.com",
        {".codex/config.toml": CODEX_OWN},
    ),
    "gemini": User(
        ["gemini", "--model=gemini-2.5-pro", "-p"],
        {"GEMINI_API_KEY": KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        "generativelanguage.googleapis.com",
        {".gemini/.env": "GOOGLE_GEMINI_BASE_URL=URL/\n"},
        base_path="",
        files={".gemini/settings.json": GEMINI_KEY},
    ),
    "opencode": User(
        ["opencode", "run"],
        {},
        "opencode.ai",
        {".config/opencode/opencode.json": {"model": "own/m", "provider": {"own": OPENCODE_OWN}}},
    ),
    "pi": User(
        ["pi", "-p"],
        {"OPENAI_API_KEY": KEY},
        "api.openai.com",
        {
            ".pi/agent/models.json": {"providers": {"own": PI_OWN}},
            ".pi/agent/settings.json": {"defaultProvider": "own", "defaultModel": "m"},
        },
    ),
    # Its own provider needs a GitHub login.
    "copilot": User(
        ["copilot", "--allow-all-tools", "-p"],
        {"COPILOT_MODEL": "gpt-5.5"},
        None,
        {"COPILOT_PROVIDER_BASE_URL": "URL/v1"},
    ),
}
