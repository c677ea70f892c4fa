"""Where a listener may send what it is given."""

from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from litmus_format.errors import Refused

#: The hosts that a wrapped command may reach in HTTPS_PROXY mode without `--allow-host`.
MODEL_HOSTS = frozenset(
    {
        "api.anthropic.com",
        "api.deepseek.com",
        "api.groq.com",
        "api.mistral.ai",
        "api.openai.com",
        "api.together.xyz",
        "api.x.ai",
        "chatgpt.com",
        "generativelanguage.googleapis.com",
        "openrouter.ai",
    }
)
#: Tokens are refreshed here. These connections are passed through, still encrypted.
LOGIN_HOSTS = frozenset(
    {"auth.openai.com", "console.anthropic.com", "oauth2.googleapis.com", "platform.claude.com"}
)
#: Carries a diverted request's real origin to the replay server.
ORIGIN_HEADER = "x-litmus-origin"


def parse_base_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        is_a_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_a_url = False
    if not is_a_url:
        raise Refused(f"--base-url {url!r} is not a URL such as https://api.openai.com/v1.")
    if parts.username is not None or parts.query:
        raise Refused("--base-url takes no user, password or query. Give a key with --api-key-env.")
    return parts


def parse_host(text: str) -> str:
    """The host in an `--allow-host` value, which people also give as a URL or with a port."""
    try:
        if host := urlsplit(text if "://" in text else f"//{text}").hostname:
            return host
    except ValueError:
        pass
    raise Refused(f"--allow-host {text!r} is not a host name such as models.example.com.")


@dataclass(frozen=True)
class Route:
    #: Where requests addressed to the listener itself go: base-URL mode.
    base_url: str | None = None
    #: The hosts that may be reached through the listener: HTTPS_PROXY mode.
    hosts: frozenset[str] = frozenset()
    #: Hosts that may be reached without being decrypted or recorded.
    tunnels: frozenset[str] = frozenset()
    #: A server that gets every request in place of its real destination: stand-in or replay.
    divert: str | None = None
    #: Whether any host may be asked for. It counts only with `divert`, which reaches none of them.
    any_host: bool = False

    def allows(self, host: str) -> bool:
        return host in self.hosts or (self.any_host and self.divert is not None)

    def is_tunnelled(self, host: str) -> bool:
        return host in self.tunnels and host not in self.hosts
