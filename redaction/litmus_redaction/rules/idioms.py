"""Places where a secret stands without a name: URLs, headers and files."""

import re
from collections.abc import Iterator

from litmus_redaction.matching import NAME_BYTES, Hit, Rule, before, rule
from litmus_redaction.rules.values import (
    is_generated,
    is_made_up,
    is_password,
    is_placeholder,
    looks_random,
)

_TOKEN = r"[\w.~+/=|:-]"
_PREFERENCE = re.compile(
    rb"(?i)(?:\w*(?:theme|lang|language|locale|consent|currency|tz)=[\w/-]{1,20}(?:; |\Z))+"
    rb"(?:(?:path|domain|max-age|expires|samesite|secure|httponly)\b[^;]*;? ?)*"
)


def _is_credential(value: bytes) -> bool:
    is_name = re.fullmatch(rb"[a-z]+(?:[-_][a-z]+\d?)*|[A-Z_]+", value)
    return not is_placeholder(value) and not is_name and bool(re.search(rb"\d|[A-Z].*[A-Z]", value))


_URLS = (
    rule(
        "key",
        "://",
        r"://[^/\s:\"'`]{0,100}:(?P<value>[^/\s\"`]{1,300})@(?=[\w\[$<{%])",
        accept=is_password,
    ),
    rule("key", "://", r"://(?P<value>[\w-]{20,300})(?::[\w-]{0,20})?@", accept=looks_random),
    # A password with a slash in it. A port is digits.
    rule(
        "key",
        "://",
        r"://\w{1,60}:(?P<value>(?!\d+/)[\w+=/]{6,100})@[\w.-]+[:/]",
        accept=is_password,
    ),
    # A user and a password, as Basic authentication joins them.
    rule(
        "key",
        "admin:|root:|user:|auth=|auth = |btoa(|b64encode(",
        r"(?:\w+ ?[=(] ?b?[\"']?)?\w+[:/](?P<value>[^\s\"'`/@]{6,99})(?![^\s\"'`])",
        accept=is_made_up,
        is_literal=False,
    ),
    # ODBC.
    rule("key", ";pwd={|;password={", r";\w+=\{(?P<value>[^\s\"}]{6,99})\}", accept=is_made_up),
    # Go's MySQL driver.
    rule(
        "key",
        "@tcp(",
        r"\w+:(?P<value>[^\s\"'`]+)@tcp\(",
        back=NAME_BYTES + b".:!#%&*+^~@$",
        accept=is_password,
    ),
    rule(
        "key",
        "sig=|signature=|appid=|code=|hmac=",
        r"(?<=[?&;-])\w+=(?P<value>[\w%+/=.-]{16,2000})",
        accept=looks_random,
    ),
    rule(
        "key",
        "webhook",
        r"\w{7,30}\W{1,6}https://[\w./-]{4,200}/(?P<value>[\w-]{20,200})(?![\w/-])",
        accept=looks_random,
    ),
    rule("key", "hooks.slack.com/", r"hooks\.slack\.com/\w+/(?:\w+/){2,3}(?P<value>\w{16,})"),
    rule("key", "/api/webhooks/", r"/api/webhooks/\d+/(?P<value>[\w-]{30,})"),
    rule("key", ".office.com/webhook", r"\.office\.com/webhook\w*/(?P<value>[\w@/-]{60,})"),
)
_HEADERS = (
    rule("key", "bearer ", rf"\w+ +(?P<value>{_TOKEN}{{11,4096}}[\w=])", accept=_is_credential),
    rule(
        "key",
        "authorization",
        rf"\w+\W{{1,6}}[A-Z][\w-]{{2,15}} +(?P<value>{_TOKEN}{{8,4096}})",
        accept=_is_credential,
    ),
    rule(
        "key",
        "cookie: ",
        r"\w+: +(?P<value>[\w.-]{1,99}=[^\n\r\"'\\]{1,8000})",
        accept=lambda cookies: not is_placeholder(cookies) and not _PREFERENCE.fullmatch(cookies),
    ),
)
_OF_NO_SECRET = (
    "ID|SHA|HASH|SUM|COMMIT|REV|REF|TAG|DIGEST|PUB|SITE|VERSION|NAME|PRINT|PATH|DIR|TRACE"
)
_FILES = (
    # .netrc
    rule(
        "key",
        "login ",
        r"login \S{1,100}\s{1,20}(?:\d{1,7}(?:→|\t)\s*)?password (?P<value>[^\s\"]{1,300})",
        accept=is_password,
    ),
    # A browser tool's arguments.
    rule(
        "key",
        "password",
        r'\w+[^\n"]{0,40}",(?: ?"\w+": ?"[^\n"]{0,40}",){0,2}'
        r' ?"(?:text|value)": ?"(?P<value>[^\s"]+)"',
        accept=is_made_up,
        is_literal=False,
    ),
    # What OAuth and a JSON Web Key call their secrets.
    rule(
        "key",
        '"refresh"|"access"|"code"|"d"|"k"|code_verifier',
        r'"?\w+"? ?[:=] ?"?(?P<value>[\w./~+=-]{24,2000})',
        accept=lambda value: is_generated(value, may_be_hex=False),
    ),
    # Whatever its name, a variable of the environment that is random.
    rule(
        "key",
        "",
        rf"(?![A-Z\d_]*(?:{_OF_NO_SECRET}))[A-Z\d_]+=[\"']?(?P<value>[\w+/=-]{{20,300}})(?![\w.:])",
        accept=lambda value: is_generated(value, may_be_hex=len(value) == 32),
        shape=r"\b[A-Z][A-Z\d_]{2,}=[\"']?[\w+/-]{20}",
    ),
    # The text of a wireless network's QR code.
    rule("key", "wifi:", r"WIFI:(?:[ST]:[^;\n]*;){1,2}P:(?P<value>[^;\n\"]+);"),
    # Docker's configuration.
    rule("key", '"auth":', r'"auth": ?"(?P<value>[A-Za-z\d+/]{16,2000}=*)"', accept=_is_credential),
    # .pgpass
    rule(
        "key",
        ":5432:|:5433:|:6432:|:*:",
        r":(?:\d+|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:(?P<value>[^\s\":]{1,300})(?![^\r\n\"])",
        accept=is_password,
    ),
)

_KUBERNETES_SECRET = re.compile(rb"kind: Secret\b")
_DATA = re.compile(rb"[dD]ata:\r?\n")
_ENTRY = re.compile(
    rb"(?: *\d+(?:\xe2\x86\x92|\t))?[+-]? +[\w.-]+: +"
    rb"[\"']?([^\s\"']{1,16000})[\"']?\r?(?:\n|\Z|(?<=\"))"
)


def _in_kubernetes_secret(text: bytes, at: int) -> Iterator[Hit]:
    """Whatever its name, each entry of a Secret is one."""
    if not (data := _DATA.match(text, at)) or before(text, at, 4) == b"meta":
        return
    entries = []
    position = data.end()
    while entry := _ENTRY.match(text, position):
        entries.append(entry)
        position = entry.end()
    document = before(text, at, 1000).rpartition(b"\n---")[2]
    document += text[position : position + 100].partition(b"---")[0]
    if _KUBERNETES_SECRET.search(document):
        yield from (Hit("key", *entry.span(1)) for entry in entries if is_password(entry[1]))


RULES = (
    *_URLS,
    *_HEADERS,
    *_FILES,
    Rule(("data:",), _in_kubernetes_secret),
)
