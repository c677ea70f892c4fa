"""Links that let in whoever has them: to reset a password, to accept an invitation, or signed."""

import re
from collections.abc import Iterator

from litmus_redaction.matching import Hit, Rule, before, rule
from litmus_redaction.rules.values import is_generated

_URL = re.compile(rb"://[^\s\"'`<>/?#]{1,255}+([^\s\"'`<>)\]\\]{12,4000}+)")
#: A piece of a path, a fragment, or the value of a parameter, with the name that it follows.
_PIECE = re.compile(rb"(?:(?<=[?&;#])([\w.\[\]-]{1,60})=|[/#!])([\w%+=.~:-]{10,}+)")
_SENTENCE = re.compile(rb'"|\]\(|[.!?] ')
_BASE64_VALUE = re.compile(rb"[\w%+=.~:/-]++")
_PURPOSE = re.compile(
    rb"(?i)reset|recover|forgot|passw|verif|confirm|activat|invit|magic|unsubscribe|sign-?in|log-?in"
    rb"|redeem|claim|\bjoin|\bshared?\b|sharing|secret|private|token|hooks?[./]|signed|one-?time|\botp\b"
    rb"|alchemy|infura|quiknode"
    rb"|/s/|/auth/|/sso/|/trigger|/ping|-ping|anyone with|expires"
    rb"|zur\xc3\xbccksetz|initialis|restablec"
    rb"|redefin|\xe9\x87\x8d\xe7\xbd\xae"
)
#: After these comes what names a thing, and opens nothing.
_OF_A_THING = re.compile(
    rb"(?i)(?:commits?|blob|tree|raw|compare|archive|pull|issues|runs|jobs|traces?|users?|orders?"
    rb"|sha\d*|assets|static|packages|blobs|tenants?|microsoftonline\.com)[/:]\Z"
)
_HARMLESS_PARAMETER = re.compile(
    rb"(?i)(?:.*[-_.])?(?:u?u?id|cursor|page|after|before|next|state|nonce|challenge|sha\d*|ref|rev"
    rb"|commit|v|ver|version|etag|checksum|digest|q|query|list|url|uri|trace|file|filename|name)"
    rb"|.*(?:(?-i:Id)|page_?token|continuation.?token|next_?token)|utm_.*|[gf]b?clid"
)


def _in_link(text: bytes, at: int) -> Iterator[Hit]:
    if not (url := _URL.match(text, at)):
        return
    sentence = _SENTENCE.split(before(text, at, 80))[-1]
    for piece in _PIECE.finditer(text, *url.span(1)):
        name, (start, end) = piece[1], piece.span(2)
        if name and (whole := _BASE64_VALUE.match(text, start, url.end())):
            end = whole.end()
        value = text[start:end].rstrip(b".:")
        if not _is_random(value):
            continue
        has_purpose = bool(_PURPOSE.search(sentence + text[at:end]))
        if name:
            is_key = not _HARMLESS_PARAMETER.fullmatch(name) and (has_purpose or len(value) >= 20)
        else:
            is_key = has_purpose and not _OF_A_THING.search(before(text, start, 24))
        if is_key:
            yield Hit("key", start, start + len(value))


def _is_random(value: bytes) -> bool:
    if re.search(rb"\.[a-z]{2,4}\Z", value):
        return False  # a file
    return any(
        is_generated(part, may_be_hex=True) for part in (value, *re.split(rb"[.:~-]|%\w\w", value))
    )


RULES = (
    Rule(("://",), _in_link),
    # The same without its host, as in a server's log.
    rule(
        "key",
        "/reset|-reset/|/verify|/confirm|/invit|/activat|/magic|/unsubscribe",
        r"[/\w-]{6,30}?/(?P<value>[\w-]{16,300})(?![\w.-])",
        accept=_is_random,
    ),
    # Services whose links are short, or say nothing of what they are for.
    rule(
        "key",
        "discord.gg/|t.me/+|chat.whatsapp.com/|docs.google.com/|drive.google.com/|1drv.ms/|we.tl/",
        r"[\w.]+/(?:\+|(?:\w+/){0,2}(?:d|folders)/|\w/)?(?P<value>(?=[a-z\d-]*[A-Z])[\w!-]{7,99})",
    ),
)
