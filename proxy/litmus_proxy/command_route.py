"""The route of a user's own command: the table in docs/recording.md, "What is recorded"."""

import re
from dataclasses import dataclass
from functools import cached_property

from litmus_conversation.dialects import reader_for
from litmus_format.wire import split_url
from litmus_proxy import providers
from litmus_proxy.providers import Api
from litmus_proxy.route import Decision, Opening, Request, Route, address_of, is_loopback

#: Stands for `--base-url` in the variables of an API that it may not be for. Calls are refused.
UNKNOWN_API = "http://unknown-api.invalid"

#: What a known client asks its provider that bears on its requests, or is a call in another API.
_ABOUT_MODELS = re.compile(
    r"/models?(/|$)|count_?tokens|embed|:loadCodeAssist|/accounts/check|/interactions|/api/chat$",
    re.IGNORECASE,
)
#: Calls that local servers take, in APIs that litmus keeps as bytes.
_OTHER_APIS = re.compile(
    r"/(completions?|embeddings?|infill|rerank|api/(chat|generate|embed)|(audio|images)/\w+)$"
)
_NOT_ITS_API = (
    "the base URL is not known to be for this call's API, so its key was not sent there. "
    "Name the API with --api openai, anthropic or gemini (in pytest, api=)"
)
_PROMPT = re.compile(rb'"(model|messages|contents|prompt)"(\s*:|\r\n)')


@dataclass(frozen=True)
class CommandRoute(Route):
    #: The base URLs that the command is given in its variables, besides `base_url`.
    given: tuple[str, ...] = ()
    #: The addresses that its own settings send model calls to.
    endpoints: tuple[str, ...] = ()
    #: The APIs that `base_url` is for.
    apis: frozenset[Api] = frozenset()
    #: Whether it is a known client, whose own traffic shares hosts with its model's.
    is_client: bool = False

    @property
    def base_urls(self) -> tuple[str, ...]:
        return (*super().base_urls, *self.given)

    def open(self, host: str, port: int) -> Opening:
        if self._has_a_model(host, port):
            return "decrypt"
        if not self.divert or is_loopback(host):
            return "tunnel"
        # Offline, a model call is answered whatever its host, so each has to be looked at.
        return "refuse" if host in providers.LOGIN_HOSTS else "decrypt"

    def decide(self, request: Request) -> Decision:
        if request.url.startswith(UNKNOWN_API):
            return Decision("drop", _NOT_ITS_API)
        if self.divert and request.url.startswith(f"{self.divert}/"):
            return Decision("pass")  # a replay's own base URL, asked for through the proxy
        if not self._is_stored(request):
            is_the_users_own = is_loopback(request.host) and not self._has_a_model(*request.address)
            if self.divert and not is_the_users_own:
                return Decision("drop", self.refusal(request.host))
            return Decision("pass")
        if self.is_client and self.base_url and not self.divert:
            return self._keep_to(self.base_url, request)
        return Decision("record")

    def refusal(self, host: str) -> str:
        return f"{host} is not reached with the stand-in or in a replay"

    @cached_property
    def _addresses(self) -> set[tuple[str, int] | None]:
        return set(map(address_of, (*self.base_urls, *self.endpoints)))

    def _has_a_model(self, host: str, port: int) -> bool:
        return host in self.hosts or (host, port) in self._addresses or providers.is_provider(host)

    def _is_stored(self, request: Request) -> bool:
        if request.host in self.hosts:
            return True
        path = split_url(request.url).path
        if not self._has_a_model(*request.address):
            # Any web application may have a `/responses` or a `/v1/messages`.
            may_be_one = _is_model_call(request) or bool(_OTHER_APIS.search(path))
            return path == "/v1/models" or (may_be_one and _has_a_prompt(request))
        if _is_model_call(request):
            return True
        if self.is_client:
            return bool(_ABOUT_MODELS.search(path))
        return not providers.is_beside_the_api(request.host, path)

    def _keep_to(self, base_url: str, request: Request) -> Decision:
        """A client's settings outrank its variables, so its calls are moved here."""
        address = request.address
        if address == address_of(base_url) or request.host in self.hosts:
            return Decision("record")
        _, path, query = split_url(request.url)
        api, ending = providers.split_call(path) or (None, "")
        is_its_own = providers.MAKERS.get(request.host) == api or address in self._addresses
        if api in self.apis and is_its_own:
            moved = base_url.rstrip("/") + ending
            return Decision("record", moved_to=f"{moved}?{query}" if query else moved)
        if not _is_model_call(request):
            return Decision("pass")
        return Decision(
            "drop",
            f"a call to {request.host} would go past --base-url, and its key is not for there. "
            f"Have the client use a provider of the {' or '.join(sorted(self.apis))} API, "
            "give --api, or leave --base-url out",
        )


def _is_model_call(request: Request) -> bool:
    return (request.method == "POST" or request.upgrade) and reader_for(request.url) is not None


def is_known_by_its_path(url: str) -> bool:
    """Whether a call like this one is recorded at an address that nobody has named."""
    path = split_url(url).path
    return path == "/v1/models" or bool(reader_for(url) or _OTHER_APIS.search(path))


def _has_a_prompt(request: Request) -> bool:
    """In JSON, or in a form."""
    if request.upgrade:
        return "/v1/" in request.url
    return request.body is None or bool(_PROMPT.search(request.body))
