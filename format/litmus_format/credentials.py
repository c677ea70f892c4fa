"""Keeping credentials off the disk.

A credential is taken out of the header or query that carries it, and is remembered, so that the
same value is also taken out of every body, control message and error text from then on.
"""

import base64
import binascii
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from urllib.parse import quote, unquote

from litmus_format.deltas import find_in_stream, is_closing, joined_texts
from litmus_format.edits import (
    Edit,
    apply,
    find_escaped,
    literals,
    placeholder,
    under_escapes,
    unescape,
)
from litmus_format.wire import Headers

REMOVED = placeholder("credential")
# Shorter values are left in bodies, since dummy keys such as `test` are ordinary words.
_SHORTEST = 12
_SECRET_NAME = re.compile(
    r"(^|[-_.])(authorization|authentication|auth|cookie|api[-_]?key|key|token|jwt|secret|password"
    r"|passwd|credentials?|signature|sig|(access|auth|api|client|secret)(token|key|secret))$",
    re.IGNORECASE,
)
_NOT_SECRET = re.compile(
    r"(websocket|idempotency|cache|sort|partition|routing)[-_.]key$"
    r"|(page|next|continuation|pagination|sync)[-_.]token$",
    re.IGNORECASE,
)
_SECRET_VARIABLE = re.compile(
    r"(API_?KEY|ACCESS_KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE)$", re.IGNORECASE
)
_QUERY_PAIR = re.compile(r"(?<=[?&])([^=&#]+)=([^&#\s>]+)")
_BODY_FIELD = re.compile(
    rb'(?:^|&|")(?:(?:access|refresh|id)_token|client_secret|api_key|password|assertion)'
    rb'(?:=|"\s*:\s*")([^&"\s]+)'
)
#: What a model API is given to pass on to an MCP server.
_FORWARDED = re.compile(rb'"[aA]uthorization(?:_token)?"\s*:\s*"(?:Bearer )?+(?![$<{])([^"\\\s]+)"')
_ESCAPABLE = re.compile(rb'["\\/\x00-\x1f]')
_USER_INFO = re.compile(r"(?<=://)[^/?#]+(?=@)")
_WEBSOCKET_KEY = re.compile(r"(?<=api-key\.)[^,\s]+")


def is_secret_name(name: str) -> bool:
    """Whether a header, query parameter or setting of this name holds a credential."""
    return bool(_SECRET_NAME.search(name)) and not _NOT_SECRET.search(name)


class Credentials:
    def __init__(self) -> None:
        self._known: dict[bytes, bytes] = {}

    def learn(self, value: str) -> None:
        if len(value) >= _SHORTEST and REMOVED.decode() not in value:
            raw = value.encode(errors="surrogateescape")
            # Replaced and not changed, because another thread may be scanning with the old one.
            self._known = self._known | {raw: REMOVED, quote(raw, safe="").encode(): REMOVED}

    def learn_environment(self, environment: Mapping[str, str]) -> None:
        for name, value in environment.items():
            if _SECRET_VARIABLE.search(name) and not value.startswith("<"):  # EOS_TOKEN=<|end|>
                self.learn(value)

    def learn_body(self, body: bytes) -> None:
        """The credentials of a token exchange, in a form or in JSON."""
        for value in _BODY_FIELD.findall(body):
            self.learn(value.decode(errors="replace"))

    def learn_forwarded(self, piece: bytes) -> None:
        for value in _FORWARDED.findall(piece):
            self.learn(value.decode(errors="replace"))

    def strip_headers(self, headers: Headers) -> list[tuple[str, str]]:
        return [(name, self._strip_header(name.lower(), value)) for name, value in headers]

    def _strip_header(self, name: str, value: str) -> str:
        if name == "sec-websocket-protocol":
            return _WEBSOCKET_KEY.sub(lambda key: self._take(key[0]), value)
        if not is_secret_name(name):
            return self.strip_url(value) if "?" in value else value  # Location, Referer
        if name.endswith("cookie"):
            pairs = value.split(";")
            for pair in pairs[:1] if name == "set-cookie" else pairs:
                self.learn(pair.partition("=")[2].strip(' "'))
            return REMOVED.decode()
        scheme, _, token = value.partition(" ")
        if scheme.lower() == "basic":
            with suppress(binascii.Error, ValueError):
                self._take_pair(base64.b64decode(token).decode())
        return self._take(token.strip() or value)

    def strip_url(self, url: str) -> str:
        def strip(pair: re.Match[str]) -> str:
            secret = is_secret_name(unquote(pair[1]))
            return f"{pair[1]}={self._take(unquote(pair[2]))}" if secret else pair[0]

        url = _USER_INFO.sub(lambda user: self._take_pair(unquote(user[0])), url, count=1)
        return _QUERY_PAIR.sub(strip, url)

    def _take(self, value: str) -> str:
        self.learn(value)
        return REMOVED.decode()

    def _take_pair(self, user_and_password: str) -> str:
        user, _, password = user_and_password.partition(":")
        return self._take(password or user)

    def scrub(self, data: bytes) -> bytes:
        # Letters and digits have no escape but `\u`, so most texts need not be unescaped.
        if not any(v in data or b"\\u" in data or _ESCAPABLE.search(v) for v in self._known):
            return data
        return apply(data, find_escaped(data, literals(self._known)))

    def find(self, messages: Sequence[bytes]) -> list[Edit]:
        """The credentials in a stream's messages, whole or split across deltas."""
        return find_in_stream(messages, under_escapes(literals(self._known))) if self._known else []

    def may_continue(self, messages: Sequence[bytes]) -> bool:
        """Whether a streamed text ends in what could be the start of a credential."""
        if not self._known or (messages and is_closing(messages[-1])):
            return False
        texts = (unescape(unescape(text)).rstrip(b"\\") for text in joined_texts(messages))
        return any(_ends_in_prefix(text, self._known) for text in texts)


def _ends_in_prefix(text: bytes, values: Iterable[bytes]) -> bool:
    for value in values:
        start = text.find(value[:1], max(len(text) - len(value) + 1, 0))
        while start >= 0:
            if value.startswith(text[start:]):
                return True
            start = text.find(value[:1], start + 1)
    return False
