"""Where model calls go when a program is left to itself, and what else goes to those hosts."""

import re
from fnmatch import translate
from typing import Literal

from litmus_format.wire import split_url

Api = Literal["openai", "anthropic", "gemini"]

#: Each API's own host.
MAKERS: dict[str, Api] = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "generativelanguage.googleapis.com": "gemini",
}
#: Hosts whose base URL is in OpenAI's API, unless its path names another.
_LIKE_OPENAI = (
    "*.openai.azure.com",
    "api*.githubcopilot.com",
    "api.cerebras.ai",
    "api.deepinfra.com",
    "api.deepseek.com",
    "api.groq.com",
    "api.mistral.ai",
    "api.moonshot.ai",
    "api.moonshot.cn",
    "api.perplexity.ai",
    "api.together.xyz",
    "api.x.ai",
    "api.z.ai",
    "dashscope*.aliyuncs.com",
    "integrate.api.nvidia.com",
    "models.github.ai",
    "open.bigmodel.cn",
    "router.huggingface.co",
)
_OTHERS = (
    "*.cognitiveservices.azure.com",
    "*.services.ai.azure.com",
    "*.xiaomimimo.com",
    "*aiplatform.googleapis.com",
    "ai-gateway.vercel.sh",
    "aiplatform.*.rep.googleapis.com",
    "api.fireworks.ai",
    "api.kimi.com",
    "api.minimax.io",
    "api.minimaxi.com",
    "bedrock-mantle.*.api.aws",
    "bedrock-runtime*.amazonaws.com",
    "chatgpt.com",
    "cloudcode-pa.googleapis.com",
    "copilot-api.*.ghe.com",
    "gateway.ai.cloudflare.com",
    "opencode.ai",
    "openrouter.ai",
)
#: Tokens are refreshed here. These connections are never decrypted.
LOGIN_HOSTS = frozenset(
    {"auth.openai.com", "console.anthropic.com", "oauth2.googleapis.com", "platform.claude.com"}
)

_OPENAI_HOST = re.compile("|".join(map(translate, _LIKE_OPENAI)))
_HOSTS = (*MAKERS, *_LIKE_OPENAI, *_OTHERS)
_PROVIDER = re.compile("|".join(map(translate, _HOSTS)))
#: Telemetry, accounts, MCP servers and web pages on a provider's host.
_NOT_ITS_API = re.compile(
    r"api\.anthropic\.com/(?!v1/)|api\.anthropic\.com/v1/(mcp_servers|code/|session_ingress)"
    r"|chatgpt\.com/(?!backend-api/codex/(responses|models))"
    r"|opencode\.ai/(?!zen/|inference/)"
    r"|githubcopilot\.com/telemetry|/v1/traces\b|/mcp(/|$)"
    r"|cloudcode-pa\.googleapis\.com/v1internal:record"
)
#: What an SDK adds to its base URL, in each API.
_CALLS: dict[Api, re.Pattern[str]] = {
    "openai": re.compile(r"/(chat/completions|responses(/compact)?|embeddings|completions)$"),
    "anthropic": re.compile(r"/v1/messages(/count_tokens)?$"),
    "gemini": re.compile(r"/v1(beta|alpha)/.*|/v1/models/[^/]+:\w+$"),
}


def is_provider(host: str) -> bool:
    return bool(_PROVIDER.match(host))


def has_provider_under(entry: str) -> bool:
    """Whether this entry of a `NO_PROXY` would take in a provider's host."""
    domain = entry.lower().removesuffix(":443").lstrip("*.")
    under = any(host.endswith(f".{domain}") for host in _HOSTS)
    return entry == "*" or under or is_provider(domain) or is_provider(f"any.{domain}")


def is_beside_the_api(host: str, path: str) -> bool:
    return bool(_NOT_ITS_API.search(host + path))


def split_call(path: str) -> tuple[Api, str] | None:
    """The API of a call at `path`, and the end of the path that an SDK would have added."""
    for api, pattern in _CALLS.items():
        if found := pattern.search(path):
            return api, found[0]
    return None


def api_of(base_url: str) -> Api | None:
    """The API that a base URL is for, where its host or its path shows that."""
    origin, path, _ = split_url(base_url.lower().rstrip("/"))
    host = origin.partition("://")[2].removesuffix(":443")
    names = path.split("/")
    if "openai" in names:
        return "openai"
    if "anthropic" in names:
        return "anthropic"
    if host in MAKERS:
        return MAKERS[host]
    if "gemini" in names:
        return "gemini"
    # Only OpenAI's SDK wants the version in the base URL.
    if re.fullmatch(r"v\d+", names[-1]) or _OPENAI_HOST.match(host):
        return "openai"
    return None
