"""The clients that litmus knows by their command, as their users have set them up.

Each honours the proxy variables, for a model on loopback too. So litmus never has to decide where
a client's key goes: it reads the endpoints in its settings only to know which hosts to decrypt.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from litmus.wrapping.base_urls import SDK_KEYS
from litmus_proxy.providers import Api

#: Programs that run the one named after them, and their words for that.
_LAUNCHERS = {
    *("bun", "bunx", "caffeinate", "env", "nice", "node", "npm", "npx", "pnpm", "time"),
    *("dlx", "exec", "x"),
}


@dataclass(frozen=True)
class KnownClient:
    adapter: str
    command: str
    package: str
    #: Its own folder in the user's home, and the variable that names another.
    folder: str
    folder_variable: str
    #: The files that may name an endpoint: in that folder; in the project's folders; elsewhere.
    own_files: tuple[str, ...] = ()
    project_files: tuple[str, ...] = ()
    other_files: tuple[str, ...] = ()
    #: The one API that it speaks, and its variable for a base URL.
    api: Api | None = None
    base_url_variable: str | None = None
    #: The keys that it is given with the stand-in, where its user has none.
    keys: tuple[str, ...] = SDK_KEYS
    #: Commands and flags with which another process, or another machine, calls the model.
    elsewhere: tuple[str, ...] = ()
    #: What keeps its calls in its own process. A daemon would outlive the proxy, and keep it.
    foreground_flag: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)

    @property
    def home(self) -> Path:
        return Path(os.environ.get(self.folder_variable) or Path.home() / self.folder)

    def settings_files(self) -> Iterator[Path]:
        for pattern in self.own_files:
            yield from sorted(self.home.glob(pattern))
        for folder in (Path.cwd(), *Path.cwd().parents):
            yield from (folder / name for name in self.project_files)
        for name in self.other_files:
            yield Path(os.path.expandvars(name)).expanduser()


#: Claude Code's settings that an administrator sets, which nothing outranks.
CLAUDE_MANAGED = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
    "C:/Program Files/ClaudeCode/managed-settings.json",
)

CLAUDE_CODE = KnownClient(
    "claude-code",
    "claude",
    "@anthropic-ai/claude-code",
    ".claude",
    "CLAUDE_CONFIG_DIR",
    own_files=("settings.json", ".claude.json"),
    project_files=(".claude/settings.json", ".claude/settings.local.json"),
    other_files=("~/.claude.json", *CLAUDE_MANAGED),
    api="anthropic",
    base_url_variable="ANTHROPIC_BASE_URL",
    elsewhere=("agents", "attach", "--background", "--bg", "--cloud"),
    environment={"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"},
)
CODEX = KnownClient(
    "codex-cli",
    "codex",
    "@openai/codex",
    ".codex",
    "CODEX_HOME",
    own_files=("*.toml", ".env"),
    project_files=(".codex/config.toml",),
    other_files=("/etc/codex/config.toml", "/etc/codex/managed_config.toml"),
    api="openai",
    keys=("CODEX_API_KEY",),
    elsewhere=("agents", "app", "cloud", "queue", "remote-control", "--remote"),
    foreground_flag="--no-daemon",
)
KNOWN = (
    CLAUDE_CODE,
    CODEX,
    KnownClient(
        "copilot-cli",
        "copilot",
        "@github/copilot",
        ".copilot",
        "COPILOT_HOME",
        own_files=("settings.json", "providers.json"),
        base_url_variable="COPILOT_PROVIDER_BASE_URL",
        elsewhere=("--cloud", "--connect"),
    ),
    KnownClient(
        "gemini-cli",
        "gemini",
        "@google/gemini-cli",
        ".",
        "GEMINI_CLI_HOME",
        own_files=(".env", ".gemini/.env"),
        project_files=(".env", ".gemini/.env"),
        api="gemini",
        base_url_variable="GOOGLE_GEMINI_BASE_URL",
    ),
    KnownClient(
        "opencode-cli",
        "opencode",
        "opencode-ai",
        ".config",
        "XDG_CONFIG_HOME",
        own_files=("opencode/opencode.json*", "opencode/config.json"),
        project_files=(
            "opencode.json",
            "opencode.jsonc",
            ".opencode/opencode.json",
            ".opencode/opencode.jsonc",
        ),
        other_files=(
            "$OPENCODE_CONFIG",
            "$OPENCODE_CONFIG_DIR/opencode.json",
            "~/.local/state/opencode/model.json",
        ),
        elsewhere=("attach", "--attach"),
    ),
    KnownClient(
        "pi",
        "pi",
        "@mariozechner/pi-coding-agent",
        ".pi/agent",
        "PI_CODING_AGENT_DIR",
        own_files=("models.json", "extensions/*.[jt]s"),
    ),
)
BY_ADAPTER = {client.adapter: client for client in KNOWN}


def recognise(command: Sequence[str], adapter: str | None) -> tuple[KnownClient | None, int | None]:
    """The client that `command` runs, and which of its words names it.

    There is no such word in a script of the user's that `adapter` says runs the client.
    """
    for position, word in enumerate(command):
        if _name_of(word) in _LAUNCHERS or re.match(r"-|\w+=", word):
            continue
        for client in KNOWN:
            is_package = word == client.package or word.startswith(f"{client.package}@")
            is_named = is_package or _name_of(word) == client.command
            if is_named and adapter in (None, client.adapter):
                return client, position
        break  # the rest are that program's arguments
    return BY_ADAPTER.get(adapter or ""), None


def _name_of(word: str) -> str:
    return re.sub(r"(?i)\.(exe|cmd|bat|ps1)$", "", Path(word).name)
